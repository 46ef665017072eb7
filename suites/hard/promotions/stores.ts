// Orders in department stores, which have far too many choices to try. All keep to the limits in section 7 of the specification.
import type { Random } from 'evalfarm';
import { termsOf } from './inputs.ts';
import type { Kind, Order, Product, Promotion, Shop } from './model.ts';
import { quote } from './oracle.ts';

type Terms = Omit<Promotion, 'id'>;

/** Each department sells one product at the low rate of tax, and one at the high rate. */
type Department = (random: Random, low: string, high: string) => { price: number; promotions: Terms[] };

export interface Store {
  orders: number;
  size: number;
  department: Department;
  /** Makes the shipping promotions, from the spend that is left when each department is at its cheapest. */
  shipping: (random: Random, leastSpend: number) => Terms[];
}

const FEE = 990;
const times = <Item>(length: number, make: () => Item): Item[] => Array.from({ length }, make);
const off = (amount: number, ...skus: string[]): Terms => ({ kind: 'amount', off: amount, target: { skus } });

/** 119 off at 7% is worth as much as 107 off at 19%, so the rounding of the whole order's tax decides. */
const nearlyEqual: Department = ({ int }, low, high) => {
  const worth = int(50, 300);
  return {
    price: int(1000, 2000),
    promotions: [off(Math.round(worth / 1.07), low), off(Math.round(worth / 1.19), high)],
  };
};

const alike: Department = ({ pick }, low, high) => ({
  price: 500,
  promotions: times(3, () => off(pick([50, 100, 150]), pick([low, high]))),
});

/** Rivals that are a few cents apart, so that nearly any spend can be reached. */
const finelyGraded: Department = ({ int, pick }, low, high) => {
  const least = pick([0, int(100, 600)]);
  return {
    price: int(1000, 9000),
    promotions: times(int(3, 5), () => off(least + int(1, 150), pick([low, high]))),
  };
};

const varied: Department = (random, low, high) => {
  const { pick, chance, int } = random;
  const target = (): { skus: string[] } => ({ skus: pick([[low, high], [low], [high]]) });
  const promotion = (): Terms => {
    const kind = pick<Kind>(['percent', 'amount', 'multibuy', 'bundle', 'spend']);
    const terms = { ...termsOf(random, kind, []), kind, priority: int(0, 1) };
    return terms.parts
      ? { ...terms, parts: terms.parts.map((part) => ({ ...part, target: target() })) }
      : { ...terms, target: target() };
  };
  // The third is no rival of the others.
  const other = { ...promotion(), exclusive: chance() ? high : undefined };
  return { price: pick([100, 105, 250, 333]), promotions: [promotion(), promotion(), other] };
};

/** Shipping is taxed at the low rate only if all the goods of the high rate are given away. */
const givenAway: Department = ({ int }, low, high) => {
  const price = int(20, 90);
  return {
    price: price + 200,
    promotions: [off(price + 200, high), off(Math.round((price + 200) * 1.112) + int(0, 6), low)],
  };
};

const freeShipping: Store['shipping'] = ({ int }, leastSpend) => [
  { kind: 'shipping', min_spend: leastSpend + int(400, 980) },
];

/** They may be rivals of each other, or of a department's promotions. */
const twoOffers: Store['shipping'] = ({ int, pick }, leastSpend) =>
  [5000, 10_000].map((rate) => ({
    kind: 'shipping',
    rate,
    min_spend: leastSpend + int(0, (rate * 8) / 100),
    exclusive: pick([undefined, 'post', 'L0', 'L3']),
  }));

export const STORES: Record<string, Store> = {
  'the rounding of tax': { orders: 3, size: 25, department: nearlyEqual, shipping: () => [] },
  'the tax on shipping': { orders: 4, size: 16, department: givenAway, shipping: () => [] },
  'equal offers': { orders: 3, size: 20, department: alike, shipping: freeShipping },
  'a smaller discount that keeps shipping free': {
    orders: 2,
    size: 25,
    department: finelyGraded,
    shipping: freeShipping,
  },
  'every kind of promotion': { orders: 10, size: 10, department: varied, shipping: twoOffers },
};

export function storeAndOrder(random: Random, { size, department, shipping }: Store): [Shop, Order] {
  const shopOf = (products: Record<string, Product>, terms: Terms[]): Shop => ({
    utc_offset_minutes: 0,
    categories: { home: null, 'gift-cards': null },
    products,
    tax_rates: { low: 700, high: 1900 },
    shipping: { post: { base: FEE, per_kg: 0 } },
    promotions: random.shuffle(terms).map((one, index) => JSON.parse(JSON.stringify({ id: `p${index}`, ...one }))),
  });
  const orderOf = (products: Record<string, Product>, quantity: number): Order => ({
    placed_at: '2031-03-01T12:00:00+00:00',
    customer: {},
    lines: Object.keys(products).map((sku) => ({ sku, quantity })),
    shipping: 'post',
  });
  const quantity = department === varied ? 2 : 1;
  const products: Record<string, Product> = {};
  const promotions: Terms[] = [];
  let leastSpend = 0;
  for (let index = 0; index < size; index++) {
    const [low, high] = [`L${index}`, `H${index}`];
    const made = department(random, low, high);
    const own = {
      [low]: { price: 2 * made.price, categories: ['home'], tax: 'low', grams: 1 },
      [high]: { price: made.price, categories: ['home'], tax: 'high', grams: 1 },
    };
    const rivals = made.promotions.map((one) => ({ exclusive: low, ...one }));
    for (const { net } of quote(shopOf(own, rivals), orderOf(own, quantity)).lines) leastSpend += net;
    Object.assign(products, own);
    promotions.push(...rivals);
  }
  promotions.push(...shipping(random, leastSpend));
  if (department === varied) {
    products.CARD = { price: 500, categories: ['gift-cards'], tax: 'high', grams: 1 };
    promotions.push({ kind: 'percent', rate: random.int(1000, 6000), alone: true });
  }
  return [shopOf(products, promotions), orderOf(products, quantity)];
}
