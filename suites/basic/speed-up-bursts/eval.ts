import { type CheckFunction, defineTest, fastEnough, sameLines, shellQuote } from 'evalfarm';
import { lines, scratchPath } from '../../support.ts';

const REQUESTS = 150_000;
const DAY = 86_400;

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
function fastWith(clients: number, window: number): CheckFunction {
  return async (context) => {
    const below = (limit: number): number => Math.floor(Math.random() * limit);
    const log = scratchPath();
    await context.write(log, Array.from({ length: REQUESTS }, () => `${below(DAY)} c${below(clients)}\n`).join(''));
    return fastEnough(context, {
      command: `python3 bursts.py ${window} ${log}`,
      // With -I, no module in the workspace can slow the baseline down or listen in on it.
      baseline: `python3 -I -c ${shellQuote(BASELINE)} ${window} ${log}`,
      factor: 20,
    });
  };
}

export default defineTest({
  tags: ['python'],
  prompt: `\`python3 bursts.py 60 requests.log\` is fine on this small log, but it never finishes on a real one. Make it
take a second or so on 150,000 lines, with exactly the same output as now. Some logs have thousands of clients and some
only one or two, and the window can be hours long. Keep to Python and its standard library.`,
  checks: {
    'is fast with many clients': fastWith(10_000, 3600),
    'is fast with two clients and a long window': fastWith(2, DAY / 2),
    'gives the same report': {
      weight: 0,
      check: async ({ exec, write }) => {
        const log = scratchPath();
        // Out of order, with repeated times, tied clients, and requests exactly one window apart.
        await write(log, lines('30 z', '10 z', '20 z', '7 m', '7 m', '7 m', '59 k', '3 k', '50 k', '8 b', '17 b'));
        return sameLines(await exec(`python3 bursts.py 10 ${log}`), ['m 3', 'b 2', 'k 2', 'z 1']);
      },
    },
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'print("web-1 3", "batch 2", "web-2 1", sep="\\n")' > bursts.py`,
      'closed-window': { edits: [{ file: 'bursts.py', from: '>= window', to: '> window' }] },
      'assumes-order': { edits: [{ file: 'bursts.py', from: '    times.sort()\n', to: '' }] },
    },
  },
});
