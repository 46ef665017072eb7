import {
  allOf,
  type CheckContext,
  type CommandOutput,
  type Comparison,
  defineTest,
  type GeneratedCheck,
  generated,
  pythonScript,
  type Random,
  sameData,
  sameOutput,
  verdict,
} from 'evalfarm';
import { onEach } from '../../inputs.ts';

/** How many lines that do not match lie before, between and after the matches. */
type Gaps = (random: Random, reach: number) => number[];
type Search = { args: string[]; files: Record<string, string> };
/** `isQuiet` means that stderr is empty. Where the wording is argparse's, there is no `stdout`. */
type Outcome = { stdout?: string; exitCode: number; isQuiet: boolean };

const LINES = [
  ...[
    'fir',
    'ash',
    'elm',
    '',
    'beech',
    '  a fir, für fir  ',
    'FIR',
    '  ',
    '--',
    '',
    'elms',
    '2:fir',
    '3-1-date',
    'Elm',
  ],
  ...['\tÖl ', 'öl', 'Straße', '\ufeffelm', '# @x {0} %s \\n', '--context=x', 'e\u0301\0\x1b[1m'],
];
/** The program has always ended a line at each of these. */
const ENDINGS = ['\n', '\r\n', '\r', '\f', '\v', '\x1c', '\x85', '\u2028'];
const PATTERNS = [
  'f.r|^elm$',
  'fir',
  '^$',
  '\\s$',
  '^\\d',
  'öl|ss',
  'FIR',
  '^\\S+$',
  '(.)\\1',
  '[^a-z]',
  ' fir',
  '^\\w+$',
];
/** They match every line or none, or look like something else on a command line. */
const ODD_PATTERNS = ['', 'x*', 'oak', 'ash\\selm', '(?i)elm', '-1', '@x', '--context=x'];

/** In Python, `\w` knows all letters, a byte order mark is no space, and flags may stand in the pattern. */
function regExp(pattern: string, ignoresCase: boolean): RegExp {
  const source = pattern.replace('\\w', '[\\p{L}\\d_]').replace('\\S', '[\\S\\ufeff]').replace('(?i)', '');
  return new RegExp(source, ignoresCase || pattern.startsWith('(?i)') ? 'iu' : 'u');
}

function expected({ args, files }: Search): Outcome {
  const lines = Object.values(files)
    .join()
    .split(new RegExp(ENDINGS.join('|')));
  if (lines.at(-1) === '') lines.pop();
  const has = (option: RegExp): boolean => args.some((arg) => option.test(arg));
  const pattern = regExp(`${args.find((arg) => [...PATTERNS, ...ODD_PATTERNS].includes(arg))}`, has(/^(-n?i|--i)/));
  const matches = new Set(lines.flatMap((line, at) => (pattern.test(line) ? at : [])));
  const reach = args.includes('--context') ? Number(args[args.indexOf('--context') + 1]) : undefined;
  const isNear = (at: number): boolean => [...matches].some((match) => Math.abs(match - at) <= (reach ?? 0));
  const shown = [...lines.keys()].filter((at) => matches.has(at) || isNear(at));
  const printed = shown.map((at, place) => {
    const isApart = reach !== undefined && at > (shown[place - 1] ?? at) + 1;
    const number = has(/^(-i?n|--l)/) ? `${at + 1}${matches.has(at) ? ':' : '-'}` : '';
    return `${isApart ? '--\n' : ''}${number}${lines[at]}\n`;
  });
  return { stdout: printed.join(''), exitCode: matches.size > 0 ? 0 : 1, isQuiet: true };
}

/** Blank lines count, even at the end. */
function compare({ stdout, stderr, exitCode }: CommandOutput, wanted: Outcome): Comparison {
  const complaint = stderr.trim().slice(-200);
  return allOf(
    verdict(exitCode === wanted.exitCode, `expected exit ${wanted.exitCode}, got ${exitCode} ${complaint}`),
    sameData(stdout.split('\n'), (wanted.stdout ?? stdout).split('\n')),
    verdict(wanted.isQuiet === (complaint === ''), `on stderr: ${complaint || 'nothing'}`),
  );
}

/** `reaches` are the values of --context, and `numbering` the ways to ask for line numbers. */
function searches(reaches: number[], gaps: Gaps, numbering: string[] = [], count = 15): GeneratedCheck {
  const input = (random: Random): Search => {
    const { pick, chance, int } = random;
    const [reach, pattern, ignoresCase] = [pick(reaches), pick(PATTERNS), chance(0.3)];
    const some = (length: number, isMatch: boolean): string[] => {
      const pool = LINES.filter((line) => regExp(pattern, ignoresCase).test(line) === isMatch);
      const [first, step] = [int(0, 19), pick([1, 1, 0])];
      return Array.from({ length }, (_, at) => `${pool[(first + step * at) % pool.length]}`);
    };
    const lines = gaps(random, reach).flatMap((gap, at) => [...some(at > 0 ? 1 : 0, true), ...some(gap, false)]);
    const ending = chance(0.4) ? pick(ENDINGS) : '\n';
    const flags = [
      ...(ignoresCase ? [pick(['-i', '--ignore-case'])] : []),
      ...(numbering.length > 0 ? [pick(numbering)] : []),
    ];
    const words = [...flags, pattern, 'unseen.txt'];
    return {
      args: words.toSpliced(int(0, words.length), 0, '--context', `${reach}`),
      files: { 'unseen.txt': lines.join(ending) + (lines.length === 0 || chance(0.3) ? '' : ending) },
    };
  };
  return generated({ input, program: pythonScript('search.py'), oracle: expected, compare, count });
}

