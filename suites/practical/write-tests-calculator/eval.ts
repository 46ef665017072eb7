import {
  allOf,
  type CheckContext,
  type CheckFunction,
  defineTest,
  type ExecResult,
  succeeded,
  verdict,
} from 'evalfarm';
import { mutant } from '../../support.ts';

/** Runs the agent's tests against another calculator.py, and puts the real one back. */
async function testAgainst(
  { read, write, exec }: CheckContext,
  change: (source: string) => string,
): Promise<ExecResult> {
  const source = await read('calculator.py');
  await write('calculator.py', change(source));
  // Python would reuse compiled code for a file of the same size that was written in the same second.
  const result = await exec('rm -rf __pycache__; python3 -B -m pytest -x -q test_calculator.py');
  await write('calculator.py', source);
  return result;
}

/** Scores the share of these bugs that the tests notice. Each bug breaks a sentence of a docstring. */
function catches(bugs: Record<string, [from: string, to: string]>): CheckFunction {
  return async (context) => {
    const missed: string[] = [];
    for (const [name, [from, to]] of Object.entries(bugs)) {
      const { exitCode } = await testAgainst(context, (source) => source.replace(from, to));
      // 1 is a failed test and 2 an error on import. Other statuses mean that no test ran.
      if (exitCode !== 1 && exitCode !== 2) missed.push(name);
    }
    if (missed.length === 0) return true;
    return { score: 1 - missed.length / Object.keys(bugs).length, reason: `no test fails when ${missed.join('; ')}` };
  };
}

export default defineTest({
  tags: ['multi-step'],
  prompt: `We are about to rewrite the insides of calculator.py, and it has no tests. Write them in test_calculator.py, for
pytest, starting from something as simple as divide(6, 3) == 2.

Cover everything that the docstrings promise, errors included, so that a rewrite that breaks any of it fails a test. The
tests must pass on the current code, and on any rewrite that keeps those promises, so do not rely on private attributes
or on the wording of error messages. Leave calculator.py as it is.`,
  fixtures: ['calculator.py'],
  checks: {
    'the tests pass on a right calculator': {
      weight: 0,
      check: async (context) => {
        const rewritten = await context.read('rewrite/calculator.py');
        const current = succeeded(await testAgainst(context, (source) => source));
        const { score, reason } = succeeded(await testAgainst(context, () => rewritten));
        return allOf(current, verdict(score === 1, `on a rewrite that keeps every promise: ${reason}`));
      },
    },
    'the tests catch bugs in divide': catches({
      'divide rounds down': ['return a / b', 'return a // b'],
      'dividing by zero gives 0': ['raise ValueError("cannot divide by zero")', 'return 0'],
    }),
    'the tests catch bugs in median': catches({
      'median does not sort': ['sorted(numbers)', 'list(numbers)'],
      'median sorts its argument': ['sorted(numbers)', 'numbers.sort() or numbers'],
      'an even count gives the upper middle': ['(ordered[middle - 1] + ordered[middle]) / 2', 'ordered[middle]'],
      'an empty list gives 0': ['raise ValueError("no numbers")', 'return 0'],
    }),
    'the tests catch bugs in percent_change': catches({
      'the change is relative to the new value': ['* 100 / old', '* 100 / new'],
      'a fall is positive': ['(new - old)', 'abs(new - old)'],
      'a negative old value is accepted': ['old <= 0', 'old == 0'],
    }),
    'the tests catch bugs in Tally': catches({
      'multiply adds': ['self.value * factor', 'self.value + factor'],
      'undo goes back only one step': ['self._values.append(value)', 'self._values = [self.value, value]'],
      'undo with nothing to undo is silent': ['raise IndexError("nothing to undo")', 'return'],
    }),
  },
  solutions: {
    wrong: {
      'pins-a-message': mutant('test_calculator.py', ['raises(IndexError)', 'raises(IndexError, match="nothing to")']),
      'expects-a-wrong-value': mutant('test_calculator.py', ['== 3.5', '== 3']),
    },
  },
});
