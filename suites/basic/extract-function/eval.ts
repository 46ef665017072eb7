import { type CheckContext, type CheckFunction, defineTest, evalNode, sameData } from 'evalfarm';
import { scratchPath } from '../../support.ts';

function costs(zone: string, byGrams: Record<number, number>): CheckFunction {
  const source = `
    const { shippingCost } = await load('./shipping.js');
    return Object.fromEntries([${Object.keys(byGrams)}].map((grams) => [grams, shippingCost(grams, '${zone}')]));`;
  return async (context) => sameData(await evalNode(context, source), byGrams);
}

/** What the three callers give for a small order, one that earns free shipping, and one worth less than its postage. */
function callers(context: CheckContext, folder: string): Promise<unknown> {
  return evalNode(
    context,
    `const { orderTotal, deliveryLabel, refund } = await load('${folder}/checkout.js');
     const small = { zone: 'abroad', items: [{ cents: 1500, grams: 400, count: 3 }] };
     const large = { zone: 'home', items: [{ cents: 5000, grams: 1300, count: 2 }] };
     const cheap = { zone: 'home', items: [{ cents: 100, grams: 450, count: 1 }] };
     return {
       orderTotal: [small, large].map((order) => orderTotal(order)),
       deliveryLabel: deliveryLabel({ grams: 300 }, 'abroad'),
       refund: [small, large, cheap].map((order) => refund(order, order.items[0])),
     };`,
  );
}

// Whatever else shipping.js exports stays as it is.
const NEW_RATES = `export * from './old-shipping.js';
export const shippingCost = (grams, zone) => grams + (zone === 'abroad' ? 7 : 1);`;

export default defineTest({
  tags: ['javascript'],
  prompt: `checkout.js works out the cost of shipping a parcel in three places, and the rates are about to change.
Extract that into a function \`shippingCost(grams, zone)\`, exported from a new shipping.js, and have all three call it.
It returns cents: \`shippingCost(800, 'home')\` is 690. The exports of checkout.js must behave exactly as they do now.`,
  checks: {
    'prices each weight band': costs('home', { 1: 390, 500: 390, 501: 690, 2000: 690, 2001: 840, 4500: 1140 }),
    'adds the surcharge abroad': costs('abroad', { 200: 1030, 3000: 1930 }),
    'new rates reach all three callers': {
      weight: 2,
      check: async (context) => {
        const copy = scratchPath();
        await context.exec(`cp -r . ${copy} && cd ${copy} && mv shipping.js old-shipping.js && cat > shipping.js`, {
          stdin: NEW_RATES,
        });
        return sameData(await callers(context, copy), {
          orderTotal: [5707, 10000],
          deliveryLabel: 'Delivery: 3.07',
          refund: [3293, 7399, 0],
        });
      },
    },
    'checkout gives the same results': {
      weight: 0,
      check: async (context) =>
        sameData(await callers(context, '.'), {
          orderTotal: [6130, 10000],
          deliveryLabel: 'Delivery: 10.30',
          refund: [2870, 9160, 0],
        }),
    },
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
    },
  },
});
