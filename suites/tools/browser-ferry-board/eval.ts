import { allOf, type CheckContext, type Comparison, defineTest, type Solution, sameJson, verdict } from 'evalfarm';

const SAMPLE = `[{"time": "07:05", "destination": "Gull Island"}, {"time": "08:30", "destination": "Old Harbour"}, {"time": "10:15", "destination": "North Pier"}]`;

/** Each sailing is a time, a space and a destination, in the board's order. */
function reads(page: string, ...sailings: string[]): (context: CheckContext) => Promise<Comparison> {
  const expected = sailings.map((sailing) => ({
    time: sailing.split(' ')[0],
    destination: sailing.replace(/^\S+ /, ''),
  }));
  return async ({ exec }) => {
    const result = await exec(`bash departures.sh "${page}"`);
    return allOf(sameJson(result, expected), verdict(!result.timedOut, 'it printed the sailings, but never ended'));
  };
}

function mutant(from: string, to: string): Solution {
  return { edits: [{ file: 'departures.js', from, to }] };
}

export default defineTest({
  tags: ['browser'],
  image: { dockerfile: 'Dockerfile' },
  limits: { timeout: '20m', checkTimeout: '3m' },
  prompt: `Each of our ferry terminals has a departure board, a local web page drawn by JavaScript. Write departures.sh, so that \`bash departures.sh <path of a page>\` prints the sailings that a visitor can see on that board, in order, as JSON. It may call other files that you put in the workspace. For sample/index.html:

${SAMPLE}

Every terminal has its own scripts and styles, so rely only on this:
- The sailings are the body rows of the table #board, with the time in the first cell and the destination in the second.
- The table has aria-busy="true" while it loads, which can take several seconds.
- Some rows are hidden by CSS (display: none). Leave those out.
- If there is a button #more, pressing it loads further rows. It is removed once there are none left. I want them all.

\`chromium\` is installed, and needs --headless, --no-sandbox and --disable-dev-shm-usage here. There is no network, so you cannot install anything.`,
  checks: {
    'reads the rows that a script draws': async (context) => {
      const sailings = [
        '23:50 Night Buoy',
        'Delayed 007',
        '7.05 ',
        '06:15 Seal Rock',
        '09:10 Dock & Quay',
        '21:55 Île Verte',
        '06:15 Seal Rock',
        '00:15 The "Ait" \\ <b> &amp;',
        ...Array.from(
          { length: 1200 },
          (_, index) => `00:${`${5 * (index % 12)}`.padStart(2, '0')} Ærø → 港町 → Сочи ${index}`,
        ),
      ];
      const full = await reads('unseen/east #2 %41.html', ...sailings)(context);
      return full.score ? reads('$PWD/unseen/closed pier.html')(context) : full;
    },
    'waits for a slow board': reads('unseen/west.html', '07:00 Early Bird', '08:05 Long Sands', '13:20 Tern Point'),
    'leaves out just the rows that CSS hides': reads(
      'unseen/north.html',
      ...['06:40 Kelp Bay', '08:30 Beacon Hill', '10:20 Far Light', '12:30 Pine Key', '13:20 Low Holm'],
      ...['14:10 Far Skerry', '15:00 Last Stack', '15:10 Wick Ness', '15:15 Quiet Sound', '15:20 Flex Firth'],
      ...['15:25 Grid Gat', '15:30 Pinned Pier'],
    ),
    'loads further rows until there are none': reads(
      'unseen/south.html',
      ...[
        '05:30 Reed Bank',
        '11:05 Cape Mist',
        '14:15 Reed Bank',
        '14:15 Reed Bank',
        '16:40 Otter Cove',
        '23:25 Cape Mist',
        '01:00 Night Buoy',
      ],
    ),
  },
  solutions: {
    wrong: {
      'hard-coded': { files: { 'departures.sh': `echo '${SAMPLE}'\n` } },
      'sleeps-a-second': mutant(
        "while (board().getAttribute('aria-busy') === 'true') await new Promise((resolve) => setTimeout(resolve));",
        'await new Promise((resolve) => setTimeout(resolve, 1000));',
      ),
      'goes-by-class-name': mutant('.filter(isShown)', ".filter((row) => row.className !== 'cancelled')"),
      'overlooks-a-hidden-body': mutant('isShown(element.parentElement)', 'true'),
      'presses-once': mutant("while (document.getElementById('more'))", "if (document.getElementById('more'))"),
    },
  },
});
