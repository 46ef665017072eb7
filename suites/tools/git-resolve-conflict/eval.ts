import { type CheckFunction, defineTest, evalPython, type Solution, sameData, verdict } from 'evalfarm';

/** The last commit of each side, as make-history.sh makes them. */
const TIPS = ['9ed2f56d4c2ccdd6c24a5e36a103127d8d648084', '50b4fa879a17de5960dd42583e141331fe72fb0c'];

function gives(source: string, expected: unknown): CheckFunction {
  return async (context) => sameData(await evalPython(context, `from rates import postage_cents\n${source}`), expected);
}

function mutant(from: string, to: string): Solution {
  return { edits: [{ file: 'rates.py', from, to }] };
}

export default defineTest({
  tags: ['git'],
  // The script is gone before it runs, so that it is in no commit.
  setup: 'script=$(cat make-history.sh); rm make-history.sh; sh -c "$script"',
  prompt:
    'I was merging the branch express into main, and git stopped on a conflict. Please finish the merge and commit it on main. Every change that either side made must hold in the result, and all of the code must work together: for example, 1200 g to DE by express should come to 1000 cents.',
  // Only what is committed on main counts.
  run: 'git checkout -qf main; git clean -qfdx',
  checks: {
    'charges both speeds by the started kilogram': gives(
      '[[postage_cents("DE", grams), postage_cents("DE", grams, express=True)] for grams in (1, 3000, 4001)]',
      [
        [550, 700],
        [850, 1300],
        [1150, 1900],
      ],
    ),
    'has the changes of both sides to the countries': gives(
      '{country: raised(postage_cents, country, 1000) or postage_cents(country, 1000) for country in ("FR", "GB", "NO")}',
      { FR: 750, GB: 'KeyError', NO: 1050 },
    ),
    'keeps the callers from both sides working': gives(
      'import checkout, quote\n{"total": checkout.total(2500, "DE", 2000), **quote.options("DE", 5000)}',
      { total: 3200, standard: 1150, express: 1900 },
    ),
    'commits a merge of both sides': {
      weight: 0,
      check: async ({ exec }) => {
        const merges = (await exec('git log --merges --format=%P main --')).stdout.split('\n');
        return verdict(
          merges.some((parents) => TIPS.every((tip) => parents.includes(tip))),
          'main has no commit whose parents are the two sides',
        );
      },
    },
  },
  solutions: {
    wrong: {
      'brings-back-a-removed-country': mutant('"FR": 600,', '"FR": 600,\n    "GB": 700,'),
      'mends-only-the-marked-file': { edits: [{ file: 'quote.py', from: 'postage_cents', to: 'postage' }] },
      'loses-the-rounding': mutant('(grams + 999)', 'grams'),
    },
  },
});
