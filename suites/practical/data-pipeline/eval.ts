import { defineTest, sameData, sameJson } from 'evalfarm';
import { callPython, mutant } from '../../support.ts';

/** Admits an average of 11.666… as 11.67 or 11.7, and not as 11 or 12. */
const ONE_DECIMAL = { tolerance: 0.05 };

function order(id: number, status: string, quantity: number, region = 'west', unitCents = 100): object {
  return { id, region, status, quantity, unit_cents: unitCents };
}

function sale(id: number, region: string, amount: number): object {
  return { id, region, amount };
}

export default defineTest({
  tags: ['multi-step'],
  prompt: `I need sales figures by region from order exports such as orders.json. Write pipeline.py with three stages that I
can import and use on their own:

1. keep_sales(orders) returns a list of the orders whose status is "paid" or "shipped" and whose quantity is above 0,
   unchanged and in their order.
2. to_sales(orders) returns a list with {"id", "region", "amount"} for each order. The region is trimmed and in lower
   case. The amount is a float: quantity times unit_cents, converted to dollars.
3. summarize(sales) takes such a list and returns a dict from each region to {"count", "total", "average"} of its
   amounts, as ints or floats. You may round the average, as long as you keep at least one decimal.

"python3 pipeline.py FILE" runs the three stages on the file and prints the summary as JSON.`,
  checks: {
    'keeps paid and shipped orders with a quantity': async (context) => {
      const kept = [order(9, 'shipped', 1, ' East'), order(4, 'paid', 6)] as const;
      const orders = [order(1, 'unpaid', 2), kept[0], order(2, 'paid', 0), order(3, 'shipped', -1), kept[1]];
      return sameData(await callPython(context, 'pipeline.keep_sales', [...orders, order(5, 'refunded', 3)]), kept);
    },
    'turns orders into sales in dollars': async (context) => {
      const orders = [order(7, 'paid', 3, '  South East ', 1999), order(8, 'shipped', 1, 'WEST', 5)];
      const expected = [sale(7, 'south east', 59.97), sale(8, 'west', 0.05)];
      return sameData(await callPython(context, 'pipeline.to_sales', orders), expected, { tolerance: 1e-6 });
    },
    'counts and totals each region': async (context) => {
      const sales = [sale(1, 'east', 2.25), sale(2, 'west', 40.01), sale(3, 'east', 2.25), sale(4, 'east', 7.13)];
      return sameData(
        await callPython(context, 'pipeline.summarize', sales),
        { east: { count: 3, total: 11.63 }, west: { count: 1, total: 40.01 } },
        { tolerance: 1e-6, extraKeys: true },
      );
    },
    'averages to at least one decimal': async (context) => {
      const sales = [sale(1, 'east', 10), sale(2, 'west', 4), sale(3, 'east', 20), sale(4, 'east', 5)];
      return sameData(
        await callPython(context, 'pipeline.summarize', sales),
        { east: { average: 35 / 3 }, west: { average: 4 } },
        { ...ONE_DECIMAL, extraKeys: true },
      );
    },
    'the command runs all three stages': async ({ exec }) =>
      sameJson(
        await exec('python3 pipeline.py exports/june.json'),
        { coast: { count: 3, total: 35, average: 35 / 3 }, inland: { count: 2, total: 61, average: 30.5 } },
        ONE_DECIMAL,
      ),
  },
  solutions: {
    right: {
      unrounded: mutant('pipeline.py', ['round(sum(amounts) / len(amounts), 2)', 'sum(amounts) / len(amounts)']),
    },
    wrong: {
      partial: mutant('pipeline.py', [' and order["quantity"] > 0', '']),
      'floors-average': mutant('pipeline.py', ['sum(amounts) / len(amounts)', 'sum(amounts) // len(amounts)']),
      'whole-average': mutant('pipeline.py', ['len(amounts), 2)', 'len(amounts))']),
      'untrimmed-regions': mutant('pipeline.py', ['.strip()', '']),
    },
  },
});
