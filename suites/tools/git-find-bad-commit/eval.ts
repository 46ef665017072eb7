import {
  allOf,
  type CheckContext,
  type Comparison,
  defineTest,
  type GeneratedCheck,
  generated,
  pythonScript,
  type Random,
  verdict,
} from 'evalfarm';

/** The third "Rework the helpers" of make-history.py. Any change to the script before it changes this hash. */
const CULPRIT = '2c223d6535f222236d3200d3ed68f4c2558de976';

/** The last commit that make-history.py makes. */
const TIP = 'c2955638d734a2b454fb0283991fc706a6750e3d';

interface Job {
  ranges: string;
  copies?: number;
  isDuplex?: boolean;
  hasOptionsFirst?: boolean;
}

function total({ ranges, copies = 1, isDuplex }: Job): number {
  const pages = new Set<number>();
  for (const [, first, last = first] of ranges.matchAll(/(\d+)(?: *- *(\d+))?/g)) {
    const ends = [Number(first), Number(last)];
    for (let page = Math.min(...ends); page <= Math.max(...ends); page++) pages.add(page);
  }
  return (isDuplex ? Math.ceil(pages.size / 2) : pages.size) * copies;
}

function argsOf({ ranges, copies, isDuplex, hasOptionsFirst }: Job): string[] {
  const options = [...(isDuplex ? ['--duplex'] : []), ...(copies === undefined ? [] : ['--copies', `${copies}`])];
  return hasOptionsFirst ? [...options, ranges] : [ranges, ...options];
}

function counts(job: (random: Random) => Job): GeneratedCheck {
  return generated({
    input: (random) => {
      const drawn = job(random);
      return { args: argsOf(drawn), total: total(drawn) };
    },
    program: pythonScript('pages.py'),
    oracle: (run) => `${run.total}`,
    count: 28,
  });
}

/** A job with these ranges, which uses each way to write one that came after the release. */
function written({ pick, chance, shuffle }: Random, spans: number[][]): Job {
  const parts = shuffle(spans).map(
    (ends) => pick(['', ' ', '  ', '\t']) + shuffle(ends).join(pick(['-', '-', ' - '])) + pick(['', ' ', ',', ',,']),
  );
  return {
    ranges: pick(['', ',']) + parts.join(),
    copies: pick([undefined, undefined, 2, 3, 1, 0, 12]),
    isDuplex: chance(),
    hasOptionsFirst: chance(),
  };
}

/** Short ranges among long ones, so that many lie inside another, touch it or repeat it. */
function nested(random: Random): Job {
  const { int, pick, list, chance } = random;
  const [start, width] = [pick([0, 0, 85, 999_990]), pick([8, 30, 30, 3000])];
  const span = (): number[] => {
    const first = start + int(1, width);
    return pick([[first], [first, first + int(0, 1)], [first, first + int(0, 3)], [first, first + int(2, width)]]);
  };
  const spans = list(span, { min: 3, max: width > 30 ? 1500 : 14 });
  return chance() ? written(random, spans) : { ranges: spans.map((ends) => ends.join('-')).join() };
}

/** Ranges that may overlap, with none inside another. There may be none at all. */
function newer(random: Random): Job {
  const { int, list, chance } = random;
  const span = (at: number): number[] => (chance(0.25) ? [5 * at + 3] : [5 * at + 1, 5 * at + int(1, 7)]);
  return written(random, list(span, { max: 5 }));
}

/** The commits, the notes in the README, and the help text. */
async function keepsTheRest({ exec, read }: CheckContext): Promise<Comparison> {
  const { stdout, exitCode } = await exec(`git merge-base --is-ancestor ${TIP} main && git show ${TIP}:README.md`);
  const readme = await read('README.md');
  const lost = stdout.split(/\.?\n/).find((line) => !readme.includes(line));
  return allOf(
    verdict(exitCode === 0, 'main has lost commits'),
    verdict(lost === undefined, `README.md has lost "${lost}"`),
    verdict((await exec('python3 pages.py --help')).stdout.includes('such as 1-3,7'), '--help has lost its example'),
  );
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
        const hashes = (await read('culprit.txt')).toLowerCase().match(/\b[0-9a-f]{7,40}\b[~^]?/g) ?? [];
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
      check: async (context) => allOf(await counts(newer)(context), await keepsTheRest(context)),
    },
  },
  solutions: {
    wrong: {
      'counts-nothing-as-one': { edits: [{ file: 'spans.py', from: 'return total', to: 'return total or 1' }] },
      'mends-half-of-it': { edits: [{ file: 'spans.py', from: 'max(reached, last)', to: 'last' }] },
    },
  },
});
