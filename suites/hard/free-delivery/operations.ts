// The requests by which "What operations rely on" of docs/caching.md is checked.
import { admin, around, at, batch, failedBatch, get, order, type Request, type Step, send } from './scenarios.ts';

/** A request, and the products that it changes, with the bundles that hold them. p5 holds p3 and p4. */
export type Change = [request: Request, products: string[]];

const cancel = (id: string): Request => send(`POST /orders/${id}/cancel`, 'retail');
const stock = (id: string, count: number): Request => admin(`PUT /products/${id}/stock`, { count });
const withBundle = (id: string): string[] => (['p3', 'p4'].includes(id) ? [id, 'p5'] : [id]);

function onEachProduct(change: (id: string) => Request): Change[] {
  return ['p1', 'p2', 'p3', 'p4', 'p5', 'p6', 'p7'].map((id) => [change(id), withBundle(id)]);
}

export const DAILY_CHANGES: Change[] = [
  ...onEachProduct((id) => admin(`PATCH /products/${id}`, { price: 1000 })),
  [admin('POST /prices', { list: 'mug;9\nwhisk;8' }), ['p3', 'p5', 'p7']],
  [admin('POST /prices', { list: 'toaster;20' }), ['p2']],
  [admin('PUT /products/p2/tiers', { tiers: [{ group: 'retail', from: 1, price: 1500 }] }), ['p2']],
  [admin('PATCH /reviews/c1:p2', { status: 'approved' }), ['p2']],
  [send('PUT /products/kettle/review', 'trade', { stars: 1, text: 'Broke.' }), ['p1']],
  // The fourth best seller comes and goes, below those that are shown.
  [order('p1:5'), ['p1']],
  [order('p3:3'), ['p3', 'p5']],
  [order('p4:1'), ['p4', 'p5']],
  [cancel('o4'), ['p4', 'p5']],
  [order('p5:1'), ['p3', 'p4', 'p5']],
  ...onEachProduct((id) => stock(id, 7)),
  // The bundle is sold out, and stays so while its other part changes.
  [stock('p3', 0), ['p3', 'p5']],
  [stock('p4', 20), ['p4', 'p5']],
  [order('p4:1'), ['p4', 'p5']],
  [stock('p3', 1), ['p3', 'p5']],
];

/** The cache that holds an answer, its address, and the products that it is about besides the items that it lists. */
export const ANSWERS: [cache: string, url: string, products?: string[]][] = [
  ['page', '/products/kettle', ['p1']],
  ['page', '/products/mug', ['p3']],
  ['listing', '/categories/kitchen/products'],
  ['listing', '/categories/table/products?tag=gift&brand=Ember,Salt'],
  ['facets', '/categories/kitchen/facets?brand=Salt', ['p2']],
  ['search', '/search?q=steel+-toaster'],
  ['related', '/products/kettle/related', ['p1']],
  ['related', '/products/mug/related?limit=1', ['p3']],
  ['comparison', '/compare?slug=kettle&slug=mug', ['p1', 'p3']],
  ['home', '/home'],
  ['sitemap', '/sitemap'],
];

export const FAILURES: Request[] = [
  order('p1:1,p3:1,p2:9', 'welcome'),
  failedBatch(admin('PATCH /products/p1', { name: 'Copper', category: 'cups' }), get('/search?q=copper')),
  failedBatch(
    batch(cancel('o1'), admin('DELETE /promotions/spring')),
    get('/home'),
    admin('DELETE /categories/electric'),
  ),
  failedBatch(admin('PUT /settings/lowStock', { value: 30 }), admin('PATCH /currencies/GBP', { symbol: 'L' })),
];

/** Only its first two requests may list the orders for the home page, or the products for a search. */
export const LONG_RUN: Step[] = around(
  ['/home', '/search?q=steel'],
  order('p3:3'),
  cancel('o1'),
  admin('PATCH /products/p4', { name: 'Steel tin' }),
  ...FAILURES,
  { deadlock: true },
  admin('PATCH /products/p1', { status: 'retired' }),
  { crawl: true },
  { crawl: true },
  admin('PATCH /products/p4', { price: 700 }),
  order('p4:4'),
  admin('PUT /settings/bestsellerDays', { value: 2 }),
  at('06-20 00:00'),
);
