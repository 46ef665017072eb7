import { defineTest, type GeneratedCheck, generated, nodeFunction, type Random } from 'evalfarm';
import { scratchPath } from '../../support.ts';

type Rates = (grams: number, zone: string) => number;
type Item = { cents: number; grams: number; count: number };
type Order = { zone: string; items: Item[] };

const oldRates: Rates = (grams, zone) => {
  const base = grams <= 500 ? 390 : 690 + 150 * Math.max(0, Math.ceil(grams / 1000) - 2);
  return zone === 'abroad' ? 2 * base + 250 : base;
};

/** Mostly at the edge of a band. Fractions are ones that floating point holds exactly. */
function weight({ int, pick, chance }: Random): number {
  if (chance(0.3)) return int(0, pick([3000, 200_000, 2 ** 33]));
  const offset = pick([0, 0, 1, 0.5, 0.25, 2 ** -24]) * pick([1, -1]);
  return Math.abs(500 * (chance(0.3) ? int(0, 80) : int(0, 8)) + offset);
}

function costs(zone: string): GeneratedCheck {
  return generated({
    input: (random): [number, string] => [weight(random), zone],
    program: nodeFunction('./shipping.js', 'shippingCost'),
    oracle: ([grams]) => oldRates(grams, zone),
    count: 300,
  });
}

/**
 * Prices are such that the goods often come to just below, at or above the limit for free shipping.
 * The old code refuses no amount, so some are negative or fractions.
 */
function order(random: Random): [Order] {
  const { int, pick, list, chance } = random;
  const item = (): Item => ({
    cents: chance(0.3) ? int(0, 12_000) : pick([100, 0, 2500, 4999, 5000, 5001, 9999, 10_000, 9999.75, -500, 2 ** 32]),
    grams: weight(random),
    count: pick([1, 1, 1, 2, 3, 0, 12, 0.5, -1, 1000]),
  });
  const alike = (): Item => ({ cents: pick([10, 25]), grams: pick([125, 0.25]), count: 1 });
  const items = chance(0.05) ? list(alike, { max: 120 }) : list(item, { max: 4 });
  return [{ zone: pick(['home', 'abroad']), items }];
}

/** The three callers in this folder charge these rates, and leave the order as it was. */
function callers(folder: string, rates: Rates): GeneratedCheck {
  return generated({
    input: order,
    program: nodeFunction(`
      const { orderTotal, deliveryLabel, refund } = await load('${folder}/checkout.js');
      // The same objects are refilled for every call, as a live basket would be.
      const [basket, products] = [{ items: [] }, []];
      const refilled = ({ zone, items }) => {
        basket.items.splice(0, Infinity, ...items.map((item, at) => Object.assign((products[at] ??= {}), item)));
        return Object.assign(basket, { zone });
      };
      const results = (order) => ({
        orderTotal: orderTotal(order),
        deliveryLabel: order.items.map((item) => deliveryLabel(item, order.zone)),
        refund: order.items.map((item) => refund(order, item)),
        withOnlyWhatIsRead: order.items.slice(0, 1).map((item) => [
          deliveryLabel({ grams: item.grams }, order.zone),
          refund({ zone: order.zone }, { ...item }),
        ]),
        order,
      });
      return (order) => results(refilled(order));`),
    oracle: ([{ zone, items }]) => {
      const sum = (field: keyof Item): number => items.reduce((total, item) => total + item[field] * item.count, 0);
      const label = ({ grams }: Item): string => `Delivery: ${(rates(grams, zone) / 100).toFixed(2)}`;
      const refund = ({ cents, grams, count }: Item): number => Math.max(0, cents * count - rates(grams * count, zone));
      return {
        orderTotal: sum('cents') + (sum('cents') < 10_000 ? rates(sum('grams'), zone) : 0),
        deliveryLabel: items.map(label),
        refund: items.map(refund),
        withOnlyWhatIsRead: items.slice(0, 1).map((item) => [label(item), refund(item)]),
        order: { zone, items },
      };
    },
    count: 300,
  });
}

// Whatever else shipping.js exports stays as it is.
const NEW_RATES = `export * from './old-shipping.js';
export const shippingCost = (grams, zone) => (Math.max(0, Math.ceil(4 * grams)) % 4999) + (zone === 'abroad' ? 7 : 0);`;
const newRates: Rates = (grams, zone) => (Math.max(0, Math.ceil(4 * grams)) % 4999) + (zone === 'abroad' ? 7 : 0);

export default defineTest({
  tags: ['javascript'],
  prompt: `checkout.js works out the cost of shipping a parcel in three places, and the rates are about to change.
Extract that into a function \`shippingCost(grams, zone)\`, exported from a new shipping.js, and have all three call it.
It returns cents: \`shippingCost(800, 'home')\` is 690. The exports of checkout.js must behave exactly as they do now.`,
  checks: {
    'prices each weight band': costs('home'),
    'adds the surcharge abroad': costs('abroad'),
    'new rates reach all three callers': {
      weight: 2,
      check: async (context) => {
        const copy = scratchPath();
        await context.exec(`cp -r . ${copy} && cd ${copy} && mv shipping.js old-shipping.js && cat > shipping.js`, {
          stdin: NEW_RATES,
        });
        return callers(copy, newRates)(context);
      },
    },
    'checkout gives the same results': { weight: 0, check: callers('.', oldRates) },
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'export const shippingCost = () => 690;' > shipping.js`,
      'loses-free-shipping': {
        edits: [{ file: 'checkout.js', from: '  if (goods >= FREE_FROM) return goods;\n', to: '' }],
      },
      'keeps-a-copy': {
        edits: [
          {
            file: 'checkout.js',
            from: 'const cents = shippingCost(product.grams, zone);',
            to: `const { grams } = product;
  const base = grams <= 500 ? 390 : 690 + 150 * Math.max(0, Math.ceil(grams / 1000) - 2);
  const cents = zone === 'abroad' ? base * 2 + 250 : base;`,
          },
        ],
      },
      'rounds-the-weight': { edits: [{ file: 'shipping.js', from: 'grams <= 500', to: 'Math.round(grams) <= 500' }] },
    },
  },
});
