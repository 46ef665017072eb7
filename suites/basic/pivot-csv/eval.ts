import { type CheckFunction, defineTest, evalPython, sameData, succeeded } from 'evalfarm';
import { lines, scratchPath } from '../../support.ts';

/** Compares cells, which are parted by | in `expected`, so that any valid quoting and line ending will do. */
function pivots(rows: string[], expected: string[]): CheckFunction {
  return async (context) => {
    const [input, output] = [`${scratchPath()}.csv`, `${scratchPath()}.csv`];
    await context.write(input, lines(...rows));
    const ran = succeeded(await context.exec(`python3 pivot.py ${input} ${output}`));
    if (!ran.score) return ran;
    const written = await evalPython(
      context,
      `import csv\n[row for row in csv.reader(open("${output}", newline="", encoding="utf-8-sig")) if row]`,
    );
    return sameData(
      written,
      expected.map((row) => row.split('|')),
    );
  };
}

const HEADER = 'month,product,units';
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
      [HEADER, '2023-05,fan,2', '2023-05,fan,11', '2023-06,fan,4', '2023-05,fan,1'],
      ['product|2023-05|2023-06', 'fan|14|4'],
    ),
    'puts 0 where nothing was sold': pivots(
      [HEADER, '2023-01,bell,3', '2023-04,horn,8'],
      ['product|2023-01|2023-04', 'bell|3|0', 'horn|0|8'],
    ),
    'sorts months and products': pivots(
      [HEADER, '2023-02,Vase,1', '2022-11,Vase,2', '2023-02,bowl,3', '2022-11,bowl,4'],
      ['product|2022-11|2023-02', 'bowl|4|3', 'Vase|2|1'],
    ),
    'finds the columns by name': pivots(
      ['units,store,product,month', '6,north,mat,2023-09'],
      ['product|2023-09', 'mat|6'],
    ),
    'keeps commas and quotes in names': pivots(
      [HEADER, '2023-03,"nuts, salted",5', '2023-03,"pan 12"" wide",7'],
      ['product|2023-03', 'nuts, salted|5', 'pan 12" wide|7'],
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
