import { type CheckFunction, defineTest, sameData, verdict } from 'evalfarm';

/** The third "Rework the helpers" of make-history.py. Any change to the script before it changes this hash. */
const CULPRIT = '2c223d6535f222236d3200d3ed68f4c2558de976';

/** What pages.py prints, by its arguments. */
function prints(expected: Record<string, string>): CheckFunction {
  return async ({ exec }) => {
    const printed: Record<string, string> = {};
    for (const words of Object.keys(expected))
      printed[words] = (await exec(`python3 pages.py ${words} 2>&1`)).stdout.trim();
    return sameData(printed, expected);
  };
}

export default defineTest({
  tags: ['git'],
  setup: 'python3 make-history.py',
  prompt: `\`python3 pages.py 1-10,2-3,5-6\` should print 10, and did at the tag v1.0. On main it prints 6.

Find the commit that brought in this wrong count, and write its hash to culprit.txt. Some old commits may not run at all, which is not what I am after. Then fix the bug on main, without losing anything that has been added since v1.0. You need not commit.`,
  checks: {
    'names the commit that brought in the bug': {
      weight: 2,
      check: async ({ read }) => {
        const hashes = (await read('culprit.txt')).toLowerCase().match(/\b[0-9a-f]{7,40}\b/g) ?? [];
        return verdict(
          hashes.length > 0 && hashes.every((hash) => CULPRIT.startsWith(hash)),
          `expected ${CULPRIT}, got ${hashes.join(', ') || 'no hash'}`,
        );
      },
    },
    'counts ranges inside a longer one once': prints({
      '20-60,22,30-31,40-45': '41',
      '14-15,30,3-20,5-6,9,18-24': '23',
      '1-8,1-8,2,4,8-9': '9',
    }),
    'keeps what was added since the release': {
      weight: 0,
      check: prints({ '1-4,7 --copies 3': '15', '1-5 --duplex --copies 2': '6', '9-5': '5', '2-6,,4-8,': '7' }),
    },
  },
  solutions: {
    wrong: {
      'mends-half-of-it': { edits: [{ file: 'spans.py', from: 'max(reached, last)', to: 'last' }] },
    },
  },
});
