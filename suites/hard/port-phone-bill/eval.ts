import { allOf, type Check, defineTest, jsonOf, sameData, shellQuote, verdict } from 'evalfarm';
import { mutant } from '../../support.ts';
import { ALL_CASES, CALLS, type Case, COMMAND, FILES, PRICES, REPORT } from './cases.ts';

const RUNNER = 'python3 -I grading_runner.py';

/** The test's `run` has printed what the old program does in every case. */
function likeTheOld(results: Record<string, Case[]>): Check {
  const cases = Object.values(results).flat();
  return {
    group: async ({ exec, stdout }) => {
      const expected = jsonOf(stdout) as unknown[];
      const actual = jsonOf(await exec(`${RUNNER} port`, { stdin: JSON.stringify(cases) })) as unknown[];
      const compare = (one: Case): ReturnType<typeof verdict> => {
        const { score, reason } = sameData(actual[cases.indexOf(one)], expected[ALL_CASES.indexOf(one)]);
        return verdict(score === 1, `bill.py ${one.args.map(shellQuote).join(' ')}: ${reason}`);
      };
      return Object.fromEntries(Object.entries(results).map(([name, some]) => [name, allOf(...some.map(compare))]));
    },
  };
}

export default defineTest({
  tags: ['python', 'port'],
  prompt: `Our phone bills come from legacy/bill.sh: try "sh legacy/bill.sh sample". They are moving to a machine that has Python and
nothing else. Write bill.py, so that "python3 bill.py ARGUMENTS" does what "sh legacy/bill.sh ARGUMENTS" does here: the same bytes on
stdout, the same exit status, and the same files left in the folder. What goes to stderr does not matter.

Accounts will run both on twenty years of folders and compare the results, so keep every oddity, even where it looks like a bug.
Those files were edited by hand, on all kinds of machines, and are far messier than the sample. You may assume only that they have
no NUL bytes, and that no number in them is hexadecimal, infinite or NaN, or leads to one above two billion.

The port may have several modules, but only the standard library. It cannot start other programs or use ctypes, and legacy/ will be gone.`,
  fixtures: ['legacy/bill.sh', 'legacy/clean.awk', 'legacy/price.awk', 'legacy/report.awk'],
  hidden: { 'grading_cases.json': JSON.stringify(ALL_CASES) },
  run: `${RUNNER} old < grading_cases.json && rm -r legacy grading_cases.json`,
  limits: { timeout: '30m', maxTurns: 100, checkTimeout: '2m' },
  checks: {
    'reads calls': likeTheOld(CALLS),
    'reads the files': likeTheOld(FILES),
    'prices calls': likeTheOld(PRICES),
    'prints the report': likeTheOld(REPORT),
    'is the same command': likeTheOld(COMMAND),
  },
  solutions: {
    wrong: {
      'hard-coded': `{ echo 'print("""\\'; sh legacy/bill.sh sample; echo '""", end="")'; } > bill.py`,
      'calls-the-shell': `cp -r legacy kept
echo 'import os, sys; os.execvp("sh", ["sh", os.path.dirname(__file__) + "/kept/bill.sh", *sys.argv[1:]])' > bill.py`,
      'compares-as-numbers': mutant('unix.py', [' if is_numeric(text) and is_numeric(other) else (text, other)', '']),
      'reads-raw-lines': mutant('unix.py', ['r"\\\\.|."', '"."']),
      'sorts-exponents': mutant('unix.py', ['Fraction(match[1]) if match else 0', 'number(text)']),
    },
  },
});
