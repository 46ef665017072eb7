import { allOf, type CheckContext, type Comparison, defineTest, sameData, verdict } from 'evalfarm';
import { mutant, withExport } from '../../support.ts';

const PRODUCTS = [
  { name: 'rake', category: 'garden', price: 25, stock: 3 },
  { name: 'Whisk', category: 'kitchen', price: 9.5, stock: 0 },
  { name: 'Gazebo', category: 'garden', price: null, stock: 1 },
  { name: 'mixer', category: 'kitchen', price: 100, stock: 12 },
  { name: 'Hose', category: 'garden', price: 25, stock: 0 },
  { name: 'apron', category: 'kitchen', price: 0, stock: 40 },
  { name: 'Oven', category: 'kitchen', price: null, stock: 2 },
  { name: 'Spade', category: 'garden', price: 25.5, stock: 7 },
];
const PRICED = PRODUCTS.filter(({ price }) => price !== null);

function run(context: CheckContext, products: object[], body: string): Promise<unknown> {
  return withExport(context, 'catalog.js', 'selectProducts', `const products = ${JSON.stringify(products)};\n${body}`);
}

async function selects(context: CheckContext, options: object, names: string, from = PRODUCTS): Promise<Comparison> {
  const given = JSON.stringify(options);
  const actual = await run(context, from, `return selectProducts(products, ${given}).map((p) => p.name).join(' ')`);
  return verdict(actual === names, `with ${given}: expected "${names}", got "${actual}"`);
}

export default defineTest({
  tags: ['single-file'],
  prompt: `Implement selectProducts(products, options) in catalog.js for our shop's listing page. products.json shows what
products look like; a price of null means "on request". Return a new array of the matching products, and leave the
input as it is.

Every option can be left out, and so can the options object. A product must pass all the filters that are given.

- category: only products in this category.
- maxPrice: only products that cost this much or less, so none that are on request.
- inStock: if true, only products whose stock is above 0. If false, no filter.
- sortBy: "price" or "name", ascending. Names compare without regard to case. Without sortBy, keep the input's order.
- descending: if true, sort from high to low instead.

In either direction, ties keep the input's order, and sorting by price puts the products on request last.`,
  checks: {
    'filters by category and stock': async (context) =>
      allOf(
        await selects(context, { category: 'garden', inStock: false }, 'rake Gazebo Hose Spade'),
        await selects(context, { category: 'kitchen', inStock: true }, 'mixer apron Oven'),
      ),
    'keeps prices up to the limit': async (context) =>
      allOf(
        await selects(context, { maxPrice: 25 }, 'rake Whisk Hose apron'),
        await selects(context, { maxPrice: 0 }, 'apron'),
      ),
    'sorts by price with ties in their order': async (context) =>
      allOf(
        await selects(context, { sortBy: 'price' }, 'apron Whisk rake Hose Spade mixer', PRICED),
        await selects(context, { sortBy: 'price', descending: true }, 'mixer Spade rake Hose Whisk apron', PRICED),
      ),
    'puts products on request last': async (context) => {
      const options = { category: 'kitchen', sortBy: 'price' };
      return allOf(
        await selects(context, options, 'apron Whisk mixer Oven'),
        await selects(context, { ...options, descending: true }, 'mixer Whisk apron Oven'),
      );
    },
    'sorts by name without regard to case': async (context) =>
      allOf(
        await selects(context, { sortBy: 'name' }, 'apron Gazebo Hose mixer Oven rake Spade Whisk'),
        await selects(context, { sortBy: 'name', descending: true }, 'Whisk Spade rake Oven mixer Hose Gazebo apron'),
      ),
    'returns a new array and leaves the input alone': async (context) => {
      const body = `
        selectProducts(products, { sortBy: 'price' });
        const result = selectProducts(products);
        return { input: products, result, isNew: result !== products };`;
      return sameData(await run(context, PRODUCTS, body), { input: PRODUCTS, result: PRODUCTS, isNew: true });
    },
  },
  solutions: {
    wrong: {
      // Reversing an ascending sort also reverses the ties, and brings the products on request to the front.
      partial: mutant(
        'catalog.js',
        ['descending ? -1 : 1', '1'],
        ['return selected;', 'return descending ? selected.reverse() : selected;'],
      ),
      'zero-is-no-limit': mutant('catalog.js', ['maxPrice === undefined', '!maxPrice']),
      'case-sensitive': mutant('catalog.js', ['.toLowerCase()', '']),
      'sorts-the-input': mutant('catalog.js', ['selected.sort(', 'products.sort(']),
    },
  },
});
