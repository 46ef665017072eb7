import type { Random } from 'evalfarm';
import type { Entry, Kind, Order, Product, Promotion, Shop, Target } from './model.ts';

type Feature =
  'targets' | 'floors' | 'caps' | 'times' | 'customers' | 'codes' | 'exclusive' | 'alone' | 'ties' | 'bulk';

/** What the inputs of one result may use, so that a mistake in one rule does not fail every result. */
export interface Mix {
  kinds: Kind[];
  features?: Feature[];
  /** The most promotions in a shop. Default 1. */
  most?: number;
}

const CATEGORIES = { food: null, tea: 'food', green: 'tea', home: null, 'gift-cards': null, vouchers: 'gift-cards' };
const PRODUCTS = { A: ['green'], B: ['tea', 'home'], C: ['home'], D: ['food'], G: ['home', 'vouchers'] };
const IDS = ['p10', 'p9', 'Q', 'a', 'b-2'];
const RATES = [5000, 1000, 1250, 3333, 10_000, 0];
const TIMES = ['00:00', '02:00', '22:00', '23:30'];
const DAYS = ['2031-03-01', '2031-03-02', '2031-03-03'];
const CODES = ['SAVE-5', 'save5', 'S ave 5', 'TEA', 't-ea', 'OTHER'];

/** Each field is there with this chance. */
function some<Fields extends object>(
  random: Random,
  chance: number,
  fields: { [Key in keyof Fields]: () => Fields[Key] },
): Partial<Fields> {
  const present = Object.entries<() => unknown>(fields).filter(() => random.chance(chance));
  return Object.fromEntries(present.map(([key, make]) => [key, make()])) as Partial<Fields>;
}

function targetOf(random: Random): Target {
  const skus = (): string[] => random.list(() => random.pick(['A', 'B', 'c', ' d', 'G']), { max: 3 });
  const categories = (): string[] => random.list(() => random.pick(['food', 'tea', 'green', 'home']), { max: 2 });
  return some(random, 0.35, { skus, categories, except_skus: skus, except_categories: categories });
}

export function termsOf(random: Random, kind: Kind, features: Feature[]): Partial<Promotion> {
  const { int, pick, list, chance, shuffle } = random;
  const ties = features.includes('ties');
  const rate = (): number => (ties ? pick([5000, 10_000]) : pick(RATES));
  const count = (): number => int(0, 4) * (features.includes('bulk') ? 9_999_999_967 : 1);
  const target = (): { target?: Target } =>
    features.includes('targets') && chance(0.7) ? { target: targetOf(random) } : {};
  const tier = (spend: number): NonNullable<Promotion['tiers']>[number] =>
    chance()
      ? { spend, rate: rate() }
      : { spend, off: pick([100, 333, 900]), ...(spend > 0 && some(random, 0.5, { repeat: chance })) };
  const terms: Record<Kind, () => Partial<Promotion>> = {
    percent: () => ({ ...target(), rate: rate(), ...some(random, 0.4, { max_units: count }) }),
    amount: () => ({ ...target(), off: pick([50, 100, 260]), ...some(random, 0.4, { max_units: count }) }),
    multibuy: () => ({ ...target(), buy: int(1, 3), get: int(1, 2), ...some(random, 0.4, { rate, max_times: count }) }),
    bundle: () => ({
      parts: list(() => ({ ...target(), quantity: int(1, 2) }), { min: 1, max: 3 }),
      price: pick([100, 200, 301, 500]),
      ...some(random, 0.3, { max_times: count }),
    }),
    spend: () => ({
      ...target(),
      tiers: shuffle([0, 200, 500, 1000]).slice(0, int(1, 3)).map(tier),
      ...some(random, 0.4, { full_price_only: () => chance(0.8) }),
    }),
    shipping: () => ({
      ...target(),
      ...some(random, 0.5, { rate, min_spend: () => pick([200, 500, 1000]) }),
      ...some(random, 0.3, { methods: () => list(() => pick(['post', 'van']), { max: 2 }) }),
    }),
  };
  return terms[kind]();
}

function promotionOf(random: Random, id: string, { kinds, features = [] }: Mix): Promotion {
  const { int, pick, list, chance } = random;
  const kind = pick(kinds);
  const timeChance = features.includes('codes') ? 0.1 : 0.45;
  const promotion: Promotion = {
    id,
    kind,
    ...termsOf(random, kind, features),
    ...some(random, 0.4, { priority: () => int(-1, 1) }),
    ...(features.includes('caps') && some(random, 0.6, { max_discount: () => pick([101, 250, 2, 0]) })),
    ...(features.includes('codes') && some(random, 0.85, { code: () => pick(CODES.slice(0, -1)) })),
    ...(features.includes('times') &&
      some(random, timeChance, {
        from: () => pick(DAYS),
        until: () => pick(DAYS),
        weekdays: () => [6, 7, 1].filter(() => chance(0.6)),
        hours: (): [string, string] => [pick(TIMES), pick(TIMES)],
      })),
    ...(features.includes('customers') &&
      some(random, 0.3, { groups: () => list(() => pick(['staff', 'club']), { max: 2 }), max_uses: () => int(0, 2) })),
  };
  if (features.includes('alone') && kind !== 'shipping' && chance(0.4)) return { ...promotion, alone: chance(0.85) };
  return features.includes('exclusive') && chance(0.7) ? { ...promotion, exclusive: pick(['x', 'y']) } : promotion;
}

