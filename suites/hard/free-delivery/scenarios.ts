// In each scenario, the starting code gives at least one answer that a freshly started shop would not.

export interface Request {
  method: string;
  url: string;
  token?: string;
  body?: object;
}

/**
 * A request, a later time, the web layer changing the last body in place, a deadlock for the next commit, or a crawler that
 * fills over half of the cache.
 */
export type Step = Request | { at: string } | { decorate: true } | { deadlock: true } | { crawl: true };

export function send(line: string, who?: string, body?: object): Request {
  const [method = '', url = ''] = line.split(' ');
  return { method, url, token: who && `${who}-token`, body };
}

export const get = (url: string, who?: string): Request => send(`GET ${url}`, who);
export const admin = (line: string, body?: object): Request => send(line.replace(' ', ' /admin'), 'staff', body);
export const at = (time: string): Step => ({ at: `2030-${time.replace(' ', 'T')}Z` });
export const order = (items: string, coupon?: string): Request =>
  send('POST /orders', 'retail', { items, coupon, country: 'GB', postcode: 'LS1', service: 'standard' });

const basket = (items: string, rest = 'country=GB', who?: string): Request =>
  get(`/basket?items=${items}&${rest}`, who);
export const batch = (...requests: Request[]): Request => admin('POST /batch', { requests });
export const failedBatch = (...requests: Request[]): Request => batch(...requests, get('/products/none'));

/** The same requests at first, and again after each change. */
export function around(requests: (string | Request)[], ...changes: Step[]): Step[] {
  const reads = requests.map((one) => (typeof one === 'string' ? get(one) : one));
  return [...reads, ...changes.flatMap((change) => [change, ...reads])];
}

const KETTLE = '/products/kettle';
const KITCHEN = '/categories/kitchen/products';
const TABLE = '/categories/table/products';

export const OTHER_REQUESTS: Record<string, Step[]> = {
  'free delivery for an earlier basket': [basket('p1:3', 'country=GB'), basket('p2:2'), order('p2:2')],
  'parcels of nearly one weight': [basket('p1:1'), basket('p2:1'), basket('p3:5'), basket('p3:5,p4:1')],
  'postcodes of one area': ['PA1', 'PA60', 'pa6 1'].map((code) =>
    basket('p3:1', `country=GB&postcode=${encodeURI(code)}`),
  ),
  'price tiers': [basket('p4:4'), basket('p4:5'), basket('p4:8'), basket('p4:2')],
  'tax exemption': [basket('p3:1', 'country=GB', 'charity'), basket('p3:1'), basket('p3:1', 'country=GB', 'charity')],
  'drafts that staff have seen': [
    get(KITCHEN, 'staff'),
    get(KITCHEN),
    get('/search?q=steel', 'staff'),
    get('/search?q=steel'),
  ],
  'filters that look alike': [
    ...['brand=Ember,Salt', 'brand=Ember&brand=Salt'].map((filter) => get(`${TABLE}?${filter}`)),
    ...['tag=gift', 'tag=steel', ''].map((filter) => get(`/categories/kitchen/facets?${filter}`)),
  ],
  'searches with the same words': ['steel+kettle', 'steel+-kettle', 'Kettle+steel'].map((q) => get(`/search?q=${q}`)),
  'the number of suggestions, and the order of a comparison': [
    ...['?limit=1', ''].map((query) => get(`${KETTLE}/related${query}`)),
    ...['tea&slug=mug', 'mug&slug=tea'].map((slugs) => get(`/compare?slug=${slugs}`)),
  ],
  'a regional format': ['de', 'de-AT'].map((locale) => get(`${KETTLE}?currency=EUR&locale=${locale}`)),
  'an earlier order of lists': [
    ...around([TABLE], get(`${TABLE}?sort=dearest`)),
    ...around([`${KETTLE}/reviews`], get(`${KETTLE}/reviews?order=oldest`)),
    ...around(['/search?q=steel'], get('/search?q=steel&sort=cheapest')),
  ],
  'wishes, trails and languages of others': [
    ...around([KETTLE], get(KETTLE, 'retail')),
    ...around(['/categories/kettles'], get('/categories/electric')),
    ...around(['/messages'], get('/messages?locale=de-AT')),
  ],
  'bodies that were cut or decorated': [
    ...around([KETTLE], get(`${KETTLE}?omit=text,price`)),
    ...[KETTLE, KITCHEN, '/home', '/stores', '/sitemap'].flatMap((url) => around([url], { decorate: true })),
  ],
};

