import {
  allOf,
  type CommandOutput,
  type CommandRun,
  type Comparison,
  defineTest,
  type GeneratedCheck,
  generated,
  jsonOf,
  pythonScript,
  type Random,
  sameData,
  verdict,
} from 'evalfarm';
import { mutant } from '../../support.ts';
import { adapt, digits, type Endings, endings, runOnLines } from '../inputs.ts';

const COLUMNS = ['sku', 'name', 'price', 'added'] as const;
type Column = (typeof COLUMNS)[number];
type Problem = [row: number, column: Column | null];
/** With a `width`, the record is cut to that many fields, or filled up with empty ones. */
type Product = Record<Column, string> & { width?: number };

interface Upload extends Endings {
  header: readonly Column[];
  products: Product[];
  quotesAll: boolean;
}

const BAD_SKUS = [
  '',
  'Cup-1002',
  'cup-1002',
  'CU-1002',
  'CUPS-1002',
  'CUP-100',
  'CUP-10033',
  'CUP1002',
  'CUP_1002',
  'C1P-1002',
  'C_P-1002',
  'CUP-10A2',
  'CUP--100',
  ' CUP-1002',
  'CUP-1002 ',
  'CUP-1002\n',
];
const NAMES = ['', ' ', '     ', 'x', ' Cup ', '0', '-', 'None', 'null', '茶碗', 'Cup '.repeat(80)];
const PRICES = [
  '0.01',
  '0.1',
  '1',
  '10',
  '007',
  '4.5',
  '12.00',
  '98765432101.99',
  '',
  '0',
  '0.0',
  '0.00',
  '000',
  '-3',
  '+3',
  '.5',
  '5.',
  '1.999',
  '1.500',
  '1.2.3',
  '1x5',
  '1,50',
  '1e2',
  '1_000',
  'nan',
  'inf',
  '$4',
  ' 4',
  '4 ',
  '4\n',
];
const ODD_DATES = [
  '',
  '2024-3-7',
  '2024-03-7',
  '2024-3-07',
  '2024-03- 7',
  '24-03-07',
  '12024-03-07',
  '20240307',
  '2024/03/07',
  '07-03-2024',
  '2024-W10-4',
  '2024-03-07T10:00',
  ' 2024-03-07',
  '2024-03-07 ',
  '2024-03-07\n',
];
const YEARS = [2023, 2024, 2000, 1900, 2100, 1582, 9999];
const QUOTED_NAMES = [
  'Shelf, oak',
  'Board 12" wide',
  '"',
  ',',
  'Stool\nwith\n\nlegs',
  'a\r\nb,c',
  'C:\\',
  "Jo's; 'big'",
  '# 1',
  'Caf\u00e9\u2028set',
  'a\tb\fc',
];

function isDate(text: string): boolean {
  return /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.slice(0, 10) === text;
}

function problemsOf({ products }: Upload): Problem[] {
  const seen = new Set<string>();
  return products.flatMap(({ sku, name, price, added, width }, index): Problem[] => {
    if (width !== undefined) return [[index + 1, null]];
    const isGood = {
      sku: /^[A-Z]{3}-\d{4}$/.test(sku) && !seen.has(sku),
      name: name.trim() !== '',
      price: /^\d+(\.\d\d?)?$/.test(price) && Number(price) > 0,
      added: isDate(added),
    };
    seen.add(sku);
    return COLUMNS.filter((column) => !isGood[column]).map((column) => [index + 1, column]);
  });
}

function runOf(upload: Upload): CommandRun {
  const { header, products, quotesAll } = upload;
  const records = products.map((product) =>
    [...header.map((column) => product[column]), '', ''].slice(0, product.width ?? 4),
  );
  const field = (text: string): string =>
    quotesAll || /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  return runOnLines(
    'uploads/list.csv',
    [header, ...records].map((fields) => fields.map(field).join(',')),
    upload,
  );
}

function sameProblems(output: CommandOutput, expected: Problem[]): Comparison {
  const report = jsonOf(output);
  if (!Array.isArray(report)) return verdict(false, `expected an array, got ${JSON.stringify(report)}`);
  const sorted = (problems: unknown[][]): string[] =>
    problems.map(([row, column]) => `${JSON.stringify(row)} ${column}`).sort();
  return sameData(sorted(report.map(({ row, column }) => [row, column])), sorted(expected));
}

/** `draw` gives what sets each product apart from a good one. */
function finds(
  draw: (random: Random) => Partial<Product>[],
  { count = 8, isAnyLayout = false, compare = sameProblems } = {},
): GeneratedCheck {
  return generated({
    input: (random): Upload => ({
      products: draw(random).map((changes, index) => ({
        sku: `${['ABZ', 'ZMA', 'QIO'][index % 3]}-${digits((index * 37) % 10_000, 4)}`,
        name: 'Cup',
        price: '4.50',
        added: '2023-05-01',
        ...changes,
      })),
      header: isAnyLayout ? random.shuffle(COLUMNS) : COLUMNS,
      quotesAll: isAnyLayout && random.chance(0.3),
      ...endings(random),
    }),
    program: adapt(pythonScript('validate.py'), runOf),
    oracle: problemsOf,
    compare,
    count,
  });
}

