import { defineTest, type GeneratedCheck, generated, nodeFunction, type Random } from 'evalfarm';
import { mutant } from '../../support.ts';
import { ascending, someOf } from '../inputs.ts';

interface Product {
  id: number;
  name: string;
  category: string;
  price: number | null;
  stock: number;
}

interface Options {
  category?: string;
  maxPrice?: number;
  inStock?: boolean;
  sortBy?: 'price' | 'name';
  descending?: boolean;
}

type Call = [products: Product[], options?: Options];

/** Their order is the same by code point and by locale. */
const NAMES = [
  'rake',
  'Rake',
  'RAKE',
  'rakes',
  'rake set',
  'rakeB',
  'rakea',
  'apron',
  'Hose',
  'hose',
  'The oven',
  'Whisk',
  'zoë',
  'ZOË',
];
const CATEGORIES = ['garden', 'kitchen', 'garden tools'];
const PRICES = [25, 0, 9.5, 9.99, 10, 25.01, 100, 2_000_000_000_000];

function products(random: Random, prices: (number | null)[] = [...PRICES, null, null]): Product[] {
  const { pick } = random;
  return someOf(random, (index) => ({
    id: (index * 7) % 151,
    name: pick(NAMES),
    category: pick(CATEGORIES),
    price: pick(prices),
    stock: pick([3, 0, 1, -2]),
  }));
}

function filters({ chance, pick }: Random): Options {
  return { ...(chance() && { category: pick([...CATEGORIES, 'toys']) }), ...(chance() && { inStock: chance() }) };
}

function direction({ pick }: Random): Options {
  return pick([{}, { descending: true }, { descending: true }, { descending: false }]);
}

function anyOptions(random: Random): Options {
  const { chance, pick } = random;
  return {
    ...filters(random),
    ...(chance(0.3) && { maxPrice: pick(PRICES) }),
    ...pick<Options>([{}, { sortBy: 'price' }, { sortBy: 'name' }]),
    ...direction(random),
  };
}

function selected([all, { category, maxPrice, inStock, sortBy, descending } = {}]: Call): Product[] {
  const kept = all
    .filter((product) => category === undefined || product.category === category)
    .filter(({ price }) => maxPrice === undefined || (price !== null && price <= maxPrice))
    .filter(({ stock }) => !inStock || stock > 0);
  const sign = descending ? -1 : 1;
  if (sortBy === 'name') return kept.sort((a, b) => sign * ascending(a.name.toLowerCase(), b.name.toLowerCase()));
  if (sortBy === undefined) return kept;
  const key = ({ price }: Product): number => (price === null ? Number.POSITIVE_INFINITY : sign * price);
  return kept.sort((a, b) => ascending(key(a), key(b)));
}

function selects(input: (random: Random) => Call): GeneratedCheck {
  return generated({ input, program: nodeFunction('catalog.js', 'selectProducts'), oracle: selected });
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
    'filters by category and stock': selects((random) => [
      products(random),
      { ...filters(random), ...direction(random) },
    ]),
    'keeps prices up to the limit': selects((random) => [
      products(random),
      { maxPrice: random.pick([...PRICES, 9.98, -1]), ...filters(random) },
    ]),
    'sorts by price with ties in their order': selects((random) => [
      products(random, PRICES),
      { ...(random.chance(0.3) && anyOptions(random)), sortBy: 'price', ...direction(random) },
    ]),
    'puts products on request last': selects((random) => [
      products(random, [null, null, 0, 25, 2_000_000_000_000]),
      { ...(random.chance(0.3) && anyOptions(random)), sortBy: 'price', ...direction(random) },
    ]),
    'sorts by name without regard to case': selects((random) => [
      products(random),
      { ...(random.chance(0.3) && anyOptions(random)), sortBy: 'name', ...direction(random) },
    ]),
    'returns a new array and leaves the input alone': generated({
      input: (random): Call => (random.chance(0.8) ? [products(random), anyOptions(random)] : [products(random)]),
      program: nodeFunction(`
        const loaded = await load('catalog.js');
        return (...input) => {
          const result = (loaded.selectProducts ?? loaded.default.selectProducts)(...input);
          return { input, isNew: Array.isArray(result) && result !== input[0], withoutOptions: input[1] ? null : result };
        };`),
      oracle: (input) => ({ input, isNew: true, withoutOptions: input[1] ? null : input[0] }),
      count: 400,
    }),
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
