import {
  allOf,
  type CheckFunction,
  type Comparison,
  defineTest,
  generated,
  pythonScript,
  type Random,
  sameData,
  succeeded,
  verdict,
} from 'evalfarm';

const NEEDED = ['month', 'product', 'units'];
const lower = (text: string): string => text.toLowerCase();

/** The cells, so that any valid quoting and line ending will do. */
function parseCsv(text: string): string[][] {
  const rows: string[][] = [[]];
  for (const [, quoted, plain = '', end] of text
    .replace(/^\uFEFF/, '')
    .matchAll(/(?:"((?:[^"]|"")*)"|([^,\r\n]*))(,|\r*\n|$)/g)) {
    rows.at(-1)?.push(quoted?.replaceAll('""', '"') ?? plain);
    if (end !== ',') rows.push([]);
  }
  return rows.filter((row) => row.join() !== '');
}

/** `nameOf` tells which spellings are one product. */
function table(text: string, nameOf = (spelling: string): string => spelling): string[][] {
  const [header = [], ...rows] = parseCsv(text);
  const totals = new Map<string, Record<string, bigint>>();
  for (const row of rows) {
    const [month = '', product = '', units = ''] = NEEDED.map((name) => row[header.indexOf(name)]);
    const sold = totals.get(nameOf(product)) ?? {};
    totals.set(nameOf(product), { ...sold, [month]: (sold[month] ?? 0n) + BigInt(units) });
  }
  const months = [...new Set([...totals.values()].flatMap(Object.keys))].sort();
  return [
    ['product', ...months],
    ...[...totals]
      .sort(([a], [b]) => (lower(a) < lower(b) ? -1 : 1))
      .map(([name, sold]) => [name, ...months.map((month) => `${sold[month] ?? 0}`)]),
  ];
}

/** Names that differ only in case may have a row each, in either order, or share one. */
function sameTable(actual: string[][], text: string, anyOrder = false): Comparison {
  const [apart, merged] = [table(text), table(text, lower)];
  const sorted = (rows: string[][]): string[][] => [...rows.slice(0, 1), ...rows.slice(1).sort()];
  const lowered = (rows: string[][]): string[][] => rows.map((row) => row.map(lower));
  const names = (rows: string[][]): string[] => rows.map(([name = '']) => lower(name));
  if (merged.length < apart.length && actual.length === merged.length) return sameData(lowered(actual), merged);
  return allOf(
    sameData(sorted(actual), sorted(apart)),
    anyOrder ? { score: 1 } : sameData(names(actual), names(apart)),
  );
}

interface Export {
  products: string[];
  months: string[];
  rows: { min: number; max: number };
  units?: (number | string)[];
  otherColumns?: string[];
  /** For names whose alphabetical order the prompt does not settle. */
  anyOrder?: boolean;
}

