import {
  allOf,
  type Comparison,
  defineTest,
  jsonOf,
  pythonScript,
  type Random,
  sameData,
  succeeded,
  verdict,
} from 'evalfarm';
import { mutant } from '../../support.ts';
import { adapt, generatedWith, groupBy, pythonCalling, SPACES, someOf } from '../inputs.ts';

interface Order {
  id: number | string;
  region: string;
  status: string | null;
  quantity: number;
  unit_cents: number;
}

interface Sale {
  id: number | string;
  region: string;
  amount: number;
}

type Summary = Record<string, Record<'count' | 'total' | 'average', number>>;

const REGIONS = [
  ...['west', 'WEST', 'West', 'West 2', 'South East', 'south  east', 'south\teast', 'south-east', 'southeast'],
  ...['ÉVORA', 'E\u0301vora', 'Evora', 'Gießen', 'ΒΟΡΡΑΣ', 'Ｗest', '"St. John\'s."', '_west, 🌍-', 'Far '.repeat(20)],
  ...['', '007', 'None', 'total', '__proto__'],
];
/** The names are ones that a stage might mistake for its own. */
const OTHER_FIELDS = [{}, {}, { note: ' Gift ', tags: [null] }, { amount: 5, total: 5, discount: 10 }];
const STATUSES = ['paid', 'shipped'];
const OTHER_STATUSES = [
  ...['cancelled', 'unpaid', 'refunded', 'pending', 'delivered', 'completed', 'Paid', 'SHIPPED', 'shipped ', 'paid\n'],
  ...['ship', 'paid late', 'not shipped', 'paid,shipped', '', null],
];
const FLOAT_ERROR = 1e-6;

function orders(random: Random): Order[] {
  const { int, pick, chance, text, shuffle } = random;
  const regions = shuffle(REGIONS).slice(0, int(1, 6));
  const padding = (): string => text(SPACES, { max: 2 });
  return someOf(random, () => {
    const quantity = pick([1, 2, 3, 7, 1200, 0, -1, 0.5, 2.25, 2.3, 0.001, -0.5]);
    const cents = pick([100, 1999, 5, 1, 0, 333, 123_457, -250, 987_654_321]);
    // A price in bulk may have a fraction of a cent.
    const price = quantity === 1200 ? cents / 8 : cents;
    return {
      id: chance(0.8) ? int(-1, 12) : pick(['007', ' A-1', 2 ** 52]),
      region: padding() + pick(regions) + padding(),
      status: pick(chance(0.6) ? STATUSES : OTHER_STATUSES),
      quantity,
      // Each amount is a whole number of cents, so rounding to cents does no harm.
      unit_cents: Number.isInteger(quantity) ? price : 1000 * (cents % 10_000),
      ...pick(OTHER_FIELDS),
    };
  });
}

/** Over a thousand in one region, and hundreds of regions. */
const MANY_ORDERS = Array.from({ length: 1500 }, (_, id) => ({
  id,
  region: id % 5 ? 'West' : `Zone ${id}`,
  status: 'paid',
  quantity: 1 + (id % 3),
  unit_cents: id,
}));

function kept(all: Order[]): Order[] {
  return all.filter(({ status, quantity }) => STATUSES.includes(`${status}`) && quantity > 0);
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
  const isNear = (other: number, slack: number): boolean =>
    Math.abs(actual - other) <= slack + FLOAT_ERROR + 1e-12 * Math.abs(exact);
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
  program: pythonCalling(`
    from pipeline import summarize
    lambda sales: call(summarize, sales, kind=dict)`),
  oracle: ([sales]: [Sale[]]): Summary => summaryOf(sales),
  count: 120,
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
    'keeps paid and shipped orders with a quantity': generatedWith([[MANY_ORDERS]], {
      input: (random): [Order[]] => {
        const all = orders(random);
        return [[...all, ...all.slice(0, random.int(0, 1))]];
      },
      program: pythonCalling(`
        from pipeline import keep_sales
        lambda orders: {'kept': call(keep_sales, orders), 'inputIsUnchanged': reused == orders}`),
      oracle: ([all]) => ({ kept: kept(all), inputIsUnchanged: true }),
      count: 120,
    }),
    'turns orders into sales in dollars': generatedWith([[MANY_ORDERS]], {
      input: (random): [Order[]] => [orders(random)],
      program: pythonCalling(`
        from pipeline import to_sales
        lambda orders: {
            'sales': (sales := call(to_sales, orders)),
            'areFloats': all(isinstance(sale['amount'], float) for sale in sales),
        }`),
      oracle: ([all]) => ({ sales: salesOf(all), areFloats: true }),
      compare: (actual, expected) => sameData(actual, expected, { tolerance: FLOAT_ERROR }),
      count: 120,
    }),
    'counts and totals each region': generatedWith([[salesOf(MANY_ORDERS)]], { ...SUMMARIZE, compare: sameTotals }),
    'averages to at least one decimal': generatedWith([[salesOf(MANY_ORDERS)]], {
      ...SUMMARIZE,
      compare: sameAverages,
    }),
    'the command runs all three stages': generatedWith(
      [[], MANY_ORDERS, MANY_ORDERS.slice(0, 1).map((order) => ({ ...order, quantity: 0 }))],
      {
        input: (random): Order[] => random.list(() => orders(random), { max: 12 }).flat(),
        program: adapt(pythonScript('pipeline.py'), (all: Order[]) => ({
          args: ['exports/June 2025'],
          files: { 'exports/June 2025': JSON.stringify(all, null, all.length % 2) },
        })),
        oracle: (all) => summaryOf(salesOf(kept(all))),
        compare: (output, expected) =>
          allOf(sameTotals(jsonOf(output), expected), sameAverages(jsonOf(output), expected), succeeded(output)),
        count: 10,
      },
    ),
  },
  equivalentMutants: [
    {
      file: 'pipeline.py',
      from: '"total": round(sum(amounts), 2),',
      to: '"total": round(sum(amounts), 3),',
      reason: 'A sum of whole cents has two decimals.',
    },
    {
      file: 'pipeline.py',
      from: '"average": round(sum(amounts) / len(amounts), 2),',
      to: '"average": round(sum(amounts) / len(amounts), 3),',
      reason: 'The prompt allows any rounding that keeps a decimal.',
    },
  ],
  solutions: {
    right: {
      unrounded: mutant('pipeline.py', ['round(sum(amounts) / len(amounts), 2)', 'sum(amounts) / len(amounts)']),
    },
    wrong: {
      partial: mutant('pipeline.py', [' and order["quantity"] > 0', '']),
      'floors-average': mutant('pipeline.py', ['sum(amounts) / len(amounts)', 'sum(amounts) // len(amounts)']),
      'whole-average': mutant('pipeline.py', ['len(amounts), 2)', 'len(amounts))']),
      'trims-only-common-spaces': mutant('pipeline.py', ['.strip()', String.raw`.strip(" \t\r\n")`]),
      'untrimmed-regions': mutant('pipeline.py', ['.strip()', '']),
    },
  },
});