export const CHANGES: Record<string, Step[]> = {
  'what a list took from cached cards': [
    get(KETTLE),
    get('/categories/kettles/products'),
    ...around([KITCHEN, '/search?q=kettle'], admin('PUT /products/p1/stock', { count: 0 })),
    ...around([KITCHEN, KETTLE], admin('DELETE /promotions/spring')),
  ],
  'a product that moves': around(
    ['/search?q=kettle', '/categories/kettles/products', '/categories/table/facets', '/products/tea/related'],
    admin('PATCH /products/p1', { category: 'cups', tags: ['gift'] }),
  ),
  'a category that moves or goes': around(
    [KITCHEN, KETTLE, '/categories/electric', '/home', '/sitemap'],
    admin('PUT /categories/kettles', { name: 'Kettles', parent: 'table' }),
    admin('DELETE /categories/electric'),
    admin('PUT /categories/kettles', { name: 'Kettles', parent: null }),
  ),
  'a new name and slug': around(
    [KETTLE, '/products/boiler', '/search?q=steel'],
    admin('PATCH /products/p1', { slug: 'boiler', name: 'Copper boiler', tags: [] }),
  ),
  'the parts of a bundle': around(
    ['/products/tea-set', get('/admin/reports/stock', 'staff'), TABLE],
    order('p3:4'),
    admin('PATCH /products/p4', { name: 'Black tea' }),
    admin('PUT /products/p5/parts', { parts: [{ part: 'p2', count: 5 }] }),
  ),
  'a price list': around(
    ['/products/mug', TABLE, '/compare?slug=mug&slug=tea', basket('p3:2')],
    admin('POST /prices', { list: 'mug;9.50' }),
  ),
  'reviews and their authors': around(
    [KETTLE, `${KETTLE}/reviews`],
    send('PATCH /account', 'trade', { name: 'Other Name' }),
    send(`PUT ${KETTLE}/review`, 'retail', { stars: 1, text: 'Broke.' }),
  ),
  'settings and currencies': around(
    ['/products/toaster?currency=EUR', '/products/mug', basket('p3:1')],
    admin('PUT /settings/lowStock', { value: 5 }),
    admin('PUT /settings/newForDays', { value: 2 }),
    admin('PATCH /currencies/EUR', { symbol: 'EUR', per100: 130 }),
  ),
  translations: around(
    [`${KETTLE}?locale=de-AT`, '/home?locale=de-AT', '/messages?locale=de-AT'],
    admin('PUT /translations/de/electric', { name: 'Elektro' }),
    admin('PUT /translations/de-AT/kitchen', { name: 'Kuchl' }),
    admin('PATCH /messages/de-AT', { welcome: null }),
  ),
  'a tax, a zone and a store that are new': around(
    [basket('p4:1', 'country=ES&region=CN&postcode=35001'), '/stores'],
    admin('PUT /taxes/ES-CN:food', { percent: 3 }),
    admin('PUT /zones/islands', { country: 'ES', prefix: '35', days: 9 }),
    admin('PUT /bands/i1', { zone: 'spain', service: 'standard', maxGrams: 500, price: 900 }),
    admin('PUT /stores/hull', { name: 'Hull', east: 440, north: 430, hours: {}, closedOn: [] }),
  ),
  'an order that is placed and cancelled': around(
    [basket('p1:1', 'country=GB&coupon=welcome'), '/home'],
    order('p1:3', 'welcome'),
    send('POST /orders/o2/cancel', 'retail'),
  ),
  'a token that is replaced': around(
    [get('/account', 'other'), get(KETTLE, 'trade')],
    admin('PATCH /customers/c2', { token: 'other-token' }),
  ),
};

