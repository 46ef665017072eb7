import { type CheckFunction, defineTest, generated, nodeFunction, type Random, raises } from 'evalfarm';

// Only the result's sign counts, and it is tried both ways round.
const SIGNS = nodeFunction(`
  const { compareVersions } = await load('./versions.js');
  const sign = (order) => (typeof order === 'number' ? Math.sign(order) : order);
  return (a, b) => [sign(compareVersions(a, b)), sign(compareVersions(b, a))];`);

const VERSION = /^(\d+\.\d+\.\d+)(?:-([a-z\d-]+(?:\.[a-z\d-]+)*))?(?:\+[a-z\d-]+(?:\.[a-z\d-]+)*)?$/i;
const NUMBERS = '0 1 2 3 9 10 11 99 100 999 1000 65536'.split(' ');
/** What comes before those digits: nothing, zeros, or enough to pass 32 bits, 53 bits and the largest float. */
const LEADS = ['', '', '', '', '0', '00', '429496729', '900719925474099', '9'.repeat(30), '1'.repeat(310)];
const LABELS = [
  ...'0 1 2 10 11 007 7 00 a b A Z rc RC rc2 rc10 alpha alphabet beta dev SNAPSHOT x'.split(' '),
  ...'1a 10a 2a 1e3 0x1 0a 00a -1 - -- a-b a-1 a- Infinity NaN constructor'.split(' '),
];
/** A pattern that backtracks too much never gets to refuse a version with a label this long. */
const COMMIT = '3f786850e387550fdab836ed7e6dc881de23001b';
const ASCII = Array.from({ length: 128 }, (_, code) => String.fromCharCode(code));
const LABEL_CHARACTERS = ASCII.filter((character) => /[a-z\d-]/i.test(character));

function rankOfLists(a: string[], b: string[]): number {
  const [x, y] = [a[0], b[0]];
  if (x === undefined || y === undefined) return a.length - b.length;
  const [xIsNumber, yIsNumber] = [/^\d+$/.test(x), /^\d+$/.test(y)];
  if (xIsNumber !== yIsNumber) return xIsNumber ? -1 : 1;
  return (
    (xIsNumber ? Number(BigInt(x) - BigInt(y)) : Number(x > y) - Number(x < y)) || rankOfLists(a.slice(1), b.slice(1))
  );
}

function rank(first: string, second: string): number {
  const [, a = '', aLabels] = VERSION.exec(first) ?? [];
  const [, b = '', bLabels] = VERSION.exec(second) ?? [];
  return (
    rankOfLists(a.split('.'), b.split('.')) ||
    (aLabels && bLabels ? rankOfLists(aLabels.split('.'), bLabels.split('.')) : Number(!aLabels) - Number(!bLabels))
  );
}

function ranks(pair: (random: Random) => [string, string], count = 300): CheckFunction {
  const oracle = ([a, b]: [string, string]): number[] => [Math.sign(rank(a, b)), Math.sign(rank(b, a))];
  return generated({ input: pair, program: SIGNS, oracle, count });
}

/** Two numbers, which often differ only in their last digits. */
function numbers({ pick, chance }: Random): [string, string] {
  const lead = pick(LEADS);
  return [lead + pick(NUMBERS), (chance(0.3) ? pick(LEADS) : lead) + pick(NUMBERS)];
}

/** Two sets of three numbers, of which each is the same in both with this probability. */
function cores(random: Random, same: number): [string, string] {
  const pairs = [numbers(random), numbers(random), numbers(random)];
  // A leading zero changes the text, and not the number.
  const second = pairs.map(([a, b]) => (random.chance(1 - same) ? b : random.chance(0.1) ? `0${a}` : a));
  return random.chance(0.05) ? ['0.0.0', '0.0.0'] : [pairs.map(([a]) => a).join('.'), second.join('.')];
}

function labels({ list, pick, chance, text }: Random, min = 1, max = 3): string[] {
  return list(() => (chance(0.2) ? text(LABEL_CHARACTERS, { min: 1, max: 3 }) : pick(LABELS)), { min, max });
}

function suffix(random: Random, mark: string, probability = 0.5): string {
  return random.chance(probability) ? mark + labels(random).join('.') : '';
}