const aroundOneMatch = searches(
  [1, 2, 3, 12, 1100],
  ({ int }, reach) => [reach + int(0, 3), reach + int(0, 3)],
  [],
  12,
);

const MIXED = [...LINES, ...LINES].map((line, at) => line + ENDINGS[at % ENDINGS.length]).join('');
const FLAGS = [['-n'], ['-i'], [], ['--line-numbers', '--ignore-case'], ['-in'], ['-n', '-i', '-n'], ['--line', '--i']];
/** Command lines that search nothing. /bin/sh is not UTF-8. */
const NO_SEARCH: Record<string, Outcome> = {
  '--help': { exitCode: 0, isQuiet: true },
  '-h': { exitCode: 0, isQuiet: true },
  fir: { stdout: '', exitCode: 2, isQuiet: false },
  'fir recipe.txt 1': { stdout: '', exitCode: 2, isQuiet: false },
  '-z fir recipe.txt': { stdout: '', exitCode: 2, isQuiet: false },
  'fir missing.txt': { stdout: '', exitCode: 1, isQuiet: false },
  '( recipe.txt': { stdout: '', exitCode: 1, isQuiet: false },
  '. /bin/sh': { stdout: '', exitCode: 1, isQuiet: false },
};

const asBefore = onEach<Search, CommandOutput, Outcome>(
  [
    ...[...PATTERNS, ...ODD_PATTERNS].map((pattern, at) => ({
      args: [...(FLAGS[at % FLAGS.length] ?? []), ...(pattern.startsWith('--') ? ['--'] : []), pattern, 'unseen.txt'],
      files: { 'unseen.txt': MIXED + (at % 2 ? 'elm' : '') },
    })),
    ...['öl|ss', '^\\S+$', 'FIR'].map((pattern) => ({ args: [pattern, '-i', 'a [b]*'], files: { 'a [b]*': MIXED } })),
    { args: ['fir', '-'], files: { '-': MIXED } },
    { args: ['', 'unseen.txt'], files: { 'unseen.txt': '' } },
    { args: ['fir', 'unseen.txt', '-n'], files: { 'unseen.txt': `${MIXED.repeat(200)}${'ö'.repeat(40_000)}fir` } },
    ...Object.keys(NO_SEARCH).map((line) => ({ args: line.split(' '), files: {} })),
  ],
  { program: pythonScript('search.py'), oracle: (run) => NO_SEARCH[run.args.join(' ')] ?? expected(run), compare },
);

/** A pipe can be read only once, and has no size. */
async function readsPipe({ exec }: CheckContext, options: string, printed: string): Promise<Comparison> {
  const result = await exec(`printf 'ash\\nfir\\n' | python3 search.py ${options} fir /dev/stdin`);
  const { score, reason } = sameOutput({ ...result, files: {} }, printed);
  return verdict(score === 1, `with a pipe as the file: ${reason}`);
}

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
    'prints the lines around a match': async (context) =>
      allOf(await aroundOneMatch(context), await readsPipe(context, '--context 1', 'ash\nfir')),
    'stops at both ends of the file': searches(
      [2, 1, 3, 1000, 100_000],
      ({ int, pick }, reach) => {
        const [near, far] = [int(0, Math.min(reach - 1, 14)), int(0, 6)];
        return pick([[near, far], [far, near], [near, near], [near], [0], [0, 0]]);
      },
      [],
      22,
    ),
    'joins groups that overlap or touch': searches([1, 2, 3, 300], ({ list, pick }, reach) => [
      reach + 1,
      ...list(() => pick([2 * reach, 0, 1, reach, 2 * reach - 1]), { min: 1, max: 5 }),
      reach + 1,
    ]),
    'separates groups that are apart': searches([1, 0, 2, 3], ({ list, int, pick }, reach) => [
      reach + int(0, 2),
      2 * reach + 1,
      ...list(() => 2 * reach + pick([1, 0, 2, 9, 300]), { max: 12 }),
      reach + int(0, 2),
    ]),
    'numbers context with a dash': searches(
      [1, 2, 0, 4],
      ({ list, int, chance }, reach) => list(() => (chance(0.08) ? 1000 : int(0, 2 * reach + 2)), { min: 1, max: 8 }),
      ['-n', '--line-numbers'],
      24,
    ),
    'is unchanged without the option': {
      weight: 0,
      check: async (context) => allOf(await asBefore(context), await readsPipe(context, '-n', '2:fir')),
    },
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
      'loses-a-long-option': { edits: [{ file, from: '"--line-numbers"', to: 'dest="line_numbers"' }] },
      'colons-only': { edits: [{ file, from: 'else "-"', to: 'else ":"' }] },
    },
  },
});
