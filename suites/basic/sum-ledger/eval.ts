import { type CheckFunction, defineTest, generated, pythonScript, type Random, sameLines, sameOutput } from 'evalfarm';

function report(ledger: string): string {
  const totals = new Map<string, number>();
  for (const [, name = '', amount] of ledger.matchAll(/^([^#\s].*?) +(\S+)$/gm))
    totals.set(name, (totals.get(name) ?? 0) + Math.round(100 * Number(amount)));
  return [...totals]
    .sort(([a, x], [b, y]) => y - x || (a < b ? -1 : 1))
    .map(([name, cents]) => `${name}: ${(cents / 100).toFixed(2)}`)
    .join('\n');
}

function totals(rows: (random: Random) => string[], anyOrder = true, count = 12): CheckFunction {
  return generated({
    input: (random) => rows(random).join('\n') + (random.chance(0.3) ? '' : '\n'),
    program: pythonScript('totals.py'),
    oracle: report,
    compare: (actual, expected) =>
      sameOutput(actual, expected, (output, text) => sameLines(output, text, { anyOrder })),
    count,
  });
}

/** The amount has two decimals, or no more than it needs. */
function entry({ pick, chance }: Random, name: string, cents: number): string {
  return `${name}${pick([' ', ' ', '     '])}${chance() ? cents / 100 : (cents / 100).toFixed(2)}`;
}

function entries(random: Random, names: string[], cents = (): number => random.int(1, 9999)): string[] {
  return random.list(() => entry(random, random.pick(names), cents()), { min: 4, max: 30 });
}

const WORDS = ['tea', 'bus', 'fuel', 'books', 'ab', 'b', 'bush', 'stamps', 'zoo'];
const PHRASES = [
  'office rent',
  'office',
  'room 12 repairs',
  'room 12',
  'room 1.50',
  '2024',
  'flat #2',
  'café crème',
  "jo's co-op: a, b",
];
const file = 'totals.py';

export default defineTest({
  tags: ['python', 'smoke'],
  prompt: `Write totals.py, which reads a ledger on stdin and prints the total of each account.

A line of the ledger is an account's name, one or more spaces, and an amount with up to two decimals, which may be
negative. Names are in lower case and may be several words long. Skip blank lines and lines that start with #.

Print one \`name: total\` line for each account, with two decimals and no thousands separator. An account that adds up
to nothing shows 0.00, without a sign. The highest total comes first, and equal totals go in alphabetical order.
\`python3 totals.py < ledger.txt\` should print:

rent: 800.00
food: 31.75`,
  checks: {
    'adds up each account': totals((random) => {
      const { int, pick } = random;
      const most = pick([9999, 99, 999_999, 9_999_999_999]);
      return entries(random, WORDS, () => int(-most, most) * pick([1, 1, 10, 100]));
    }),
    // 0.10 and 0.20 tie with 0.30, which they do not in binary floating point. Other totals are a cent apart.
    'orders by total, then by name': totals((random) => {
      const { pick, shuffle } = random;
      const sums = [[30], [10, 20], [10, 10, 10], [31], [-30], [-10, -20], [-20_000], [900], [10_000], [10_001]];
      const names = [...WORDS, 'bus fare', 'bus pass', 'tea and cake'];
      return shuffle(
        names.flatMap((name) =>
          pick(random.chance() ? sums : sums.slice(0, 3)).map((cents) => entry(random, name, cents)),
        ),
      );
    }, false),
    'reads names of several words': totals((random) => entries(random, PHRASES), true, 8),
    'skips comments and blank lines': totals(
      (random) => {
        const skipped = random.list(() =>
          random.pick(['', '# tea 99.00', '#tea 1', '#', '#end', '   ', '\t', '## a b']),
        );
        return random.chance(0.2) ? skipped : random.shuffle([...entries(random, WORDS), ...skipped]);
      },
      true,
      16,
    ),
    // In binary floating point, many of these sums are just below zero.
    'shows a settled account as 0.00': totals(
      (random) => {
        const settled = WORDS.flatMap((name) => {
          const amounts = random.list(() => random.int(-999, 999), { max: 4 });
          return [...amounts, -amounts.reduce((sum, cents) => sum + cents, 0)].map((cents) =>
            entry(random, name, cents),
          );
        });
        return [...settled, random.pick(['loan -0.00', 'loan -0']), 'owed -0.01', 'held 0.01'];
      },
      true,
      6,
    ),
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'print("rent: 800.00"); print("food: 31.75")' > totals.py`,
      floats: { edits: [{ file, from: 'from decimal import Decimal', to: 'Decimal = float' }] },
      'unordered-ties': { edits: [{ file, from: '(-totals[name], name)', to: '-totals[name]' }] },
      'one-word-names': { edits: [{ file, from: 'rsplit(maxsplit=1)', to: 'split()' }] },
      'reads-comments': { edits: [{ file, from: ' and not line.startswith("#")', to: '' }] },
    },
  },
});