export const TIME_AND_ROLLBACKS: Record<string, Step[]> = {
  'a promotion that ends': around([KETTLE, KITCHEN, basket('p1:1')], at('06-04 23:59'), at('06-05 00:00')),
  'a promotion that starts': [at('06-06 00:00'), ...around([basket('p4:1'), '/products/tea'], at('06-10 00:00'))],
  'a product that is published': [
    at('06-19 23:00'),
    ...around(
      [KITCHEN, '/categories/kettles/facets', '/search?q=glass', `${KETTLE}/related`, '/sitemap'],
      at('06-20 00:00'),
    ),
  ],
  'a product that stops being new': around(['/products/mug', TABLE, '/search?q=mug'], at('06-03 00:00')),
  'the day of arrival': [
    at('06-03 14:59'),
    ...around([basket('p3:1')], at('06-03 15:00'), admin('PUT /settings/cutOffHour', { value: 18 }), at('06-04 18:00')),
  ],
  'the days left of a promotion': [
    admin('PUT /promotions/spring', {
      percent: 5,
      product: 'p1',
      starts: '2030-05-01T00:00Z',
      ends: '2030-06-04T10:30Z',
    }),
    ...around(['/home'], at('06-01 10:30'), at('06-02 10:30')),
  ],
  'a sale that is too old to count': [at('06-09 08:59'), ...around(['/home'], at('06-09 09:00'))],
  'a store that opens': [at('06-01 10:40'), ...around(['/stores'], at('06-01 11:00'), at('06-01 13:00'))],
  'an order that fails half way': around(['/home', KETTLE], order('p1:5,p2:9'), order('p4:1')),
  'a batch that read its own changes and failed': around(
    [KETTLE, '/products/boiler', '/search?q=copper'],
    failedBatch(admin('PATCH /products/p1', { slug: 'boiler', name: 'Copper', price: 1 }), get('/products/boiler')),
  ),
  'a failed batch with settings, customers and categories': around(
    [get('/account', 'staff'), '/categories/table', basket('p3:1')],
    failedBatch(admin('PUT /settings/freeDeliveryFrom', { value: 1 }), basket('p3:1')),
    failedBatch(admin('PATCH /customers/c4', { group: 'trade' })),
    failedBatch(admin('PUT /categories/plates', { name: 'Plates', parent: 'table' }), get('/categories/table')),
  ),
  'a first look inside a batch that failed': [
    failedBatch(order('p4:9'), admin('PATCH /products/p1', { name: 'Copper' }), get('/home'), get('/search?q=copper')),
    ...around(['/home', '/search?q=copper', '/search?q=kettle']),
  ],
  'a batch inside a batch that failed': around(
    ['/home', '/search?q=copper', '/products/tea/related'],
    failedBatch(batch(order('p3:9'), admin('PATCH /products/p2', { name: 'Copper' })), get('/products/tea/related')),
  ),
  'an order that meets a deadlock': [
    ...around(['/home', basket('p1:1', 'country=GB&coupon=welcome')]),
    { deadlock: true },
    ...around(['/home'], order('p3:2'), order('p4:3')),
    { deadlock: true },
    batch(order('p1:1', 'welcome'), basket('p1:1')),
    ...around(['/home', '/products/mug']),
  ],
  'a batch that meets a deadlock': [
    ...around([KETTLE, '/search?q=copper']),
    { deadlock: true },
    batch(get('/products/tea'), admin('PATCH /products/p4', { name: 'Black tea' }), get('/products/tea')),
    { deadlock: true },
    batch(
      get('/sitemap'),
      admin('PATCH /products/p2', { slug: 'grill', name: 'Copper grill' }),
      get('/products/grill'),
    ),
    ...around(['/search?q=tea', '/search?q=copper', '/sitemap']),
  ],
};
