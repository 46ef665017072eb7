import {
  allOf,
  type CommandOutput,
  type CommandRun,
  type Comparison,
  command,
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
/** With a `width`, the record is cut to that many fields, or filled up with `extra`. */
type Product = Record<Column, string> & { width?: number; extra?: string };

interface Upload extends Endings {
  header: readonly Column[];
  products: Product[];
  quotesAll: boolean;
}

const LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ';
/** What may stray into a field: mostly what a parser of numbers lets through, and look-alikes from outside ASCII. */
const STRAYS = [...' \n\t+-._,0eA', ...' \n\r\u00a0\ufeff–٣３²ÄＡ\u212a', ...'az/:@[`\\"\'$#%*T'];
const BAD_SKUS = ['', 'cup-1002', 'CU-10022', 'CUPS-102', '1002-CUP', '123-1002', 'CUP-ABCD', 'CUP-1002 CUP-1003'];
const NAMES = [
  'x',
  '',
  ' ',
  ' '.repeat(50),
  ' Cup ',
  '0',
  '-',
  'None',
  'null',
  'N/A',
  'nan',
  '""',
  '茶碗',
  'Cup '.repeat(300),
];
const ODD_PRICES = [
  ...['0.01', '0.1', '007', `1${'0'.repeat(400)}`, '', '0', '0.0', '0.00', '000', '00.00', '-0', '.5', '5.', '.'],
  ...['0.001', '1.500', '1.2.3', '1,50', '1,200.00', '1e2', '0x1F', '1_000', 'nan', 'inf', '$4', '4 kr'],
];
const ODD_DATES = [
  ...['', '2024-3-7', '2024-03- 7', '24-03-07', '20240307', '2024/03/07', '07-03-2024', '2024-W10-4', '2024-067'],
  ...['2024-03', '2024-03-07T10:00', '2024-03-07 00:00:00', '2024-03-07Z', '0000-00-00', '2024-03-07-01'],
];
const YEARS = [2023, 2024, 2000, 1900, 2100, 2400, 2200, 1582, 1500, 1, 4, 99, 100, 999, 4000, 9999];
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
  'a\rb',
  'a\\",b',
  'a\n# b\nABC-0001,Cup,free,soon\n',
  'a;b;c|d|e',
];
/** Records that might be taken for a blank line, a comment or the header, and one with values in the wrong columns. */
const ODD_RECORDS: Partial<Product>[] = [
  { sku: '', name: '', price: '', added: '' },
  { sku: ' ', name: ' ', price: ' ', added: ' ' },
  { sku: '# note', name: '#' },
  { sku: 'sku', name: 'name', price: 'price', added: 'added' },
  { price: '2023-05-01', added: '4.50' },
];

/** The text, or half of the time the text with one character added, replaced or left out. */
function nearly({ chance, int, pick }: Random, text: string): string {
  if (chance()) return text;
  const at = pick([0, text.length, int(0, text.length), int(0, text.length)]);
  return text.slice(0, at) + (chance(0.15) ? '' : pick(STRAYS)) + text.slice(at + int(0, 1));
}

function anySku(random: Random): string {
  const { chance, pick, text, int } = random;
  return chance(0.05)
    ? pick(BAD_SKUS)
    : nearly(random, `${text(LETTERS, { min: 3, max: 3 })}-${digits(int(0, 9999), 4)}`);
}

function anyPrice(random: Random): string {
  const { chance, pick, text } = random;
  const figures = (max: number): string => text('0000123456789', { min: 1, max });
  return chance(0.2)
    ? pick(ODD_PRICES)
    : nearly(random, figures(pick([1, 4, 40])) + (chance(0.7) ? `.${figures(3)}` : ''));
}

function anyDate(random: Random): string {
  const { chance, pick, int } = random;
  const year = digits(chance() ? pick(YEARS) : int(2, 9999), 4);
  const [month, day] = chance(0.25) ? [2, 29] : [int(0, 13), chance() ? int(29, 32) : int(0, 28)];
  const date = `${year}-${digits(month, 2)}-${digits(day, 2)}`;
  // Calendars differ on whether there was a year 0.
  return chance(0.1) ? pick(ODD_DATES) : chance() ? date : nearly(random, date).replace(/^0000/, '0001');
}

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
    [...header.map((column) => product[column]), ...Array(8).fill(product.extra ?? '')].slice(0, product.width ?? 4),
  );
  const field = (text: string): string =>
    quotesAll || /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  return runOnLines(
    'new uploads/List.txt',
    [header, ...records].map((fields) => fields.map(field).join(',') || '""'.repeat(fields.length)),
    { ...upload, endsLastLine: upload.endsLastLine || products.at(-1)?.width === 0 },
  );
}

function sameProblems(output: CommandOutput, expected: Problem[]): Comparison {
  const report = jsonOf(output);
  if (!Array.isArray(report)) return verdict(false, `expected an array, got ${JSON.stringify(report)}`);
  const wanted = new Set(expected.map((problem) => JSON.stringify(problem)));
  const spare = report
    .map(({ row, column }) => JSON.stringify([row, column === undefined ? 'no column' : column]))
    .find((entry) => !wanted.delete(entry));
  return allOf(
    verdict(spare === undefined, `it reports ${spare}, which is no problem or is there twice`),
    verdict(wanted.size === 0, `it does not report ${[...wanted][0]}`),
  );
}

