import { type CheckFunction, defineTest, generated, pythonFunction, type Random, raises } from 'evalfarm';

type People = number | bigint[];

// Numbers go in and come out as text. So large ones stay exact, and 34.0 is not 34.
const SPLIT = pythonFunction(`
  from json import loads
  from bill import split

  def call(cents, written):
      people = loads(written)
      shares = split(int(cents), people)
      seen = repr(shares)
      if people != loads(written):
          return f"the weights changed to {people}"
      # The caller may change what it got, and use its own list again.
      shares.clear()
      if isinstance(people, list):
          people[:] = [*loads(written), 1]
          if len(split(int(cents), people)) != len(people):
              return "the old shares for a list that has grown"
      return seen if repr(split(cents=int(cents), people=loads(written))) == seen else "other shares on a second call"

  call`);

const weightsOf = (people: People): bigint[] =>
  Array.isArray(people) ? people : Array.from({ length: people }, () => 1n);
const sum = (numbers: bigint[]): bigint => numbers.reduce((total, number) => total + number, 0n);

function expected([cents, people]: [string, string]): unknown {
  const weights = weightsOf(people.startsWith('[') ? (people.match(/\d+/g) ?? []).map(BigInt) : Number(people));
  if (weights.length === 0) return raises('ValueError');
  const sign = cents.startsWith('-') ? -1n : 1n;
  const [bill, whole] = [sign * BigInt(cents), sum(weights)];
  const parts = weights.map((weight) => ({ share: (bill * weight) / whole, lost: (bill * weight) % whole }));
  const left = bill - sum(parts.map(({ share }) => share));
  for (const part of parts.toSorted((a, b) => Number(b.lost - a.lost)).slice(0, Number(left))) part.share++;
  return `[${parts.map(({ share }) => sign * share).join(', ')}]`;
}

/** A float holds about 16 digits, and a Decimal 28. */
const large = ({ pick, int }: Random): bigint =>
  BigInt(`${int(1, 999_999_999)}`.padEnd(pick([10, 18, 40, 120]), `${int(0, 9999)}`));

/**
 * `signs` has '' for a bill and '-' for a refund. More people than `crowd` have few odd cents, so that it is quick to
 * search for the greatest loss once for each.
 */
function splits(signs: string[], somePeople: (random: Random) => People, crowd = 1000): CheckFunction {
  const input = (random: Random): [string, string] => {
    const { int, pick, chance } = random;
    const people = somePeople(random);
    const weights = weightsOf(people);
    const nearlyEven = sum(weights) * BigInt(int(0, 3)) + BigInt(int(0, 12));
    const any = chance(0.2) ? large(random) : int(0, pick([12, 200, 1_000_000]));
    // A cent short of even, so that all but one pay an odd cent.
    const mostOdd = sum(weights) * BigInt(int(1, 3)) - 1n;
    const cents = weights.length > crowd || chance(0.15) ? nearlyEven : weights.length > 200 ? mostOdd : any;
    return [`${pick(signs)}${cents}`, Array.isArray(people) ? `[${people}]` : `${people}`];
  };
  return generated({ input, program: SPLIT, oracle: expected, count: 250 });
}

const some = ({ int, pick, chance }: Random): number =>
  chance(0.04) ? pick([260, 1100]) + int(0, 20) : int(1, chance(0.08) ? 130 : 8);
const tooFew = ({ pick }: Random): number => pick([0, 1, -1, -2, -100]);

/** Small weights make ties, and large ones that are close make near ties. Floating point gets both wrong. */
function weights(random: Random): bigint[] {
  const { int, pick, chance } = random;
  const [most, scale] = [pick([3, 6, 20, 1_000_000]), chance(0.3) ? large(random) : 1n];
  const base = chance(0.2) ? large(random) : 0n;
  // An empty list is less than one person.
  const length = chance(0.05) ? 0 : chance(0.3) ? int(2, 20) : some(random);
  return Array.from({ length }, () => base + scale * BigInt(int(1, most)) + (scale > 1n && chance(0.2) ? 1n : 0n));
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
        'gives the odd cents to the first people': splits([''], some, Infinity),
        'mirrors the bill in a refund': splits(['-'], some, Infinity),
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
        'shares by weight and largest remainder': splits([''], weights),
        'mirrors a weighted bill in a refund': splits(['-'], weights),
        'still takes a number of people': {
          weight: 0,
          check: splits(['', '-'], (random) => (random.chance(0.2) ? tooFew(random) : some(random))),
        },
      },
    },
  ],
  equivalentMutants: [
    {
      file: 'bill.py',
      step: 2,
      from: 'weights = [1] * people if isinstance(people, int) else people',
      to: 'weights = [2] * people if isinstance(people, int) else people',
      reason: 'Equal weights give the same shares, whatever their size.',
    },
  ],
  solutions: {
    wrong: {
      'hard-coded': `echo 'def split(cents, people): return [34, 33, 33] if people == 3 else [33, 67]' > bill.py`,
      'floors-refunds': { edits: [{ file, from: 'if cents < 0:', to: 'if False:' }] },
      'heaviest-pay-the-rest': {
        edits: [{ file, from: '-(cents * weights[person] % whole)', to: '-weights[person]' }],
      },
      'losses-as-floats': { edits: [{ file, from: '% whole)', to: '% whole / whole)' }] },
      'lists-only': { edits: [{ file, from: '[1] * people if isinstance(people, int) else people', to: 'people' }] },
    },
  },
});