function csv(
  { pick, list, shuffle, chance }: Random,
  { products, months, rows, units = [1, 2, 15], otherColumns }: Export,
): string {
  const header = otherColumns ? shuffle([...NEEDED, ...otherColumns.filter(() => chance())]) : NEEDED;
  const values: Record<string, (string | number)[]> = { month: months, product: products, units };
  const sales = list(
    () => header.map((name) => `${pick(values[name] ?? ['7', '', 'north', '#', 'total', 'a, "b"\nc'])}`),
    rows,
  );
  const [quotesAll, ending] = [chance(0.2), pick(['\n', '\r\n'])];
  const quoted = (cell: string): string =>
    quotesAll || /[",\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell;
  return [header, ...sales].map((row) => row.map(quoted).join()).join(ending) + (chance(0.3) ? '' : ending);
}

/** The second of the exports, if there is one, is used for a few of the inputs. */
function pivots(usual: Export, count = 12, rare = usual): CheckFunction {
  return generated({
    input: (random) => {
      const [source = '', target = ''] = random.pick([
        ['unseen.csv', 'table.csv'],
        ['exports/May sales.txt', '/tmp/by month'],
      ]);
      const older = random.chance() ? 'an older, longer table\n'.repeat(20) : null;
      const files = { [source]: csv(random, random.chance(0.2) ? rare : usual), [target]: older };
      return { args: [source, target], files, read: [source, target] };
    },
    program: pythonScript('pivot.py'),
    oracle: ({ args: [source = ''], files }) => files[source] ?? '',
    compare: (actual, text, { args: [source = '', target = ''] }) =>
      allOf(
        succeeded(actual),
        verdict(actual.files[target] !== null, 'no output file'),
        sameTable(parseCsv(actual.files[target] ?? ''), text, usual.anyOrder),
        verdict(actual.files[source] === text, 'the export has changed'),
      ),
    count,
  });
}

const MONTHS = ['2023-05', '2023-06', '2022-12', '2023-10', '2024-01', '2024-05', '1999-09', '1923-05', '2100-11'];
const FEW = { products: ['fan', 'bell', 'horn'], months: MONTHS.slice(0, 2), rows: { min: 2, max: 8 } };
const LARGE = {
  products: Array.from({ length: 300 }, (_, at) => `part ${100 + at}`),
  months: Array.from({ length: 40 }, (_, at) => new Date(Date.UTC(2020, at)).toISOString().slice(0, 7)),
  rows: { min: 1100, max: 1200 },
};
const file = 'pivot.py';

export default defineTest({
  tags: ['python'],
  prompt: `Write pivot.py, so that \`python3 pivot.py sales.csv out.csv\` turns a sales export into a table by month.
Use only the standard library.

An export is a CSV file with the columns month (YYYY-MM), product (free text) and units (a whole number). The columns
can come in any order, and there may be others, which don't matter.

The output is a CSV file too. Its header is \`product\` and then each month that occurs in the export, earliest first.
It has one row for each product, in alphabetical order whatever the case, with the total units for each month, or 0 if
there were no sales. expected.csv is the result for sales.csv.`,
  checks: {
    'adds up the sales of a month': pivots(
      {
        ...FEW,
        rows: { min: 8, max: 40 },
        units: [1, 2, 0, 11, -11, -3, '010', 1000, 1_234_567, 3e9, '9007199254740993'],
      },
      12,
      LARGE,
    ),
    // A product or a month is in the table even if its total is 0. An export may have no sales at all.
    'puts 0 where nothing was sold': pivots(
      { ...FEW, months: MONTHS, rows: { min: 0, max: 4 }, units: [3, 0, -3] },
      24,
    ),
    'sorts months and products': pivots(
      {
        products: [
          ...[
            'Vase',
            'bowl',
            'Bowls',
            'ZIP',
            'apron',
            'Axe',
            'aXle',
            'ayre',
            'bOx',
            'BOWTIE',
            'vat',
            'zebra',
            'product',
          ],
          ...['vase', 'VASE', 'axe', 'the apple', 'The Pear', 'tin', 'арбуз', 'Банан', 'вишня', 'Груша'],
          // A name sorts by its text, whatever quotes or cells stand around it in the table.
          ...['tin opener', 'zebra 2', 'nuts, salted', 'hose 12" long'],
          ...['Pan', 'lid', 'Wok'].map((name) => `stainless steel kitchen set with a spare ${name}`),
        ],
        months: MONTHS,
        rows: { min: 10, max: 80 },
      },
      8,
    ),
    'finds the columns by name': pivots(
      {
        ...FEW,
        products: ['fan', '#1', 'month'],
        anyOrder: true,
        otherColumns: [
          'store',
          'store',
          '',
          'product_id',
          'units returned',
          'month_name',
          'Units',
          'total',
          'a;b;c\td',
          'note,\nlong',
        ],
      },
      16,
    ),
    'keeps commas and quotes in names': pivots(
      {
        ...FEW,
        products: [
          ...['nuts, salted', 'nuts,salted', 'pan 12" wide', '"best"', 'best', '""', ',', "a;b|c\t'd'", 'a\\', 'a\\"b'],
          ...['two\nlines', 'two lines', 'far\n\napart', 'dos\r\nlines', 'page\fbreak\u2028here', 'a  b', 'a b', 'a-b'],
          ...[
            'crème 茶🌱',
            'creme 茶🌱',
            'cafe\u0301 ½',
            '=1+1',
            '-5',
            '@home',
            '#1',
            '%s {0} &amp;',
            'long '.repeat(60).trim(),
          ],
          ...['product', 'units', 'Total', '2023-05', '0', '007', '7', '7.0', 'NA', 'None', 'null'],
        ],
        rows: { min: 10, max: 90 },
        anyOrder: true,
      },
      8,
    ),
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'import shutil, sys; shutil.copy("expected.csv", sys.argv[2])' > pivot.py`,
      'last-sale-wins': { edits: [{ file, from: '+= int', to: '= int' }] },
      'capitals-first': { edits: [{ file, from: ', key=str.casefold', to: '' }] },
      'loses-a-case-twin': {
        edits: [{ file, from: 'sorted(units,', to: 'sorted({name.lower(): name for name in units}.values(),' }],
      },
      'no-quoting': {
        edits: [
          { file, from: 'csv.writer(file).writerows(table)', to: 'for row in table: print(*row, sep=",", file=file)' },
        ],
      },
    },
  },
});
