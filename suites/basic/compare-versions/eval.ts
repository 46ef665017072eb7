import { type CheckFunction, defineTest, generated, nodeFunction, type Random, raises } from 'evalfarm';

// Only the result's sign counts, and it is tried both ways round.
const SIGNS = nodeFunction(`
  const { compareVersions } = await load('./versions.js');
  const sign = (order) => (typeof order === 'number' ? Math.sign(order) : order);
  return (a, b) => [sign(compareVersions(a, b)), sign(compareVersions(b, a))];`);

const VERSION = /^(\d+\.\d+\.\d+)(?:-([a-z\d-]+(?:\.[a-z\d-]+)*))?(?:\+[a-z\d-]+(?:\.[a-z\d-]+)*)?$/i;
const NUMBERS = [0, 1, 2, 9, 10, 11, 99, 100, 999, 1000, 65536, 20240131, 2 ** 32, 2 ** 32 + 1, 10 ** 15, 10 ** 15 + 1];
const LABELS = [
  ...'0 1 2 10 11 007 7 00 20240131120000 20240131120001'.split(' '),
  ...'a b A Z rc RC rc2 rc10 alpha alphabet 1a 10a 2a 1e3 0x1 -1 - -- a-b a-1 a- Infinity'.split(' '),
];

function rankOfLists(a: string[], b: string[]): number {
  const [x, y] = [a[0], b[0]];
  if (x === undefined || y === undefined) return a.length - b.length;
  const [xIsNumber, yIsNumber] = [/^\d+$/.test(x), /^\d+$/.test(y)];
  if (xIsNumber !== yIsNumber) return xIsNumber ? -1 : 1;
  return (xIsNumber ? Number(x) - Number(y) : Number(x > y) - Number(x < y)) || rankOfLists(a.slice(1), b.slice(1));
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

/** Two sets of three numbers, of which each is the same in both with this probability. */
function cores({ pick, chance }: Random, same: number): [string, string] {
  const first = [pick(NUMBERS), pick(NUMBERS), pick(NUMBERS)];
  return [first.join('.'), first.map((number) => (chance(1 - same) ? pick(NUMBERS) : number)).join('.')];
}

function labels({ list, pick }: Random, min = 1, max = 3): string[] {
  return list(() => pick(LABELS), { min, max });
}

function suffix(random: Random, mark: string, probability = 0.5): string {
  return random.chance(probability) ? mark + labels(random).join('.') : '';
}

/** A good version with a character or two added or lost, which seldom leaves it good. */
function damaged(random: Random): unknown {
  if (random.chance(0.1)) return random.pick(['', '1', '1.2', '1.2.3.4', 'v1.2.3', '1.2.3\n', '1.2.3+a+b', null, 1.2]);
  const good = random.pick(['1.2.3', '1.2.3-rc.1', '1.2.3+b.7', '1.2.3-a+b']);
  const at = random.int(0, good.length);
  const added = random.pick(['', ...'.-+_ \nvx=,*^[/:', '.4', 'e1']);
  return good.slice(0, at) + added + good.slice(at + random.int(0, 1));
}

const file = 'versions.js';

export default defineTest({
  tags: ['javascript'],
  prompt: `Write versions.js, an ES module without packages that exports \`compareVersions(a, b)\` for use with sort():
it returns a negative number if a is older, a positive one if it is newer, and 0 if they rank the same. For example,
\`compareVersions('1.2.0', '1.10.0')\` is negative.

- A version is three numbers joined by dots, then an optional \`-prerelease\`, then an optional \`+build\`. Each of
  those two is one or more labels joined by dots, and a label is one or more letters, digits and hyphens. Throw a
  TypeError for anything else.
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
      const start = ['1.0.0-', labels(random, 0, 6).map((label) => `${label}.`)].flat().join('');
      const first = labels(random, 1, 2);
      const second = random.chance(0.25) ? [...first, ...labels(random, 0, 2)] : labels(random, 1, 2);
      return [start + first.join('.'), start + second.join('.')];
    }, 1500),
    'ignores the build': ranks((random) => {
      const [a, b] = cores(random, 0.9);
      const prerelease = (): string => random.pick(['', '-rc', '-rc.1', '-rc.2']);
      return [a + prerelease() + suffix(random, '+', 1), b + prerelease() + suffix(random, '+')];
    }),
    'throws a TypeError for a bad version only': generated({
      input: (random): unknown[] => {
        const version = damaged(random);
        return random.pick([
          [version, '7.0.0'],
          ['1.2.3', version],
          [version, version],
        ]);
      },
      program: nodeFunction(`
        const { compareVersions } = await load('./versions.js');
        return (a, b) => typeof compareVersions(a, b);`),
      oracle: (pair) => (pair.every((version) => VERSION.test(String(version))) ? 'number' : raises('TypeError')),
      count: 1000,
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
    },
  },
});
