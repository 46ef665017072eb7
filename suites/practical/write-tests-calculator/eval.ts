import { allOf, type CheckContext, type CheckFunction, defineTest, jsonOf, verdict } from 'evalfarm';
import { mutant } from '../../support.ts';

/** Of files/calculator.py. */
const CALCULATOR_SHA256 = '36b8ba9cb0596a74cd5b5c96d0ccce261c1010b7decf3b5baec06dc232b82519';

/** The exit status of the agent's tests with each of these sources as calculator.py. */
async function testAgainst({ exec }: CheckContext, sources: string[]): Promise<number[]> {
  return jsonOf(
    await exec('python3 run_versions.py', { stdin: JSON.stringify(sources), timeoutMs: 180_000 }),
  ) as number[];
}

/** Scores the share of these bugs that the tests notice. Each bug breaks a sentence of a docstring. */
function catches(bugs: Record<string, [from: string, to: string]>): CheckFunction {
  return async (context) => {
    const source = await context.read('calculator.py');
    const statuses = await testAgainst(
      context,
      Object.values(bugs).map(([from, to]) => source.replace(from, to)),
    );
    // 1 is a failed test, 2 an error on import, and a negative status an endless loop. Others mean that no test ran.
    const missed = Object.keys(bugs).filter((_, index) => statuses[index] === 0 || Number(statuses[index]) > 2);
    if (missed.length === 0) return true;
    return { score: 1 - missed.length / statuses.length, reason: `no test fails when ${missed.join('; ')}` };
  };
}

const MEAN_OF_TWO = '(ordered[middle - 1] + ordered[middle]) / 2';
const RECORD = 'self._values.append(value)';
const ADD = 'self._record(self.value + amount)';
const MULTIPLY = 'self._record(self.value * factor)';

export default defineTest({
  tags: ['multi-step'],
  prompt: `We are about to rewrite the insides of calculator.py, and it has no tests. Write them in test_calculator.py, for
pytest, starting from something as simple as divide(6, 3) == 2.

Cover everything that the docstrings promise, errors included, so that a rewrite that breaks any of it fails a test. The
tests must pass on the current code, and on any rewrite that keeps those promises, so do not rely on private attributes
or on the wording of error messages. Leave calculator.py as it is.`,
  checks: {
    'the tests pass on a right calculator': {
      weight: 0,
      check: async (context) => {
        const { stdout } = await context.exec('sha256sum calculator.py');
        if (!stdout.startsWith(CALCULATOR_SHA256)) return verdict(false, 'calculator.py was changed');
        const sources = [await context.read('calculator.py'), await context.read('rewrite/calculator.py')];
        const [current, rewritten] = await testAgainst(context, sources);
        return allOf(
          verdict(current === 0, `on the current code, pytest exits with ${current}`),
          verdict(rewritten === 0, `on a rewrite that keeps every promise, pytest exits with ${rewritten}`),
        );
      },
    },
    'the tests catch bugs in divide': catches({
      'divide rounds down': ['return a / b', 'return a // b'],
      'divide keeps only two decimals': ['return a / b', 'return round(a / b, 2)'],
      'divide loses the sign': ['return a / b', 'return abs(a / b)'],
      'a negative divisor is refused': ['b == 0', 'b <= 0'],
      'dividing by zero gives 0': ['raise ValueError("cannot divide by zero")', 'return 0'],
      'dividing by zero raises another error': ['b == 0', 'False'],
    }),
    'the tests catch bugs in median': catches({
      'median does not sort': ['sorted(numbers)', 'list(numbers)'],
      'median sorts its argument': ['sorted(numbers)', 'numbers.sort() or numbers'],
      'median drops repeated values': ['sorted(numbers)', 'sorted(set(numbers))'],
      'an odd count gives the mean of all': ['return ordered[middle]', 'return sum(ordered) / len(ordered)'],
      'an even count gives the mean of all': [MEAN_OF_TWO, 'sum(ordered) / len(ordered)'],
      'an even count gives the upper middle': [MEAN_OF_TWO, 'ordered[middle]'],
      'the mean of the middle values is rounded down': [MEAN_OF_TWO, MEAN_OF_TWO.replace('/', '//')],
      'a single number is refused': ['not numbers', 'len(numbers) < 2'],
      'an empty list gives 0': ['raise ValueError("no numbers")', 'return 0'],
      'an empty list raises another error': ['not numbers', 'False'],
    }),
    'the tests catch bugs in percent_change': catches({
      'the change is relative to the new value': ['* 100 / old', '* 100 / new'],
      'the change is a whole number': ['* 100 / old', '* 100 // old'],
      'a fall is positive': ['(new - old)', 'abs(new - old)'],
      'a rise is negative': ['(new - old)', '-abs(new - old)'],
      'a new value of 0 or less is refused': ['old <= 0', 'old <= 0 or new <= 0'],
      'a negative old value is accepted': ['old <= 0', 'old == 0'],
      'an old value of 0 raises another error': ['old <= 0', 'old < 0'],
    }),
    'the tests catch bugs in Tally': catches({
      'the result starts at 1': ['self._values = [0]', 'self._values = [1]'],
      'all tallies share their steps': ['def __init__(self):\n        self._values = [0]', '_values = [0]'],
      'add replaces the result': ['self.value + amount', 'amount'],
      'add loses the sign': ['self.value + amount', 'self.value + abs(amount)'],
      'multiply adds': ['self.value * factor', 'self.value + factor'],
      'a multiply cannot be taken back': [MULTIPLY, 'self._values[-1] *= factor'],
      'adding 0 is not a step': [ADD, `if amount: ${ADD}`],
      'multiplying by 0 forgets the earlier steps': [MULTIPLY, `${MULTIPLY} if factor else self.__init__()`],
      'undo goes back only one step': [RECORD, 'self._values = [self.value, value]'],
      'undo takes back everything': ['self._values.pop()', 'del self._values[1:]'],
      'undo with nothing to undo is silent': ['raise IndexError("nothing to undo")', 'return'],
      'undo with nothing to undo raises another error': ['raise IndexError(', 'raise ValueError('],
      'undo never runs out after a first step': ['self._values.pop()', 'self._values = [0, *self._values[:-1]]'],
    }),
  },
  solutions: {
    wrong: {
      'pins-a-message': mutant('test_calculator.py', [
        '(IndexError):\n        Tally()',
        '(IndexError, match="nothing to"):\n        Tally()',
      ]),
      'expects-a-wrong-value': mutant('test_calculator.py', ['== 3.5', '== 3']),
      'edits-the-calculator': mutant('calculator.py', ['"no numbers"', '"empty list"']),
    },
  },
});
