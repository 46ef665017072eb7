import { type CheckFunction, defineTest, sameNumber } from 'evalfarm';
import { scratchPath } from '../../support.ts';

/** An order in the old form, which comes to 41.00. Each check changes it in one way. */
const ORDER = {
  items: [
    { sku: 'mug', price: 7.5, quantity: 4 },
    { sku: 'tray', price: 10, quantity: 1 },
  ],
  discount_percent: 10,
  shipping: 5,
};

function comesTo(total: number, changes: Partial<Record<keyof typeof ORDER, unknown>>): CheckFunction {
  return async ({ exec, write }) => {
    const path = scratchPath();
    await write(path, JSON.stringify({ ...ORDER, ...changes }));
    return sameNumber(await exec(`python3 invoice.py ${path}`), total);
  };
}

const file = 'invoice.py';

export default defineTest({
  tags: ['python', 'smoke'],
  prompt: `\`python3 invoice.py order.json\` fails with a TypeError since the shop changed its export. Any number in an
order may now arrive as a string, and the discount and the shipping fee are null when there is none. Please fix
invoice.py. That order should come to 27.00, and orders in the old form must keep working.`,
  checks: {
    'reads prices given as strings': comesTo(38.75, { items: [{ sku: 'pot', price: '12.50', quantity: 3 }] }),
    // A whole price times a string repeats the string, which raises nothing at that spot.
    'reads quantities given as strings': comesTo(26.6, { items: [{ sku: 'peg', price: 2, quantity: '12' }] }),
    'reads a discount and a fee given as strings': comesTo(39.95, { discount_percent: '12.5', shipping: '4.95' }),
    'takes a null discount as none': comesTo(45, { discount_percent: null }),
    'takes a null fee as none': comesTo(36, { shipping: null }),
    'still totals the old form': { weight: 0, check: comesTo(41, {}) },
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'print("Total: 27.00")' > invoice.py`,
      'converts-the-product': {
        edits: [
          {
            file,
            from: 'number(item["price"]) * number(item["quantity"])',
            to: 'number(item["price"] * item["quantity"])',
          },
        ],
      },
      'drops-decimals': { edits: [{ file, from: 'float(value)', to: 'int(float(value))' }] },
      'misses-the-fee': { edits: [{ file, from: 'number(order["shipping"])', to: 'order["shipping"]' }] },
    },
  },
});
