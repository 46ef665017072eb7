import {
  type CheckFunction,
  command,
  defineTest,
  generated,
  pythonScript,
  type Random,
  sameLines,
  sameOutput,
} from 'evalfarm';

function money(cents: bigint): string {
  return `${cents < 0n ? '-' : ''}${`${cents < 0n ? -cents : cents}`.padStart(3, '0').replace(/..$/, '.$&')}`;
}

function report(ledger: string): string {
  const totals = new Map<string, bigint>();
  for (const [, name = '', whole, part = ''] of ledger.matchAll(/^([^#\s].*?) +(-?\d*)\.?(\d*)$/gm))
    totals.set(name, (totals.get(name) ?? 0n) + BigInt(whole + part.padEnd(2, '0')));
  return [...totals]
    .sort(([a, x], [b, y]) => Number(y - x) || (a < b ? -1 : 1))
    .map(([name, cents]) => `${name}: ${money(cents)}`)
    .join('\n');
}

function totals(
  rows: (random: Random) => string[],
  anyOrder = true,
  count = 12,
  program = pythonScript('totals.py'),
): CheckFunction {
  return generated({
    input: (random) => {
      const ending = random.chance(0.2) ? '\r\n' : '\n';
      return rows(random).join(ending) + (random.chance(0.3) ? '' : ending);
    },
    program,
    oracle: report,
    compare: (actual, expected) =>
      sameOutput(actual, expected, (output, text) => sameLines(output, text, { anyOrder })),
    count,
  });
}

/** The zeros that an amount can do without may be left out, and it may have more in front. */
function entry({ pick, chance }: Random, name: string, cents: number | bigint): string {
  const amount = money(BigInt(cents)).replace(pick([/$/, /\.?0+$/, /0$/]), '');
  const written = chance(0.25) ? amount.replace(/\b0(?=\.)|(?=\d)/, (zero) => (zero ? '' : '00')) : amount;
  return `${name}${pick([' ', ' ', '  ', ' '.repeat(30)])}${written}`;
}

function entries(
  random: Random,
  names: string[],
  cents = (): number | bigint => random.int(-999, 9999),
  max = 30,
): string[] {
  return random.list(() => entry(random, random.pick(names), cents()), { min: Math.ceil(max / 30), max });
}

const WORDS = ['tea', 'bus', 'fuel', 'books', 'ab', 'b', 'bush', 'stamps', 'zoo'];
const LONG = ['repairs', 'cleaning'].map((word) => `${'north wing second floor '.repeat(4)}${word}`);
const PHRASES = [
  ...['office rent', 'office', 'rent office', 'officerent', 'office-rent', 'office:rent', 'office:', ...LONG],
  ...['room 12 repairs', 'room 12', 'room 1.50', 'room -5', '2024', '1.50', '-', 'total', 'nan', 'flat #2', 'c#'],
  ...['café crème', 'cafe creme', 'straße', 'strasse', '茶', "jo's co-op: a, b", '"misc"', '; 5% {0} \\n', '(old) $'],
  // The comparison ignores spacing, so the two spaces may be kept or made one.
  'petty  cash',
];
/** More cents than a float can count. */
const HUGE = 10n ** 19n;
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
      const { int, pick, chance } = random;
      const most = pick([9999, 99, 999_999, 9_999_999_999]);
      const cents = (): bigint =>
        BigInt(int(-most, most)) * pick([1n, 1n, 10n, 100n, chance(0.3) ? 9_876_543_211n : 1n]);
      if (!chance(0.2)) return entries(random, WORDS, cents);
      const accounts = Array.from({ length: 300 }, (_, at) => `account ${at}`);
      return Array.from({ length: 2500 }, () => entry(random, pick(accounts), int(-most, most)));
    }),
    // 0.10 and 0.20 tie with 0.30, which they do not in binary floating point. Other totals are a cent apart.
    'orders by total, then by name': totals((random) => {
      const { pick, shuffle } = random;
      const sums = [[30], [10, 20], [10, 10, 10], [31], [-30], [-10, -20], [-20_000], [900], [10_000], [10_001]];
      const rare = [[0], [5, -5], [1], [-1], [-31], [HUGE], [HUGE + 1n], [HUGE - 1n, 1], [-HUGE], [-HUGE - 1n]];
      const names = [...WORDS, ...LONG, 'bus fare', 'bus pass', 'tea and cake', 'the arts', 'аренда', 'чай'];
      const kinds: (number | bigint)[][][] = [sums.slice(0, 3), sums, rare];
      return shuffle(names.flatMap((name) => pick(pick(kinds)).map((cents) => entry(random, name, cents))));
    }, false),
    // Some amounts also stand in a name.
    'reads names of several words': totals(
      (random) => entries(random, PHRASES, () => random.pick([random.int(-999, 9999), 1200, 150, -500, 200]), 120),
      true,
      8,
    ),
    'skips comments and blank lines': totals(
      (random) => {
        const skipped = random.list(() =>
          random.pick(['', '# tea 99.00', '#tea 1', '#', '#end', '   ', '\t', '## a b', '#!x', '# café', '# 12']),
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
          const amounts = random.list(() => random.int(-999, 999) * random.pick([1, 1, 1_000_003]), { max: 4 });
          return [...amounts, -amounts.reduce((sum, cents) => sum + cents, 0)].map((cents) =>
            entry(random, name, cents),
          );
        });
        return [...settled, random.pick(['loan -0.00', 'loan -0']), 'owed -0.01', 'held 0.01'];
      },
      true,
      6,
      // Here stdin is a pipe, where the other checks give a file.
      command('python3 totals.py'),
    ),
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'print("rent: 800.00"); print("food: 31.75")' > totals.py`,
      floats: { edits: [{ file, from: 'from decimal import Decimal', to: 'Decimal = float' }] },
      'unordered-ties': { edits: [{ file, from: '(-totals[name], name)', to: '-totals[name]' }] },
      'one-word-names': { edits: [{ file, from: 'rsplit(maxsplit=1)', to: 'split()' }] },
      'needs-a-digit-before-the-point': {
        edits: [{ file, from: 'if line.strip() and', to: 'if line.strip() and " ." not in line and' }],
      },
      'reads-comments': { edits: [{ file, from: ' and not line.startswith("#")', to: '' }] },
    },
  },
});
