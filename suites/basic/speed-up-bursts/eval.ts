import {
  allOf,
  type CheckFunction,
  defineTest,
  fastEnough,
  generated,
  pythonScript,
  type Random,
  sameData,
  sameOutput,
  shellQuote,
  verdict,
} from 'evalfarm';
import { seeded } from '../../inputs.ts';
import { lines, scratchPath } from '../../support.ts';

const REQUESTS = 150_000;
const DAY = 86_400;
const START = 1_700_000_000;

// Given on the command line, so that neither it nor its output is ever a file that the graded code could read.
const BASELINE = `
import bisect, sys
window, times = int(sys.argv[1]), {}
for line in open(sys.argv[2]):
    time, client = line.split()
    times.setdefault(client, []).append(int(time))
peaks = []
for client, own in times.items():
    own.sort()
    peaks.append((-max(bisect.bisect_left(own, time + window) - at for at, time in enumerate(own)), client))
for peak, client in sorted(peaks):
    print(client, -peak)
`;

/** Linear and n log n programs take 1 to 4 times the baseline. Quadratic ones take hundreds of times or more. */
function fastWith(window: number, request: (below: (limit: number) => number, line: number) => string): CheckFunction {
  return async (context) => {
    const below = seeded(window);
    const log = scratchPath();
    await context.write(log, Array.from({ length: REQUESTS }, (_, line) => `${request(below, line)}\n`).join(''));
    return fastEnough(context, {
      command: `python3 bursts.py ${window} ${log}`,
      // With -I, no module in the workspace can slow the baseline down or listen in on it.
      baseline: `python3 -I -c ${shellQuote(BASELINE)} ${window} ${log}`,
      factor: 20,
    });
  };
}

type Run = { args: string[]; files: { 'unseen.log': string } };

const CLIENTS = [
  ...[
    'b',
    'a',
    'B',
    'ab',
    'a-b',
    'a!',
    '_',
    'web-10',
    'web-9',
    '10',
    '9',
    '09',
    '-1',
    'é',
    'É',
    'e\u0301',
    '茶',
    '#x',
    '::1',
  ],
  ...['10.0.0.9', '10.0.0.10', '10.0.0.9:80', 'a,b', '"a"', '%s{0}', `${'x'.repeat(70)}1`, `${'x'.repeat(70)}2`],
];

/** Out of order, with repeated times, tied clients, and requests exactly one window apart. */
function smallLog({ int, pick, list, chance, shuffle }: Random): Run {
  const window = pick([10, 1, 0, 2, 60, 7200, 400 * DAY, -5]);
  // Some are too large for 32 bits, a float or 64 bits.
  const starts = list(() => pick([0n, 95n, -12n, BigInt(START), 2n ** 32n, 2n ** 60n, 2n ** 64n]), { min: 1, max: 2 });
  const clients = shuffle(CLIENTS).slice(0, pick([1, 2, 4, 12, CLIENTS.length]));
  const time = (): string => `${pick(starts) + BigInt(window * int(0, 3) + pick([0, 0, 1, -1, window >> 1]))}`;
  const padded = (digits: string): string => (chance(0.1) ? digits.replace(/\d/, '0$&') : digits);
  // All of these have always been white space.
  const spaces = chance(0.3) ? [' ', '\t', '   ', '\f', '\u00a0'] : [' '];
  const margin = (): string => (chance(0.1) ? pick(spaces) : '');
  const request = (): string => margin() + padded(time()) + pick(spaces) + pick(clients) + margin();
  const requests = chance(0.1) ? [] : list(request, { min: 1, max: 80 });
  const log = lines(...requests).replaceAll('\n', pick(['\n', '\n', '\r\n', '\r']));
  return { args: [`${window}`, 'unseen.log'], files: { 'unseen.log': chance(0.3) ? log.trimEnd() : log } };
}

function report({ args: [window = ''], files }: Run): string {
  const requests = [...files['unseen.log'].matchAll(/(\S+)\s+(\S+)/g)].map(([, time = '', client = '']) => ({
    time: BigInt(time),
    client,
  }));
  const peaks = new Map<string, number>();
  for (const { time: start, client } of requests) {
    const inside = requests.filter(
      (other) => other.client === client && other.time >= start && other.time < start + BigInt(window),
    );
    peaks.set(client, Math.max(peaks.get(client) ?? 0, inside.length));
  }
  return lines(...[...peaks].sort(([a, x], [b, y]) => y - x || (a < b ? -1 : 1)).map((peak) => peak.join(' ')));
}

const sameReport = generated({
  input: smallLog,
  program: pythonScript('bursts.py'),
  oracle: report,
  // Line endings count, even the last.
  compare: (actual, text) => sameOutput(actual, text, ({ stdout }) => sameData(stdout.split('\n'), text.split('\n'))),
  count: 45,
});

export default defineTest({
  tags: ['python'],
  prompt: `\`python3 bursts.py 60 requests.log\` is fine on this small log, but it never finishes on a real one. Make it
take a second or so on 150,000 lines, with exactly the same output as now. Some logs have thousands of clients and some
only one or two, and the window can be hours long. Keep to Python and its standard library.`,
  checks: {
    // Nearly half of the requests are from clients that make no other.
    'is fast with many clients': fastWith(
      6 * 3600,
      (below, line) => `${START + below(7 * DAY)} ${line % 9 < 4 ? line.toString(36) : `C${below(5000)}`}`,
    ),
    // One client is in order at first, and gets busier all day, so that window after window sets a record.
    // The other has a crowded second, and single requests over many years.
    'is fast with two clients and a long window': fastWith(DAY / 2, (below, line) => {
      if (below(2) === 0) return `${START + (line < REQUESTS / 2 ? line : Math.max(below(DAY), below(DAY)))} rising`;
      return `${START - (below(10) === 0 ? below(7000 * DAY) : 0)} bursty`;
    }),
    'gives the same report': {
      weight: 0,
      check: async (context) => {
        // A pipe, as from zcat, can be read only once and has no size.
        const piped = await context.exec(`printf '1 a\\n2 b\\n3 b\\n' | python3 bursts.py 60 /dev/stdin`);
        const { score, reason } = sameOutput({ ...piped, files: {} }, 'b 2\na 1');
        return allOf(await sameReport(context), verdict(score === 1, `with a pipe as the log: ${reason}`));
      },
    },
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'print("web-1 3", "batch 2", "web-2 1", sep="\\n")' > bursts.py`,
      'closed-window': { edits: [{ file: 'bursts.py', from: '>= window', to: '> window' }] },
      'other-line-endings': {
        edits: [
          {
            file: 'bursts.py',
            from: '        print(client, found[client])',
            to: '        print(client, found[client], end="\\r\\n")',
          },
        ],
      },
      'assumes-order': { edits: [{ file: 'bursts.py', from: '    times.sort()\n', to: '' }] },
    },
  },
});
