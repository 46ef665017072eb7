import { type CheckFunction, defineTest, evalPython, sameData } from 'evalfarm';

/** Each key is a Python expression, and its value is what that must give. */
function gives(expected: Record<string, unknown>): CheckFunction {
  const calls = Object.keys(expected).map((call) => `${JSON.stringify(call)}: ${call}`);
  return async (context) =>
    sameData(await evalPython(context, `from bill import split\n{${calls.join(', ')}}`), expected);
}

const file = 'bill.py';

export default defineTest({
  tags: ['python'],
  steps: [
    {
      prompt: `Write bill.py with a function \`split(cents, people)\` that shares a bill among a number of people. It
returns a list of whole cents that are as even as they can be and add up to the bill. The first people pay the odd
cents, so \`split(100, 3)\` is \`[34, 33, 33]\`.

A refund is a negative bill, and gives everyone back exactly what they would have paid. Raise ValueError if there is
less than one person.`,
      checks: {
        'gives the odd cents to the first people': gives({
          'split(1003, 5)': [201, 201, 201, 200, 200],
          'split(2, 4)': [1, 1, 0, 0],
          'split(90, 2)': [45, 45],
        }),
        'mirrors the bill in a refund': gives({ 'split(-50, 4)': [-13, -13, -12, -12] }),
        'refuses less than one person': gives({
          'raised(split, 10, 0)': 'ValueError',
          'raised(split, 10, -2)': 'ValueError',
          'split(10, 1)': [10],
        }),
      },
    },
    {
      prompt: `Some people order more than others. Let \`people\` also be a list of positive whole numbers, one weight
for each person. Everyone pays their proportion of the bill, rounded down, and the cents left over go one each to those
who lost the most by that rounding, the earlier person first if they lost the same. So \`split(100, [1, 2])\` is
\`[33, 67]\`. A refund still gives everyone back what they would have paid, and a plain number of people must keep
working.`,
      checks: {
        'shares by weight and largest remainder': gives({
          'split(600, [3, 1, 2])': [300, 100, 200],
          'split(100, [4, 1, 2])': [57, 14, 29],
          'split(10, [1, 1, 1, 3])': [2, 2, 1, 5],
          'split(6, [1, 3])': [2, 4],
        }),
        'mirrors a weighted bill in a refund': gives({
          'split(-6, [1, 3])': [-2, -4],
          'split(-20, [2, 5])': [-6, -14],
        }),
        'still takes a number of people': { weight: 0, check: gives({ 'split(23, 3)': [8, 8, 7] }) },
      },
    },
  ],
  solutions: {
    wrong: {
      'hard-coded': `echo 'def split(cents, people): return [34, 33, 33] if people == 3 else [33, 67]' > bill.py`,
      'floors-refunds': { edits: [{ file, from: 'if cents < 0:', to: 'if False:' }] },
      'heaviest-pay-the-rest': {
        edits: [{ file, from: '-(cents * weights[person] % whole)', to: '-weights[person]' }],
      },
      'lists-only': { edits: [{ file, from: '[1] * people if isinstance(people, int) else people', to: 'people' }] },
    },
  },
});
