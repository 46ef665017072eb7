import {
  allOf,
  type CheckFunction,
  defineTest,
  generated,
  pythonScript,
  type Random,
  sameData,
  succeeded,
  verdict,
} from 'evalfarm';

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

function table(text: string): string[][] {
  const [header = [], ...rows] = parseCsv(text);
  const cell = (row: string[], name: string): string => row[header.indexOf(name)] ?? '';
  const distinct = (name: string): string[] =>
    [...new Set(rows.map((row) => cell(row, name)))].sort((a, b) => (a.toLowerCase() < b.toLowerCase() ? -1 : 1));
  const total = (product: string, month: string): number =>
    rows
      .filter((row) => cell(row, 'product') === product && cell(row, 'month') === month)
      .reduce((sum, row) => sum + Number(cell(row, 'units')), 0);
  const months = distinct('month');
  return [
    ['product', ...months],
    ...distinct('product').map((name) => [name, ...months.map((month) => `${total(name, month)}`)]),
  ];
}

interface Export {
  products: string[];
  months: string[];
  rows: { min: number; max: number };
  units?: number[];
  otherColumns?: string[];
  /** For names whose alphabetical order the prompt does not settle. */
  anyOrder?: boolean;
}

function csv(
  { pick, list, shuffle, chance }: Random,
  { products, months, rows, units = [1, 2, 15], otherColumns }: Export,
): string {
  const needed = ['month', 'product', 'units'];
  const header = otherColumns ? shuffle([...needed, ...otherColumns.filter(() => chance())]) : needed;
  const values: Record<string, (string | number)[]> = { month: months, product: products, units };
  const sales = list(() => header.map((name) => `${pick(values[name] ?? ['7', '', 'north', 'a, "b"\nc'])}`), rows);
  const [quotesAll, ending] = [chance(0.2), pick(['\n', '\r\n'])];
  const quoted = (cell: string): string =>
    quotesAll || /[",\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell;
  return [header, ...sales].map((row) => row.map(quoted).join()).join(ending) + (chance(0.3) ? '' : ending);
}

function pivots(shape: Export, count = 12): CheckFunction {
  const ordered = (rows: string[][]): string[][] =>
    shape.anyOrder ? [...rows.slice(0, 1), ...rows.slice(1).sort()] : rows;
  return generated({
    input: (random) => ({
      args: ['unseen.csv', 'table.csv'],
      files: { 'unseen.csv': csv(random, shape), 'table.csv': random.chance() ? 'an older table\n' : null },
      read: ['table.csv'],
    }),
    program: pythonScript('pivot.py'),
    oracle: ({ files }) => table(files['unseen.csv']),
    compare: (actual, expected) =>
      allOf(
        succeeded(actual),
        verdict(actual.files['table.csv'] !== null, 'no output file'),
        sameData(ordered(parseCsv(actual.files['table.csv'] ?? '')), ordered(expected)),
      ),
    count,
  });
}

const MONTHS = ['2023-05', '2023-06', '2022-12', '2023-10', '2024-01', '2024-05', '1999-09'];
const FEW = { products: ['fan', 'bell', 'horn'], months: MONTHS.slice(0, 2), rows: { min: 2, max: 8 } };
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
    'adds up the sales of a month': pivots({
      ...FEW,
      rows: { min: 8, max: 40 },
      units: [1, 2, 0, 11, -3, 1000, 1_234_567, 3e9],
    }),
    // A product or a month is in the table even if its total is 0. An export may have no sales at all.
    'puts 0 where nothing was sold': pivots({ ...FEW, months: MONTHS, rows: { min: 0, max: 4 }, units: [3, 0] }, 24),
    'sorts months and products': pivots(
      {
        products: ['Vase', 'bowl', 'Bowls', 'ZIP', 'apron', 'Axe', 'aXle', 'ayre', 'bOx', 'BOWTIE', 'vat', 'zebra'],
        months: MONTHS,
        rows: { min: 6, max: 30 },
      },
      8,
    ),
    'finds the columns by name': pivots({
      ...FEW,
      otherColumns: ['store', 'product_id', 'units returned', 'month_name', 'note, long'],
    }),
    'keeps commas and quotes in names': pivots(
      {
        ...FEW,
        products: [
          'nuts, salted',
          'pan 12" wide',
          '"best"',
          'two\nlines',
          'crème 茶',
          "a;b|c\t'd'",
          'a\\',
          'a  b',
          'a b',
          'product',
          '#1',
          '007',
          '7',
          'NA',
        ],
        rows: { min: 6, max: 30 },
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
      'no-quoting': {
        edits: [
          { file, from: 'csv.writer(file).writerows(table)', to: 'for row in table: print(*row, sep=",", file=file)' },
        ],
      },
    },
  },
});
