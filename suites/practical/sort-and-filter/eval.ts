import { defineTest, type GeneratedCheck, generated, nodeFunction, type Random } from 'evalfarm';
import { mutant } from '../../support.ts';
import { ascending, generatedWith, someOf } from '../inputs.ts';

interface Product {
  id?: number;
  name: string;
  category: string;
  price: number | null;
  stock: number;
}

interface Options {
  category?: string;
  /** JSON has no infinity, so it travels as text. */
  maxPrice?: number | 'Infinity';
  inStock?: boolean;
  sortBy?: 'price' | 'name';
  descending?: boolean;
}

/** `unset` names options that are there, with undefined as their value. */
type Call = [products: Product[], options?: Options, unset?: string[]];

/** Their order is the same by code point and by locale. */
const NAMES = [
  ['rake', 'Rake', 'RAKE', 'rakes', 'rake set', 'rake-set', 'rakeB', 'rakea'],
  ['apron', 'Hose', 'hose', 'hose ', 'The oven', 'Whisk', ' whisk', ''],
  ['zoë', 'ZOË', 'zoe', 'Яблоко', 'яблоко', 'арбуз'],
  ['10', '9', 'pot 10', 'Pot 9', `${'long '.repeat(15)}B`, `${'Long '.repeat(15)}a`],
];
const CATEGORIES = [
  'garden',
  'garden',
  'kitchen',
  'garden tools',
  'Garden',
  'garden ',
  'gardén',
  'all',
  'constructor',
  '',
];
const PRICES = [25, 0, 9.5, 9.99, 9.991, 10, 25.01, 100, 0.3, 0.1 + 0.2, 1e-7, -5, 2_000_000_000_000, Number.MAX_VALUE];
const OPTION_NAMES = ['category', 'maxPrice', 'inStock', 'sortBy', 'descending'];

/** A list draws from a few of the names and prices, so that ties and near ties are common. */
function products(random: Random, allPrices: (number | null)[] = [...PRICES, null, null, null]): Product[] {
  const { pick, chance, shuffle } = random;
  const names = chance(0.7) ? pick(NAMES) : NAMES.flat();
  const prices = shuffle(allPrices).slice(0, pick([3, 6, 20]));
  const hasIds = chance(0.7);
  const some = someOf(random, (index) => ({
    ...(hasIds && { id: (index * 7) % 151 }),
    name: pick(names),
    category: pick(CATEGORIES),
    price: pick(prices),
    stock: pick([3, 0, 1, -2, 0.001, -0.5, 2 ** 32]),
  }));
  return chance(0.2) ? [...some, ...some] : some;
}

const MANY = Array.from({ length: 1100 }, (_, index) => ({
  name: `Pot ${index % 7}`,
  category: 'garden',
  price: index % 5 ? (index % 3) / 100 : null,
  stock: index,
}));

function filters({ chance, pick }: Random): Options {
  return {
    ...(chance(0.4) && { category: pick([...CATEGORIES, 'toys', 'g.*']) }),
    ...(chance() && { inStock: chance() }),
  };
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
    .filter(({ price }) => maxPrice === undefined || (price !== null && price <= Number(maxPrice)))
    .filter(({ stock }) => !inStock || stock > 0);
  const sign = descending ? -1 : 1;
  if (sortBy === 'name') return kept.sort((a, b) => sign * ascending(a.name.toLowerCase(), b.name.toLowerCase()));
  if (sortBy === undefined) return kept;
  const key = ({ price }: Product): number => (price === null ? Number.POSITIVE_INFINITY : sign * price);
  return kept.sort((a, b) => ascending(key(a), key(b)));
}

/** All calls get the same array and objects, filled anew, so whatever is kept for the next call shows. Equal products are one object. */
const program = nodeFunction(`
  const loaded = await load('catalog.js'), reused = [], objects = [];
  const refill = (index, values) => {
    const object = (objects[index] ??= {});
    for (const key of Object.keys(object)) delete object[key];
    return Object.assign(object, values);
  };
  return (products, options, unset = []) => {
    const equal = new Map(products.map((product, index) => [JSON.stringify(product), refill(index + 1, product)]));
    reused.splice(0, Infinity, ...products.map((product) => equal.get(JSON.stringify(product))));
    if (options.maxPrice === 'Infinity') options.maxPrice = Infinity;
    for (const name of unset) options[name] ??= undefined;
    return structuredClone((loaded.selectProducts ?? loaded.default.selectProducts)(reused, refill(0, options)));
  };`);

/** `onMany` has options to try on a long list. */
function selects(input: (random: Random) => [Product[], Options], onMany: Options[] = []): GeneratedCheck {
  return generatedWith(
    onMany.map((options): Call => [MANY, options]),
    {
      input: (random): Call => [...input(random), random.list(() => random.pick(OPTION_NAMES), { max: 2 })],
      program,
      oracle: selected,
      count: 170,
    },
  );
}

export default defineTest({
  tags: ['single-file'],
  prompt: `Implement selectProducts(products, options) in catalog.js for our shop's listing page. products.json shows what
products look like; a price of null means "on request". Return a new array of the matching products, and leave the
input as it is.

Every option can be left out or undefined, and so can the options object. A product must pass all the filters that are
given.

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
    'keeps prices up to the limit': selects(
      (random) => [
        products(random),
        {
          maxPrice: random.pick<Options['maxPrice']>([...PRICES, 9.98, -1, 'Infinity']),
          ...filters(random),
          ...direction(random),
        },
      ],
      [{ maxPrice: 1, inStock: true }],
    ),
    'sorts by price with ties in their order': selects((random) => [
      products(random, PRICES),
      { ...(random.chance(0.3) && anyOptions(random)), sortBy: 'price', ...direction(random) },
    ]),
    'puts products on request last': selects(
      (random) => [
        products(random, [null, null, 0, -5, 25, Number.MAX_VALUE]),
        { ...(random.chance(0.3) && anyOptions(random)), sortBy: 'price', ...direction(random) },
      ],
      [{ sortBy: 'price' }, { sortBy: 'price', descending: true }],
    ),
    'sorts by name without regard to case': selects(
      (random) => [
        products(random),
        { ...(random.chance(0.3) && anyOptions(random)), sortBy: 'name', ...direction(random) },
      ],
      [{ sortBy: 'name', descending: true }],
    ),
    'returns a new array and leaves the input alone': generated({
      input: (random): Call => (random.chance(0.8) ? [products(random), anyOptions(random)] : [products(random)]),
      program: nodeFunction(`
        const loaded = await load('catalog.js'), select = loaded.selectProducts ?? loaded.default.selectProducts;
        // Hidden keys count too.
        const state = (input) => JSON.stringify([input, [...input, ...input[0]].map((one) => [Reflect.ownKeys(one).length, Object.isExtensible(one)])]);
        return (...input) => {
          const before = state(input), result = select(...input), again = select(...input);
          // This shows a change that is undone afterwards.
          const frozen = structuredClone(input);
          [...frozen, ...frozen[0]].forEach(Object.freeze);
          return {
            isUnchanged: state(input) === before,
            isNew: Array.isArray(result) && result !== input[0] && result !== again,
            results: [result, again, select(...frozen)],
          };
        };`),
      oracle: (input) => ({ isUnchanged: true, isNew: true, results: Array(3).fill(selected(input)) }),
      count: 250,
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
      'whole-stock': mutant('catalog.js', ['stock > 0', 'stock >= 1']),
      'case-sensitive': mutant('catalog.js', ['.toLowerCase()', '']),
      'sorts-the-input': mutant('catalog.js', ['selected.sort(', 'products.sort(']),
    },
  },
});