const FAULTS: Partial<Product>[] = [
  { sku: 'cup' },
  { name: '' },
  { price: '0' },
  { added: '2023-02-30' },
  { width: 3 },
  { width: 5 },
  { sku: 'ABZ-0000' },
];
const SKUS = ['BAG-3001', 'BAG-3002', 'BOX-3001', 'bag-3001', 'BAG-3001 '];

export default defineTest({
  tags: ['multi-step'],
  prompt: `Suppliers send us product lists like products.csv, and I want to check them before we import them. Write
validate.py, to be run as "python3 validate.py FILE". The file is standard CSV. Its header always has these four
columns, in any order:

- sku: three capital letters, a dash and four digits. It must not repeat: report each use after the first.
- name: must not be empty or only spaces.
- price: above 0, written as digits, optionally with a point and one or two decimals.
- added: a date that exists, written exactly as YYYY-MM-DD.

Print a JSON array, in any order, with one {"row": 3, "column": "price"} for each bad field. Rows count records, not
lines, from 1 after the header. You may add other keys, such as a message. A record with too few or too many fields gets
a single entry, with null as its column, and is otherwise ignored.

Exit with 1 if there are problems. If there are none, print [] and exit with 0.`,
  checks: {
    'reports every bad sku, name and price': finds(({ list, chance, pick }) =>
      list(
        () => ({
          ...(chance() && { sku: pick(BAD_SKUS) }),
          name: pick(NAMES),
          price: pick(PRICES),
          ...(chance(0.1) && { added: 'soon' }),
        }),
        { max: 120 },
      ),
    ),
    'accepts only real dates in the right form': finds(({ list, chance, pick, int }) =>
      list(
        () => {
          const [month, day] = [chance(0.3) ? 2 : int(0, 13), pick([1, 0, 10, 28, 29, 29, 30, 31, 31, 32])];
          return { added: chance(0.2) ? pick(ODD_DATES) : `${pick(YEARS)}-${digits(month, 2)}-${digits(day, 2)}` };
        },
        { max: 300 },
      ),
    ),
    'reports repeats of a sku after the first': finds(
      ({ list, pick, chance }) => {
        const some = (): Partial<Product>[] =>
          list(() => ({ sku: pick(SKUS), ...pick([{}, {}, { price: 'free' }, { name: '' }, { added: '' }]) }));
        return [...some(), ...Array(chance(0.25) ? 1200 : 0).fill({}), ...some()];
      },
      { count: 12 },
    ),
    'reports a wrong number of fields once': finds(
      ({ list, pick, chance }) =>
        list(
          () => ({ sku: pick(SKUS), price: pick(['3', 'free']), ...(chance() && { width: pick([3, 5, 1, 2, 6]) }) }),
          { max: 14 },
        ),
      { count: 14 },
    ),
    'reads quoted fields and reordered columns': finds(
      ({ list, pick }) =>
        list(() => ({ name: pick(QUOTED_NAMES), ...pick([{}, {}, { price: '1,200' }, ...FAULTS]) }), { max: 24 }),
      { count: 14, isAnyLayout: true },
    ),
    // Inputs that are equal run once, so this is each kind of file with each kind of line ending.
    'exits with 1 only when there are problems': finds(
      ({ pick }) =>
        pick([
          [],
          [{}],
          [{}, {}],
          ...FAULTS.map((fault) => [{}, fault]),
          [{ name: '' }, {}],
          Array(256).fill({ name: '' }),
        ]),
      {
        count: 40,
        compare: (output, { length }) =>
          allOf(
            length > 0 ? verdict(Array.isArray(jsonOf(output)), 'expected an array') : sameProblems(output, []),
            sameData({ exitCode: output.exitCode }, { exitCode: Math.min(length, 1) }),
          ),
      },
    ),
  },
  solutions: {
    wrong: {
      partial: mutant(
        'validate.py',
        ['csv.reader(file)', '(line.split(",") for line in file.read().splitlines())'],
        ['date.fromisoformat(text)', 'pass'],
      ),
      'allows-repeats': mutant('validate.py', [' and text not in seen', '']),
      'allows-zero': mutant('validate.py', [' and float(text) > 0', '']),
      'allows-extra-fields': mutant('validate.py', ['len(fields) != len(header)', 'len(fields) < len(header)']),
      'always-exits-0': mutant('validate.py', ['1 if problems else 0', '0']),
    },
  },
});