/** The version with a character or two added or lost, which seldom leaves it good. */
function damaged({ chance, pick, int }: Random, good: string): unknown {
  if (chance(0.1))
    return pick(['', '1', '1.2', '1.2.3.4', 'constructor', '__proto__', null, 1.2, [good], `${good}\n${good}`]);
  const at = pick([int(0, good.length), int(0, good.length), 0, good.length]);
  // The long s and the Kelvin sign turn into ASCII letters in the other case.
  const added = pick(chance(0.3) ? ASCII : ['', ...'..-+_ \n\rvx=éſ\u212a٣２\u00a0\ufeff', '.4', 'e1', '+a', '0x']);
  return good.slice(0, at) + added + good.slice(at + int(0, 1));
}

const file = 'versions.js';

export default defineTest({
  tags: ['javascript'],
  prompt: `Write versions.js, an ES module without packages that exports \`compareVersions(a, b)\` for use with sort():
it returns a negative number if a is older, a positive one if it is newer, and 0 if they rank the same. For example,
\`compareVersions('1.2.0', '1.10.0')\` is negative.

- A version is a string: three numbers joined by dots, then an optional \`-prerelease\`, then an optional \`+build\`.
  Each of those two is one or more labels joined by dots, and a label is one or more ASCII letters, digits and hyphens.
  A number is one or more digits, however many. Throw a TypeError for anything else.
- The three numbers decide first. If they are equal, a prerelease is older than the plain version.
- Prereleases compare label by label. Labels that are all digits compare as numbers, and are older than other labels,
  which compare in ASCII order. If one prerelease runs out of labels first, it is older.
- The build never matters.`,
  checks: {
    'compares the three numbers': ranks((random) => cores(random, 0.5)),
    'puts a prerelease just before its release': ranks((random) => {
      const [a, b] = cores(random, 0.8);
      return [a + suffix(random, '-', 1), b + suffix(random, '-', a === b ? 0 : 0.5)];
    }),
    'compares prereleases label by label': ranks((random) => {
      const shared = labels(random, 0, random.chance(0.05) ? 40 : 3);
      const two = labels(random, 2, 2);
      const [a, b] = random.pick([two, two, numbers(random), two.map((label) => random.pick(LEADS) + label)]);
      const lead = random.pick(['', '', '', 'a', 'a'.repeat(70)]);
      const first = [lead + a, ...labels(random, 0, 1)];
      const second = [...(random.chance(0.25) ? first : [lead + b]), ...labels(random, 0, 2)];
      return [`1.0.0-${[...shared, ...first].join('.')}`, `1.0.0-${[...shared, ...second].join('.')}`];
    }, 1100),
    'ignores the build': ranks((random) => {
      const [a, b] = cores(random, 0.9);
      const prerelease = (): string => random.pick(['', '', '-rc', '-rc.1', '-rc.01', '-rc.2', '-rc-1']);
      return [a + prerelease() + suffix(random, '+', 1), b + prerelease() + suffix(random, '+')];
    }),
    'throws a TypeError for a bad version only': generated({
      input: (random): unknown[] => {
        const endings = random.chance(0.05)
          ? [`-${COMMIT}`, `+${COMMIT}`]
          : ['', '-rc.1', '+b.7', '-a+b', '-a.b.c+d.e.f'];
        const good = `1.2.3${random.pick(endings)}`;
        if (random.chance(0.01)) return [good];
        const version = damaged(random, good);
        return random.shuffle([version, random.pick([good, version, '7.0.0', '1.2.3', '1.2.3-0'])]);
      },
      program: nodeFunction(`
        const { compareVersions } = await load('./versions.js');
        return (a, b) => typeof compareVersions(a, b);`),
      oracle: ([a, b]) =>
        [a, b].every((version) => typeof version === 'string' && VERSION.test(version))
          ? 'number'
          : raises('TypeError'),
      count: 1400,
    }),
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'export const compareVersions = () => -1;' > versions.js`,
      'locale-order': { edits: [{ file, from: 'a < b ? -1 : Number(a > b)', to: 'a.localeCompare(b)' }] },
      'prerelease-is-newer': {
        edits: [{ file, from: 'b.labels.length - a.labels.length', to: 'a.labels.length - b.labels.length' }],
      },
      'ignores-a-bad-ending': { edits: [{ file, from: ')?$`', to: ')?`' }] },
      'refuses-leading-zeros': { edits: [{ file, from: '`^(', to: '`^(?!0\\d)(' }] },
      'rounds-long-numbers': { edits: [{ file, from: 'Number(BigInt(a) - BigInt(b))', to: 'a - b' }] },
    },
  },
});
