import {
  allOf,
  type Comparison,
  defineTest,
  generated,
  jsonOf,
  pythonFunction,
  pythonScript,
  type Random,
  sameData,
  verdict,
} from 'evalfarm';
import { mutant } from '../../support.ts';
import { adapt, groupBy, someOf } from '../inputs.ts';

interface Order {
  id: number;
  region: string;
  status: string;
  quantity: number;
  unit_cents: number;
}

interface Sale {
  id: number;
  region: string;
  amount: number;
}

type Summary = Record<string, Record<'count' | 'total' | 'average', number>>;

const REGIONS = [
  'west',
  'WEST',
  ' West ',
  '\twest\n',
  'South East',
  'south  east',
  'south-east',
  'ÉVORA',
  'Gießen',
  ' ',
];
const STATUSES = [
  'paid',
  'shipped',
  'paid',
  'shipped',
  'cancelled',
  'unpaid',
  'refunded',
  'pending',
  'delivered',
  'Paid',
  'shipped ',
  'ship',
  '',
];
const FLOAT_ERROR = 1e-6;

function orders(random: Random): Order[] {
  const { int, pick } = random;
  return someOf(random, () => ({
    id: int(0, 12),
    region: pick(REGIONS),
    status: pick(STATUSES),
    quantity: pick([1, 2, 3, 7, 1200, 0, -1]),
    unit_cents: pick([100, 1999, 5, 1, 0, 333, 123_457, -250]),
  }));
}

function kept(all: Order[]): Order[] {
  return all.filter(({ status, quantity }) => ['paid', 'shipped'].includes(status) && quantity > 0);
}

function salesOf(all: Order[]): Sale[] {
  return all.map(({ id, region, quantity, unit_cents }) => ({
    id,
    region: region.trim().toLowerCase(),
    amount: (quantity * unit_cents) / 100,
  }));
}

function summaryOf(sales: Sale[]): Summary {
  return Object.fromEntries(
    groupBy(sales, ({ region }) => region).map(([region, own]) => {
      const total = own.reduce((sum, { amount }) => sum + amount, 0);
      return [region, { count: own.length, total, average: total / own.length }];
    }),
  );
}

function sameTotals(actual: unknown, expected: Summary): Comparison {
  // The average need only be there, since it has a check of its own.
  const averaged = Object.entries(expected).map(([region, figures]) => [
    region,
    { ...figures, average: Object(actual)[region]?.average },
  ]);
  return sameData(actual, Object.fromEntries(averaged), { tolerance: FLOAT_ERROR });
}

/** Admits 11.666… as 11.7, 11.67 and so on, and not as 12 or 11.66. */
function isRounded(actual: unknown, exact: number): boolean {
  if (typeof actual !== 'number') return false;
  const isNear = (other: number, slack: number): boolean => Math.abs(actual - other) <= slack + FLOAT_ERROR;
  return [1, 2, 3, 4, 5, 6].some(
    (places) => isNear(Number(actual.toFixed(places)), 0) && isNear(exact, 0.5 / 10 ** places),
  );
}

function sameAverages(actual: unknown, expected: Summary): Comparison {
  return allOf(
    ...Object.entries(expected).map(([region, { average }]) => {
      const found = Object(actual)[region]?.average;
      return verdict(
        isRounded(found, average),
        `"${region}": expected an average of ${average}, got ${JSON.stringify(found)}`,
      );
    }),
  );
}

const SUMMARIZE = {
  input: (random: Random): [Sale[]] => [salesOf(orders(random))],
  program: pythonFunction('pipeline.summarize'),
  oracle: ([sales]: [Sale[]]): Summary => summaryOf(sales),
};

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
    'keeps paid and shipped orders with a quantity': generated({
      input: (random): [Order[]] => [
        orders(random).map((order) => ({ ...order, ...(random.chance(0.2) && { note: 'gift' }) })),
      ],
      program: pythonFunction(`
        from pipeline import keep_sales
        lambda orders: {'isList': isinstance(kept := keep_sales(orders), list), 'kept': kept}`),
      oracle: ([all]) => ({ isList: true, kept: kept(all) }),
    }),
    'turns orders into sales in dollars': generated({
      input: (random): [Order[]] => [orders(random)],
      program: pythonFunction(`
        from pipeline import to_sales
        lambda orders: {
            'isList': isinstance(sales := to_sales(orders), list),
            'areFloats': all(isinstance(sale['amount'], float) for sale in sales),
            'sales': sales,
        }`),
      oracle: ([all]) => ({ isList: true, areFloats: true, sales: salesOf(all) }),
      compare: (actual, expected) => sameData(actual, expected, { tolerance: FLOAT_ERROR }),
    }),
    'counts and totals each region': generated({ ...SUMMARIZE, compare: sameTotals }),
    'averages to at least one decimal': generated({ ...SUMMARIZE, compare: sameAverages }),
    'the command runs all three stages': generated({
      input: (random) =>
        random.chance(0.7)
          ? [...orders(random), ...orders(random), ...orders(random)]
          : orders(random).slice(0, random.int(0, 1)),
      program: adapt(pythonScript('pipeline.py'), (all: Order[]) => ({
        args: ['exports/june.json'],
        files: { 'exports/june.json': JSON.stringify(all, null, 1) },
      })),
      oracle: (all) => summaryOf(salesOf(kept(all))),
      compare: (output, expected) =>
        allOf(sameTotals(jsonOf(output), expected), sameAverages(jsonOf(output), expected)),
      count: 20,
    }),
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
