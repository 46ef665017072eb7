import { type CheckFunction, defineTest, generated, pythonFunction, type Random, raises } from 'evalfarm';

type People = number | number[];

// The bill goes in as text, and the shares come out as text. So large ones stay exact, and 34.0 is not 34.
const SPLIT = pythonFunction(`
  from bill import split

  def call(cents, people):
      shares = split(int(cents), people)
      seen = {"shares": repr(shares), "people afterwards": people}
      # The caller may change what it got.
      if shares is not people:
          shares.clear()
      return seen if repr(split(int(cents), people)) == seen["shares"] else "other shares on a second call"

  call`);

function expected([cents, people]: [string, People]): unknown {
  const weights = (Array.isArray(people) ? people : Array.from({ length: people }, () => 1)).map(BigInt);
  if (weights.length === 0) return raises('ValueError');
  const sign = cents.startsWith('-') ? -1n : 1n;
  const [bill, whole] = [sign * BigInt(cents), weights.reduce((sum, weight) => sum + weight)];
  const parts = weights.map((weight) => ({ share: (bill * weight) / whole, lost: (bill * weight) % whole }));
  const left = parts.reduce((rest, { share }) => rest - share, bill);
  for (const part of parts.toSorted((a, b) => Number(b.lost - a.lost)).slice(0, Number(left))) part.share++;
  return { shares: `[${parts.map(({ share }) => sign * share).join(', ')}]`, 'people afterwards': people };
}

/** `signs` has '' for a bill and '-' for a refund. */
function splits(signs: string[], people: (random: Random) => People): CheckFunction {
  const input = (random: Random): [string, People] => {
    const { int, pick, chance } = random;
    const cents = chance(0.15) ? `${int(1, 999_999_999)}${int(1, 999_999_999)}` : int(0, pick([12, 200, 1_000_000]));
    return [`${pick(signs)}${cents}`, people(random)];
  };
  return generated({ input, program: SPLIT, oracle: expected, count: 250 });
}

const some = ({ int, chance }: Random): number => int(1, chance(0.1) ? 120 : 8);
const tooFew = ({ pick }: Random): number => pick([0, 1, -1, -2]);

/** Small weights make ties, which floating point breaks at random. */
function weights({ list, int, pick }: Random): number[] {
  const most = pick([3, 6, 20, 1_000_000]);
  return list(() => int(1, most), { min: 1, max: pick([4, 7, 20]) });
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
        'gives the odd cents to the first people': splits([''], some),
        'mirrors the bill in a refund': splits(['-'], some),
        'refuses less than one person': splits(['', '-'], tooFew),
      },
    },
    {
      prompt: `Some people order more than others. Let \`people\` also be a list of positive whole numbers, one weight
for each person. Everyone pays their proportion of the bill, rounded down, and the cents left over go one each to those
who lost the most by that rounding, the earlier person first if they lost the same. So \`split(100, [1, 2])\` is
\`[33, 67]\`. A refund still gives everyone back what they would have paid, and a plain number of people must keep
working.`,
      checks: {
        // An empty list is less than one person.
        'shares by weight and largest remainder': splits([''], (random) =>
          random.chance(0.05) ? [] : weights(random),
        ),
        'mirrors a weighted bill in a refund': splits(['-'], weights),
        'still takes a number of people': {
          weight: 0,
          check: splits(['', '-'], (random) => (random.chance(0.2) ? tooFew(random) : some(random))),
        },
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