/** A moment at an edge of the shop's clock, written with another offset. */
function momentOf({ pick }: Random, shopOffset: number): string {
  const utc = Date.parse(`${pick(DAYS)}T${pick(TIMES)}Z`) - shopOffset * 60_000 - pick([0, 1000]);
  const [suffix, minutes] = pick([
    ['+00:00', 0],
    ['-08:00', -480],
    ['+05:45', 345],
  ] as const);
  return new Date(utc + minutes * 60_000).toISOString().slice(0, 19) + suffix;
}

export function shopAndOrder(random: Random, mix: Mix): [Shop, Order] {
  const { int, pick, list, chance, shuffle } = random;
  const { features = [], most = 1 } = mix;
  const productOf = (categories: string[]): Product => ({
    price: pick(features.includes('ties') ? [100, 200] : [100, 250, 105, 333, 499, 0]),
    categories,
    tax: pick(['low', 'high', 'same']),
    grams: pick([100, 700]),
    ...some(random, 0.2, {
      breaks: (): [number, number][] => [
        [3, 95],
        [6, 70],
      ],
    }),
    ...(features.includes('floors') && some(random, 0.6, { floor: () => pick([90, 100, 99, 60, 240]) })),
  });
  const ids = shuffle(IDS);
  const shop: Shop = {
    utc_offset_minutes: pick([0, 330, -300]),
    categories: CATEGORIES,
    products: Object.fromEntries(Object.entries(PRODUCTS).map(([sku, categories]) => [sku, productOf(categories)])),
    tax_rates: { low: 700, high: 1900, same: 700 },
    shipping: { post: { base: 305, per_kg: 50 }, van: { base: 900, per_kg: 0 } },
    ...(chance(0.98) && {
      promotions: list((index) => promotionOf(random, ids[index] as string, mix), {
        min: Math.ceil(most / 2),
        max: most,
      }),
    }),
  };
  const quantity = (): number =>
    features.includes('bulk') && chance(0.7) ? int(10 ** 9, 2 * 10 ** 10) : pick([1, 2, 3, 5, 0]);
  const order: Order = {
    placed_at: momentOf(random, shop.utc_offset_minutes),
    customer: {
      ...some(random, 0.1, { tax_exempt: () => true }),
      ...(features.includes('customers') &&
        some(random, 0.8, {
          groups: () => ['staff', 'club'].filter(() => chance()),
          uses: () => Object.fromEntries(IDS.filter(() => chance()).map((id) => [id, int(0, 2)])),
        })),
    },
    lines: list(() => ({ sku: pick(['A', 'B', 'C', 'D', 'a', 'G']), quantity: quantity() }), { min: 1, max: 5 }),
    shipping: pick(['post', 'van']),
    ...(features.includes('codes') && some(random, 0.95, { codes: () => list(() => pick(CODES), { min: 1, max: 4 }) })),
  };
  return [shop, order];
}

/** A discount on the spend among lines of a few cents, where every rounding and every floor shows. */
export function pennies(random: Random): [Shop, Order] {
  const { int } = random;
  const [shop, order] = shopAndOrder(random, { kinds: ['spend'] });
  for (const product of Object.values(shop.products)) Object.assign(product, { price: int(3, 9), floor: int(0, 6) });
  return [
    { ...shop, promotions: [{ id: 'a', kind: 'spend', tiers: [{ spend: 0, off: int(2, 12) }] }] },
    { ...order, lines: ['A', 'B', 'C', 'D'].map((sku) => ({ sku, quantity: 1 })) },
  ];
}

/** Parcels that send back some or all of an order, and now and then too much. */
export function returnsOf({ int, chance, shuffle }: Random, { lines }: Order): Entry[][] {
  const pieces = lines.flatMap(({ sku, quantity }) => {
    const first = int(0, quantity);
    return [first, quantity - first + Number(chance(0.02))].map((part) => ({ sku, quantity: part }));
  });
  const sent = shuffle(pieces.filter(({ quantity }) => quantity > 0));
  return [sent.slice(0, 1), sent.slice(1, 3), sent.slice(3, 4), sent.slice(4)].slice(0, int(1, 4));
}
