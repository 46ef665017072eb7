import {
  type CommandOutput,
  type Comparison,
  defineTest,
  type GeneratedCheck,
  generated,
  pythonScript,
  type Random,
  sameOutput,
} from 'evalfarm';
import { onEach } from '../../inputs.ts';
import { refused } from '../../support.ts';

const UNITS = Object.entries({ d: 86_400, h: 3600, m: 60, s: 1 });

/** These may be refused, or read as the whole number that they stand for. */
const DOUBTFUL = new Map(
  Object.entries({ '60.0': 60, '1e3': 1000, '+5': 5, ' 5\n': 5, '1_000': 1000, '1,000': 1000, '-0': 0, '٣': 3 }),
);

function written(seconds: bigint): string {
  let left = seconds;
  const parts = UNITS.flatMap(([letter, size]) => {
    const count = left / BigInt(size);
    left %= BigInt(size);
    return count > 0 ? `${count}${letter}` : [];
  });
  return parts.join(' ') || '0s';
}

type Run = { args: string[] };

const COMPARED = {
  program: pythonScript('duration.py'),
  /** Null where the argument must be refused. */
  oracle: ({ args: [given = ''] }: Run): string | null =>
    /^\d+$/.test(given) || DOUBTFUL.has(given) ? written(BigInt(DOUBTFUL.get(given) ?? given)) : null,
  compare: (actual: CommandOutput, expected: string | null, { args: [given = ''] }: Run): Comparison =>
    expected === null || (DOUBTFUL.has(given) && actual.exitCode !== 0)
      ? refused({ ...actual, timedOut: false }, 2, 'a bad argument')
      : sameOutput(actual, expected),
};

function prints(seconds: (random: Random) => number): GeneratedCheck {
  return generated({ ...COMPARED, input: (random) => ({ args: [`${seconds(random)}`] }), count: 14 });
}

/** What is on stdin is no argument. */
function takes(...runs: (string | number | bigint | undefined)[]): GeneratedCheck {
  return onEach(
    runs.map((given) => ({ args: given === undefined ? [] : [`${given}`], stdin: '5\n' })),
    COMPARED,
  );
}

/** A time of day in which no unit is zero. */
const clock = ({ int }: Random): number => 3600 * int(1, 23) + 60 * int(1, 59) + int(1, 59);

/** Every choice of units, with this many of each. */
function choices(counts: number[]): number[] {
  return UNITS.reduce((sums, [, size], at) => sums.flatMap((sum) => [sum, sum + size * (counts[at] ?? 0)]), [0]).slice(
    1,
  );
}

const file = 'duration.py';

export default defineTest({
  tags: ['python', 'smoke'],
  prompt: `Write duration.py, which takes a number of seconds as its argument and prints it in days (d), hours (h),
minutes (m) and seconds (s). For example, \`python3 duration.py 3725\` prints \`1h 2m 5s\`.

Leave out any unit that is zero, except that no time at all is \`0s\`. If the argument is missing, negative or not a
whole number, print only a short message on stderr and exit with status 2.`,
  checks: {
    'splits into hours, minutes and seconds': prints(clock),
    // The longest are past 32 bits, 53 bits, 64 bits, the digits of a Decimal and the largest float.
    'counts days': takes(
      ...[1, 7, 31, 366, 1000, 50_000].map((days) => 86_400 * days + 3661),
      ...[14n, 17n, 20n, 40n, 320n].map((digits) => 10n ** digits + 1n),
      86_400n * 10n ** 15n - 1n,
      2 * 86_400 - 1,
    ),
    'leaves out units that are zero': takes(...choices([1, 1, 1, 1]), ...choices([100, 20, 10, 30]), 59, 3599, 86_399),
    'prints 0s for no time': takes(0, '00'),
    // Python also exits with 2 when there is no script, so good arguments must work too.
    'refuses bad arguments only': takes(
      ...[3661, '03661', undefined, '', ' ', '-', -1, -86_400, '-60.0', '-1e3', ' -5\n', 1.5, 0.5, -0.5],
      ...['soon', '5s', 'x5', '1 2', '2:00', 'nan', 'inf', '²', 'True', '1+1', '5\nx'],
      ...['.', '1,5', '1.2.3', '1e-3', '1.00000000000000000001', '--5', '+-5', '5-', '5_', '%s{}', ...DOUBTFUL.keys()],
    ),
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'print("1h 2m 5s")' > duration.py`,
      'no-days': { edits: [{ file, from: '("d", 86400), ', to: '' }] },
      'inner-zeros': { edits: [{ file, from: 'if count:', to: 'if count or parts:' }] },
      'blank-for-zero': { edits: [{ file, from: ' or "0s"', to: '' }] },
      'takes-negatives': { edits: [{ file, from: '.isdecimal()', to: '.lstrip("-").isdecimal()' }] },
      'goes-through-a-float': { edits: [{ file, from: 'int(sys.argv[1])', to: 'int(float(sys.argv[1]))' }] },
    },
  },
});
