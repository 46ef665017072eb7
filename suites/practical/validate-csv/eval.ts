import { allOf, type CheckContext, type Comparison, defineTest, jsonOf, sameData, sameJson, verdict } from 'evalfarm';
import { mutant } from '../../support.ts';

type Problem = [row: number, column: string | null];

async function finds({ exec }: CheckContext, file: string, ...expected: Problem[]): Promise<Comparison> {
  const report = jsonOf(await exec(`python3 validate.py uploads/${file}`));
  if (!Array.isArray(report)) return verdict(false, `expected an array, got ${JSON.stringify(report)}`);
  const sorted = (problems: unknown[][]): string[] => problems.map(([row, column]) => `${row} ${column}`).sort();
  return sameData(sorted(report.map(({ row, column }) => [row, column])), sorted(expected));
}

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
    'reports every bad sku, name and price': (context) =>
      finds(
        context,
        'fields.csv',
        ...[2, 3, 11].map((row): Problem => [row, 'sku']),
        ...[4, 11].map((row): Problem => [row, 'name']),
        ...[5, 6, 7, 8, 9, 11].map((row): Problem => [row, 'price']),
      ),
    'accepts only real dates in the right form': (context) =>
      finds(context, 'dates.csv', ...[2, 3, 4, 5, 7].map((row): Problem => [row, 'added'])),
    'reports repeats of a sku after the first': (context) => finds(context, 'repeats.csv', [3, 'sku'], [5, 'sku']),
    'reports a wrong number of fields once': (context) => finds(context, 'ragged.csv', [2, null], [3, null]),
    'reads quoted fields and reordered columns': (context) => finds(context, 'quoted.csv', [4, 'price']),
    'exits with 1 only when there are problems': async ({ exec }) => {
      const clean = await exec('python3 validate.py uploads/clean.csv');
      const faulty = await exec('python3 validate.py uploads/fields.csv');
      return allOf(
        sameJson(clean, []),
        sameData({ clean: clean.exitCode, faulty: faulty.exitCode }, { clean: 0, faulty: 1 }),
      );
    },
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