/** The prompt leaves open whether a blank line is a short record (maybe only between records), a row with no problem, or no row. */
function sameProblemsByAnyReading(output: CommandOutput, expected: Problem[], upload: Upload): Comparison {
  const { products } = upload;
  const lastRow = products.findLastIndex(({ width }) => width !== 0) + 1;
  const readings = [
    expected.filter(([row]) => row <= lastRow),
    expected.filter(([row]) => products[row - 1]?.width !== 0),
    problemsOf({ ...upload, products: products.filter(({ width }) => width !== 0) }),
  ];
  return sameProblems(output, readings.find((reading) => sameProblems(output, reading).score === 1) ?? expected);
}

/** `draw` gives what sets each product apart from a good one. */
function finds(
  draw: (random: Random) => Partial<Product>[],
  { count = 8, isAnyLayout = false, compare = sameProblemsByAnyReading, program = pythonScript('validate.py') } = {},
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
    program: adapt(program, runOf),
    oracle: problemsOf,
    compare,
    count,
    timeoutMs: 30_000,
  });
}

const FAULTS: Partial<Product>[] = [
  { sku: 'cup' },
  { name: '' },
  { price: '0' },
  { added: '2023-02-30' },
  { added: '2023-05-01 ' },
  { width: 3 },
  { width: 5 },
  { sku: 'ABZ-0000' },
];
const SKUS = ['BAG-3001', 'BAG-3001', 'BAG-3002', 'BAG-1003', 'GAB-3001', 'bag-3001', 'BAG-3001 ', 'BAG-30011', ''];

const findsRepeats = finds(({ list, pick }) => {
  const others = [{}, { name: 'BAG-3002' }, { price: 'free' }, { name: '' }, { added: '' }];
  return list(() => ({ sku: pick(SKUS), ...pick(others) }), { max: 20 });
});

/** Its repeats are far apart, and so many that their report may be longer than `pythonScript` keeps. */
const findsInLongFile = finds(
  () =>
    Array.from({ length: 12_000 }, (_, index) => (index < 5 || index > 10_500 ? { sku: `BAG-300${index % 7}` } : {})),
  { count: 1, program: command('python3 validate.py') },
);

export default defineTest({
  tags: ['multi-step'],
  prompt: `Suppliers send us product lists like products.csv, and I want to check them before we import them. Write
validate.py, to be run as "python3 validate.py FILE". The file is standard CSV. Its header always has these four
columns, in any order:

- sku: three capital letters, a dash and four digits. It must not repeat: report each use after the first.
- name: must not be empty or only spaces.
- price: above 0, written as digits, optionally with a point and one or two decimals.
- added: a date that exists, written exactly as YYYY-MM-DD.

Letters and digits are those of ASCII.

Print a JSON array, in any order, with one {"row": 3, "column": "price"} for each bad field. Rows count records, not
lines, from 1 after the header. You may add other keys, such as a message. A record with too few or too many fields gets
a single entry, with null as its column, and is otherwise ignored.

Exit with 1 if there are problems. If there are none, print [] and exit with 0.`,
  checks: {
    'reports every bad sku, name and price': finds(
      (random) =>
        random.list(
          () =>
            random.chance(0.02)
              ? random.pick(ODD_RECORDS)
              : { sku: anySku(random), name: random.pick(NAMES), price: anyPrice(random) },
          { max: 200 },
        ),
      { count: 14 },
    ),
    'accepts only real dates in the right form': finds((random) =>
      random.list(() => ({ added: anyDate(random) }), { max: 700 }),
    ),
    'reports repeats of a sku after the first': async (context) =>
      allOf(await findsRepeats(context), await findsInLongFile(context)),
    'reports a wrong number of fields once': finds(
      ({ list, pick, chance }) =>
        list(
          () => ({
            sku: pick(SKUS),
            ...pick([{}, {}, {}, { price: 'free' }, { name: '' }, { added: '' }, pick(ODD_RECORDS)]),
            ...(chance() && { width: pick([3, 5, 1, 2, 6, 8, 0]), extra: pick(['', ' ', 'more']) }),
          }),
          { max: 40 },
        ),
      { count: 12 },
    ),
    'reads quoted fields and reordered columns': finds(
      ({ list, pick, chance }) =>
        list(
          () => ({
            name: pick(QUOTED_NAMES),
            ...(chance(0.3) && { sku: pick(SKUS) }),
            ...pick([{}, {}, {}, { price: '1,200' }, pick(ODD_RECORDS), ...FAULTS]),
          }),
          { max: 40 },
        ),
      { count: 20, isAnyLayout: true },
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
        compare: (output, problems) =>
          allOf(
            sameProblems(output, problems),
            sameData({ exitCode: output.exitCode }, { exitCode: Math.min(problems.length, 1) }),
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
      'refuses-early-years': mutant('validate.py', ['r"[0-9]{4}-', 'r"[1-9][0-9]{3}-']),
      'takes-any-digits': mutant('validate.py', ['r"[0-9]+(', String.raw`r"\d+(`]),
      'allows-repeats': mutant('validate.py', [' and text not in seen', '']),
      'allows-zero': mutant('validate.py', [' and float(text) > 0', '']),
      'allows-extra-fields': mutant('validate.py', ['len(fields) != len(header)', 'len(fields) < len(header)']),
      'always-exits-0': mutant('validate.py', ['1 if problems else 0', '0']),
    },
  },
});
