import {
  allOf,
  type CheckFunction,
  defineTest,
  generated,
  pythonFunction,
  type Random,
  raises,
  type Solution,
  verdict,
} from 'evalfarm';

/** The last commit of each side, as make-history.sh makes them. */
const TIPS = ['9ed2f56d4c2ccdd6c24a5e36a103127d8d648084', '50b4fa879a17de5960dd42583e141331fe72fb0c'];

const BASE_CENTS: Record<string, number> = { DE: 400, FR: 600, NO: 900 };
const ANYWHERE = ['DE', 'FR', 'NO', 'DE', 'FR', 'NO', 'GB', 'US', 'de'];

const anyWeight = ({ int, pick }: Random): number =>
  Math.max(0, 1000 * int(0, pick([3, 60, 5000])) + pick([0, 1, -1, int(0, 999)]));
const wholeKilos = ({ int }: Random): number => 1000 * int(0, 3);

/** `source` gives a function of a country and grams. `expected` is given the postage at each speed. */
function gives(
  source: string,
  countries: string[],
  grams: (random: Random) => number,
  expected: (standard: number, express: number) => unknown,
): CheckFunction {
  return generated({
    input: (random): [string, number] => [random.pick(countries), grams(random)],
    program: pythonFunction(source),
    oracle: ([country, weight]) => {
      const [base, kilos] = [BASE_CENTS[country], Math.ceil(weight / 1000)];
      return base === undefined ? raises('KeyError') : expected(base + 150 * kilos, base + 300 * kilos);
    },
  });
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
      `from rates import postage_cents as cents
lambda c, g: repr([cents(c, g), cents(c, g, express=False), cents(country=c, grams=g, express=True), cents(c, g, True)])`,
      Object.keys(BASE_CENTS),
      anyWeight,
      // As text, since 1000.0 is no number of cents.
      (standard, express) => `[${standard}, ${standard}, ${express}, ${express}]`,
    ),
    'has the changes of both sides to the countries': gives(
      `import rates

def price(*parcel):
    try:
        return [rates.postage_cents(*parcel), rates.BASE_CENTS]
    except KeyError:
        # Express must refuse that country too.
        return {"express": rates.postage_cents(*parcel, express=True)}

price`,
      ANYWHERE,
      wholeKilos,
      (standard) => [standard, BASE_CENTS],
    ),
    // A rename does not hold while the old name is still there.
    'keeps the callers from both sides working': gives(
      `import checkout, quote, rates

def use(country, grams):
    outcomes = {"rates.postage exists": hasattr(rates, "postage")}
    try:
        outcomes["options"] = {speed: repr(cents) for speed, cents in quote.options(country=country, grams=grams).items()}
        outcomes["by position"] = [quote.options(country, grams), checkout.total(2500, country, grams)]
    except KeyError:
        pass
    try:
        outcomes["total"] = [repr(checkout.total(goods_cents=goods, country=country, grams=grams)) for goods in (0, 2500, 999999)]
    except KeyError:
        if "options" not in outcomes:
            raise
    return outcomes

use`,
      ANYWHERE,
      anyWeight,
      (standard, express) => ({
        total: [0, 2500, 999_999].map((goods) => `${goods + standard}`),
        options: { standard: `${standard}`, express: `${express}` },
        'by position': [{ standard, express }, 2500 + standard],
        'rates.postage exists': false,
      }),
    ),
    'commits a merge of both sides': {
      weight: 0,
      check: async ({ exec }) => {
        const merges = (await exec('git log --merges --format=%P main --')).stdout.split('\n');
        const marked = (await exec("git grep -lE '^(<{7}|>{7}) ' main --")).stdout.trim();
        return allOf(
          verdict(
            merges.some((parents) => TIPS.every((tip) => parents.includes(tip))),
            'main has no commit whose parents are the two sides',
          ),
          verdict(marked === '', `conflict markers are left in ${marked}`),
        );
      },
    },
  },
  solutions: {
    wrong: {
      'brings-back-a-removed-country': mutant('"FR": 600,', '"FR": 600,\n    "GB": 700,'),
      'mends-only-the-marked-file': { edits: [{ file: 'quote.py', from: 'postage_cents', to: 'postage' }] },
      'leaves-a-marker': mutant('"""What', '"""\n<<<<<<< HEAD\nWhat'),
      'loses-the-rounding': mutant('(grams + 999)', 'grams'),
    },
  },
});
