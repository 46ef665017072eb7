import { allOf, defineTest, type GeneratedCheck, generated, pythonScript, type Random, verdict } from 'evalfarm';

/** The third "Rework the helpers" of make-history.py. Any change to the script before it changes this hash. */
const CULPRIT = '2c223d6535f222236d3200d3ed68f4c2558de976';

function total([ranges = '', ...options]: string[]): number {
  const pages = new Set<number>();
  for (const [, first, last = first] of ranges.matchAll(/(\d+)(?:-(\d+))?/g)) {
    const ends = [Number(first), Number(last)];
    for (let page = Math.min(...ends); page <= Math.max(...ends); page++) pages.add(page);
  }
  const copies = options.includes('--copies') ? Number(options[options.indexOf('--copies') + 1]) : 1;
  return (options.includes('--duplex') ? Math.ceil(pages.size / 2) : pages.size) * copies;
}

function counts(args: (random: Random) => string[]): GeneratedCheck {
  return generated({
    input: (random) => ({ args: args(random) }),
    program: pythonScript('pages.py'),
    oracle: (run) => `${total(run.args)}`,
    count: 24,
  });
}

/** Short ranges among long ones, so that many lie inside another, touch it or repeat it. */
function nested({ int, pick, list }: Random): string[] {
  const start = pick([0, 85, 9990]);
  const range = (): string => {
    const first = start + int(1, 30);
    return pick([`${first}`, `${first}-${first + int(0, 3)}`, `${first}-${first + int(4, 20)}`]);
  };
  return [list(range, { min: 3, max: 12 }).join()];
}

/** Ranges that may overlap, with none inside another, and written in each way that came after the release. */
function newer({ int, pick, list, chance, shuffle }: Random): string[] {
  const range = (at: number): string => {
    const [first, last] = [5 * at + 1, 5 * at + int(1, 7)];
    return pick(['', ' ']) + (chance() ? `${last}-${first}` : `${first}-${last}`) + pick(['', ' ', ',']);
  };
  const ranges = pick(['', ',']) + shuffle(list(range, { min: 1, max: 4 })).join();
  return [ranges, ...(chance() ? ['--duplex'] : []), ...(chance(0.7) ? ['--copies', `${pick([2, 3, 0, 12])}`] : [])];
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
    'counts ranges inside a longer one once': async (context) =>
      allOf(
        verdict((await context.read('.git/HEAD')).trim() === 'ref: refs/heads/main', 'main is not checked out'),
        await counts(nested)(context),
      ),
    'keeps what was added since the release': {
      weight: 0,
      check: async (context) =>
        allOf(
          await counts(newer)(context),
          verdict((await context.read('README.md')).includes('--duplex'), 'README.md has lost its notes'),
        ),
    },
  },
  solutions: {
    wrong: {
      'mends-half-of-it': { edits: [{ file: 'spans.py', from: 'max(reached, last)', to: 'last' }] },
    },
  },
});
