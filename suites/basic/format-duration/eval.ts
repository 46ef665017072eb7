import {
  type CommandOutput,
  type Comparison,
  defineTest,
  type GeneratedCheck,
  generated,
  pythonScript,
  type Random,
  sameLines,
  sameOutput,
} from 'evalfarm';
import { onEach } from '../../inputs.ts';
import { refused } from '../../support.ts';

const UNITS = Object.entries({ d: 86_400, h: 3600, m: 60, s: 1 });

function written(seconds: number): string {
  let left = seconds;
  const parts = UNITS.flatMap(([letter, size]) => {
    const count = Math.floor(left / size);
    left %= size;
    return count > 0 ? `${count}${letter}` : [];
  });
  return parts.join(' ') || '0s';
}

const COMPARED = {
  program: pythonScript('duration.py'),
  /** Null where the argument must be refused. */
  oracle: ({ args: [given = ''] }: { args: string[] }): string | null =>
    /^\d+$/.test(given) ? written(Number(given)) : null,
  compare: (actual: CommandOutput, expected: string | null): Comparison =>
    expected === null
      ? refused({ ...actual, timedOut: false }, 2, 'a bad argument')
      : sameOutput(actual, expected, sameLines),
};

function prints(seconds: (random: Random) => number): GeneratedCheck {
  return generated({ ...COMPARED, input: (random) => ({ args: [`${seconds(random)}`] }), count: 25 });
}

function takes(...runs: (string | number | undefined)[]): GeneratedCheck {
  return onEach(
    runs.map((given) => ({ args: given === undefined ? [] : [`${given}`] })),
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
    'counts days': prints((random) => 86_400 * random.int(1, random.pick([9, 40, 2000, 3_000_000])) + clock(random)),
    'leaves out units that are zero': takes(...choices([1, 1, 1, 1]), ...choices([100, 20, 10, 30]), 59, 3599),
    'prints 0s for no time': takes(0, '00'),
    // Python also exits with 2 when there is no script, so good arguments must work too.
    'refuses bad arguments only': takes(
      ...[3661, '03661', undefined, '', ' ', '-', -1, -5, -86_400, 1.5, 0.5, -0.5],
      ...['soon', '5s', 'x5', '1 2', '1:30', 'nan', 'inf', '²'],
    ),
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'print("1h 2m 5s")' > duration.py`,
      'no-days': { edits: [{ file, from: '("d", 86400), ', to: '' }] },
      'inner-zeros': { edits: [{ file, from: 'if count:', to: 'if count or parts:' }] },
      'blank-for-zero': { edits: [{ file, from: ' or "0s"', to: '' }] },
      'takes-negatives': { edits: [{ file, from: '.isdecimal()', to: '.lstrip("-").isdecimal()' }] },
    },
  },
});
