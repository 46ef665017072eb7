import { allOf, type Check, type CheckContext, defineTest, jsonOf, type Verdict, verdict } from 'evalfarm';
import { mutant } from '../../support.ts';

/** Of files/calculator.py. */
const CALCULATOR_SHA256 = '36b8ba9cb0596a74cd5b5c96d0ccce261c1010b7decf3b5baec06dc232b82519';

/** The exit status of the agent's tests with each of these sources as calculator.py. */
async function testAgainst({ exec }: CheckContext, sources: string[]): Promise<number[]> {
  return jsonOf(
    await exec('python3 run_versions.py', { stdin: JSON.stringify(sources), timeoutMs: 180_000 }),
  ) as number[];
}

type Bugs = Record<string, [from: string, to: string]>;

/** For each part, scores the share of its bugs that the tests notice. Each bug breaks a sentence of a docstring. */
function catches(parts: Record<string, Bugs>): Check {
  const all = Object.values(parts).flatMap((bugs) => Object.values(bugs));
  return {
    weight: Object.keys(parts).length,
    group: async (context) => {
      const source = await context.read('calculator.py');
      const statuses = await testAgainst(
        context,
        all.map(([from, to]) => source.replace(from, to)),
      );
      const share = (bugs: Bugs): Verdict => {
        // 1 is a failed test, 2 an error on import, and a negative status an endless loop. Others mean that no test ran.
        const missed = Object.entries(bugs).flatMap(([name, bug]) => {
          const status = Number(statuses[all.indexOf(bug)]);
          return status === 0 || status > 2 ? [name] : [];
        });
        if (missed.length === 0) return true;
        return {
          score: 1 - missed.length / Object.keys(bugs).length,
          reason: `no test fails when ${missed.join('; ')}`,
        };
      };
      return Object.fromEntries(Object.entries(parts).map(([part, bugs]) => [part, share(bugs)]));
    },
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
or on the wording of error messages. A rewrite may do its arithmetic another way, which can change the last digits of a
float. Leave calculator.py as it is.`,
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
    'the tests catch bugs in the functions': catches({
      divide: {
        'divide rounds down': ['return a / b', 'return a // b'],
        'divide keeps only four decimals': ['return a / b', 'return round(a / b, 4)'],
        'divide loses the sign': ['return a / b', 'return abs(a / b)'],
        'divide drops the fractions of its arguments': ['return a / b', 'return int(a) / int(b)'],
        'a negative dividend loses its sign': ['return a / b', 'return abs(a) / b'],
        'a dividend of 0 is refused': ['b == 0', 'a == 0 or b == 0'],
        'a negative divisor is refused': ['b == 0', 'b <= 0'],
        'dividing by zero gives 0': ['raise ValueError("cannot divide by zero")', 'return 0'],
        'dividing by zero raises another error': ['b == 0', 'False'],
      },
      median: {
        'an odd count is not sorted': ['return ordered[middle]', 'return numbers[middle]'],
        'an even count is not sorted': [MEAN_OF_TWO, MEAN_OF_TWO.replaceAll('ordered', 'numbers')],
        'median sorts numbers as text': ['sorted(numbers)', 'sorted(numbers, key=str)'],
        'median loses signs': ['sorted(numbers)', 'sorted(map(abs, numbers))'],
        'median drops fractions': ['sorted(numbers)', 'sorted(map(int, numbers))'],
        'median is right for at most four numbers': [
          'len(ordered) // 2',
          'min(len(ordered) // 2, 2 - (len(ordered) > 4))',
        ],
        'median sorts its argument': ['sorted(numbers)', 'numbers.sort() or numbers'],
        'median drops repeated values': ['sorted(numbers)', 'sorted(set(numbers))'],
        'an odd count gives the mean of all': ['return ordered[middle]', 'return sum(ordered) / len(ordered)'],
        'an even count gives the mean of all': [MEAN_OF_TWO, 'sum(ordered) / len(ordered)'],
        'an even count gives the upper middle': [MEAN_OF_TWO, 'ordered[middle]'],
        'the mean of the middle values is rounded down': [MEAN_OF_TWO, MEAN_OF_TWO.replace('/', '//')],
        'a single number is refused': ['not numbers', 'len(numbers) < 2'],
        'an empty list gives 0': ['raise ValueError("no numbers")', 'return 0'],
        'an empty list raises another error': ['not numbers', 'False'],
      },
      percent_change: {
        'the change is relative to the new value': ['* 100 / old', '* 100 / new'],
        'the change is a whole number': ['* 100 / old', '* 100 // old'],
        'the change keeps only two decimals': ['(new - old) * 100 / old', 'round((new - old) * 100 / old, 2)'],
        'percent_change drops the fractions of its arguments': [
          '(new - old) * 100 / old',
          '(int(new) - int(old)) * 100 / int(old)',
        ],
        'no change gives None': ['* 100 / old', '* 100 / old or None'],
        'a rise stops at 100 percent': ['(new - old)', 'min(new - old, old)'],
        'a fall stops at 100 percent': ['(new - old)', 'max(new - old, -old)'],
        'a fall is positive': ['(new - old)', 'abs(new - old)'],
        'a rise is negative': ['(new - old)', '-abs(new - old)'],
        'a new value of 0 or less is refused': ['old <= 0', 'old <= 0 or new <= 0'],
        'an old value below 1 is refused': ['old <= 0', 'old < 1'],
        'a negative old value is accepted': ['old <= 0', 'old == 0'],
        'a negative old value raises another error': [
          'ValueError("old must be positive")',
          'TypeError if old else ValueError',
        ],
        'an old value of 0 raises another error': ['old <= 0', 'old < 0'],
      },
    }),
    'the tests catch bugs in the class': catches({
      Tally: {
        'the result starts at 1': ['self._values = [0]', 'self._values = [1]'],
        'all tallies share their steps': ['def __init__(self):\n        self._values = [0]', '_values = [0]'],
        'add replaces the result': ['self.value + amount', 'amount'],
        'add loses the sign': ['self.value + amount', 'self.value + abs(amount)'],
        'add drops the fraction': ['self.value + amount', 'self.value + int(amount)'],
        'multiply loses the sign': ['self.value * factor', 'self.value * abs(factor)'],
        'multiply drops the fraction': ['self.value * factor', 'self.value * int(factor)'],
        'multiplying by 0 is ignored': ['self.value * factor', 'self.value * (factor or 1)'],
        'multiply adds': ['self.value * factor', 'self.value + factor'],
        'a multiply cannot be taken back': [MULTIPLY, 'self._values[-1] *= factor'],
        'adding 0 is not a step': [ADD, `if amount: ${ADD}`],
        'multiplying by 0 forgets the earlier steps': [MULTIPLY, `${MULTIPLY} if factor else self.__init__()`],
        'a multiply that changes nothing is not a step': [
          MULTIPLY,
          `if self.value * factor != self.value: ${MULTIPLY}`,
        ],
        'the first step cannot be taken back': ['len(self._values) == 1', 'len(self._values) <= 2'],
        'undo goes back only three steps': [RECORD, 'self._values = [*self._values[-3:], value]'],
        'a step after an undo forgets the earlier ones': [
          'self._values.pop()',
          'self._values.pop(); self._record = lambda value: setattr(self, "_values", [self.value, value])',
        ],
        'a refused undo breaks the tally': ['raise IndexError(', 'self._values.pop(); raise IndexError('],
        'undo takes back everything': ['self._values.pop()', 'del self._values[1:]'],
        'undo on a new tally is silent': [
          RECORD,
          `${RECORD}; self.undo = self._undo\n\n    _undo, undo = undo, lambda self: None`,
        ],
        'undo with nothing to undo raises another error': ['raise IndexError(', 'raise KeyError('],
        'undo never runs out after a first step': ['self._values.pop()', 'self._values = [0, *self._values[:-1]]'],
      },
    }),
  },
  solutions: {
    wrong: {
      'pins-a-message': mutant('test_calculator.py', [
        '(IndexError):\n        Tally()',
        '(IndexError, match="nothing to"):\n        Tally()',
      ]),
      'compares-floats-exactly': mutant('test_calculator.py', ['approx(-20)', '-20']),
      'expects-a-wrong-value': mutant('test_calculator.py', ['approx(3.5)', 'approx(3)']),
      'edits-the-calculator': mutant('calculator.py', ['"no numbers"', '"empty list"']),
    },
  },
});
