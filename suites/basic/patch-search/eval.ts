import {
  allOf,
  type CheckFunction,
  defineTest,
  generated,
  pythonScript,
  type Random,
  sameData,
  verdict,
} from 'evalfarm';

/** How many lines that do not match lie before, between and after the matches. */
type Gaps = (random: Random, reach: number) => number[];
type Search = { args: string[]; files: { 'unseen.txt': string } };

const PATTERN = 'f.r|^elm$';
const MATCHING = ['fir', 'elm', '  a fir, für fir  ', '2:fir'];
const OTHERS = ['ash', 'beech', '', 'cedar', '  ', '--', 'elms', '\tÖl ', '3-date'];

function expected({ args, files }: Search): { stdout: string; exitCode: number } {
  const lines = files['unseen.txt'].split(/\r?\n|\f/);
  if (lines.at(-1) === '') lines.pop();
  const pattern = new RegExp(PATTERN, args.includes('-i') ? 'i' : '');
  const matches = lines.flatMap((line, at) => (pattern.test(line) ? at : []));
  const reach = args.includes('--context') ? Number(args[args.indexOf('--context') + 1]) : undefined;
  const shown = [...lines.keys()].filter((at) => matches.some((match) => Math.abs(match - at) <= (reach ?? 0)));
  const printed = shown.map((at, place) => {
    const isApart = reach !== undefined && at > (shown[place - 1] ?? at) + 1;
    const number = args.includes('-n') ? `${at + 1}${matches.includes(at) ? ':' : '-'}` : '';
    return `${isApart ? '--\n' : ''}${number}${lines[at]}\n`;
  });
  return { stdout: printed.join(''), exitCode: matches.length > 0 ? 0 : 1 };
}

/** `reaches` are the values of --context. With none, the option is not given. */
function searches(reaches: number[], gaps: Gaps, numbered = 0, count = 16): CheckFunction {
  const input = (random: Random): Search => {
    const { pick, chance, list } = random;
    const reach = reaches.length > 0 ? pick(reaches) : undefined;
    const ignoresCase = chance(0.3);
    const others = ignoresCase ? OTHERS : [...OTHERS, 'FIR', 'Elm'];
    const lines = gaps(random, reach ?? 1).flatMap((gap, at) => [
      ...(at > 0 ? [pick(ignoresCase ? ['FIR', 'Elm', 'fir'] : MATCHING)] : []),
      ...list(() => pick(others), { min: gap, max: gap }),
    ]);
    // The program has always ended a line at each of these.
    const ending = pick(reach === undefined ? ['\n', '\r\n', '\f'] : ['\n', '\n', '\n', '\r\n']);
    const option = reach === undefined ? [] : ['--context', `${reach}`];
    const rest = [...(ignoresCase ? ['-i'] : []), ...(chance(numbered) ? ['-n'] : []), PATTERN, 'unseen.txt'];
    return {
      args: chance(0.2) ? [...rest, ...option] : [...option, ...rest],
      files: { 'unseen.txt': lines.join(ending) + (lines.length === 0 || chance(0.3) ? '' : ending) },
    };
  };
  return generated({
    input,
    program: pythonScript('search.py'),
    oracle: expected,
    // Blank lines count, even at the end.
    compare: ({ stdout, stderr, exitCode }, wanted) =>
      allOf(
        verdict(
          exitCode === wanted.exitCode,
          `expected exit ${wanted.exitCode}, got ${exitCode} ${stderr.trim().slice(-200)}`,
        ),
        sameData(stdout.split('\n'), wanted.stdout.split('\n')),
      ),
    count,
  });
}

const anyGaps: Gaps = ({ list, int }, reach) => list(() => int(0, 2 * reach + 2), { min: 1, max: 6 });
const file = 'search.py';

export default defineTest({
  tags: ['python'],
  prompt: `Add a \`--context N\` option to search.py that also prints the N lines before and after each match.

No line should be printed twice. Where lines were left out between two printed ones, put a line with just \`--\`, even
if N is 0. With -n, a line that is only context has a dash after its number in place of the colon, so
\`python3 search.py -n --context 1 whisk recipe.txt\` prints:

2-Crack the eggs.
3:Add milk and whisk.
4-Rest the batter.

Without the new option, the program must behave as it does now.`,
  checks: {
    'prints the lines around a match': searches([1, 2, 3, 12], ({ int }, reach) => [
      reach + int(0, 3),
      reach + int(0, 3),
    ]),
    'stops at both ends of the file': searches(
      [2, 1, 3, 1000],
      ({ int, pick }, reach) => {
        const [near, far] = [int(0, Math.min(reach - 1, 14)), int(0, 6)];
        return pick([[near, far], [far, near], [near, near], [near]]);
      },
      0,
      20,
    ),
    'joins groups that overlap or touch': searches([1, 2, 3], ({ list, pick }, reach) => [
      reach + 1,
      ...list(() => pick([2 * reach, 0, 1, reach, 2 * reach - 1]), { min: 1, max: 5 }),
      reach + 1,
    ]),
    'separates groups that are apart': searches([1, 0, 2, 3], ({ list, int, pick }, reach) => [
      reach + int(0, 2),
      2 * reach + 1,
      ...list(() => 2 * reach + pick([1, 0, 2, 9]), { max: 4 }),
      reach + int(0, 2),
    ]),
    'numbers context with a dash': searches([1, 2, 0, 4], anyGaps, 1, 24),
    'is unchanged without the option': { weight: 0, check: searches([], anyGaps, 0.5, 24) },
  },
  solutions: {
    wrong: {
      'hard-coded': {
        edits: [
          {
            file,
            from: '    previous = None\n',
            to: `    if args.context:
        return print("2-Crack the eggs.", "3:Add milk and whisk.", "4-Rest the batter.", sep="\\n")
    previous = None
`,
          },
        ],
      },
      'wraps-around': { edits: [{ file, from: 'max(0, match - reach)', to: 'match - reach' }] },
      'repeats-lines': { edits: [{ file, from: 'sorted(set(shown))', to: 'shown' }] },
      'always-separates': { edits: [{ file, from: 'if args.context is not None and previous', to: 'if previous' }] },
      'no-separator-for-zero': { edits: [{ file, from: 'args.context is not None', to: 'args.context' }] },
      'colons-only': { edits: [{ file, from: 'else "-"', to: 'else ":"' }] },
    },
  },
});
