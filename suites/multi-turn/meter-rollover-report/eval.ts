import { allOf, type CheckFunction, defineTest, jsonOf, type Solution, sameData, sameJson, verdict } from 'evalfarm';
import { seeded } from '../../inputs.ts';

/** What a meter had counted at each reading, earliest first. Its dial shows only the last digits of that. */
type Meter = { digits: number; counts: number[] };
type Below = (limit: number) => number;

/** Some look alike, or are keys of every object. */
const ODD_NAMES = [
  ...[
    'M-1',
    'm-01',
    'm 1',
    'm1',
    'm-1 b',
    'm-1.5',
    '7',
    '007',
    '0',
    '#7',
    '2024-01-01',
    "Ann's; a:b|c\\d",
    'Süd 4',
    'Sud 4',
    '水',
  ],
  ...['meter', 'meter-2', 'date', 'dial', 'null', 'constructor', '__proto__', 'toJSON', 'length'],
];

/** Node is slow to start, so one file holds many meters. A failure names one, with its rows. */
function reports(seed: number, meter: (below: Below) => Meter, { shuffled = true, size = 150 } = {}): CheckFunction {
  return async ({ exec, write }) => {
    const below = seeded(seed);
    const meters = Array.from({ length: size }, (_, at) => {
      const { digits, counts } = at === 0 ? { digits: 4, counts: [17, 250] } : meter(below);
      // In a large file, most names have characters of several bytes, so that one falls across two blocks of 64 KiB.
      const name = ODD_NAMES[at - 20] ?? `${at < 150 ? 'm' : '水道メータ'}-${at + 1}`;
      // From 1942 on, so some are before 1970 and some are in the future.
      let day = below(50_000) - 10_000;
      const rows = counts.map((count) => {
        day += 1 + below(below(2) ? 3 : 400);
        const date = new Date(day * 86_400_000).toISOString().slice(0, 10);
        return `${name},${date},${`${count % 10 ** digits}`.padStart(digits, '0')}`;
      });
      return { name, rows, used: Math.max(...counts) - Math.min(...counts) };
    });
    // The first meter has the first row and the last, so that it shows if either is lost.
    const [first, last, ...left] = meters.flatMap(({ rows }) => rows);
    const rows = shuffled ? [...left].flatMap(() => left.splice(below(left.length), 1)) : left;
    // The seed also chooses the line endings (CRLF, LF or both), whether the last line has one, and the kind of path.
    const ending = (): string => ['\r\n', '\n'][seed % 3] ?? (below(2) ? '\r\n' : '\n');
    const path = seed % 3 ? '/tmp/May readings' : 'unseen.csv';
    const text = ['meter,date,dial', first, ...rows, last].map((row) => row + ending()).join('');
    await write(path, seed % 2 ? text : text.trimEnd());
    const result = await exec(`node usage.js '${path}'`);
    const printed = new Map(Object.entries(jsonOf(result) ?? {}));
    const eachMeter = meters.map(({ name, rows, used }) => {
      const { score, reason } = sameData(printed.get(name), used);
      return verdict(score === 1, `for ${rows.slice(0, 12).join(' ')}${rows.length > 12 ? ' …' : ''}: ${reason}`);
    });
    return allOf(...eachMeter, sameJson(result, Object.fromEntries(meters.map(({ name, used }) => [name, used]))));
  };
}

/** It never reaches the end of its dial. */
function steady(below: Below): Meter {
  const digits = 1 + below(15);
  const dial = (): number => [0, 10 ** digits - 1, below(10)][below(12)] ?? below(10 ** digits);
  return { digits, counts: Array.from({ length: 1 + below(below(4) ? 4 : 14) }, dial).sort((a, b) => a - b) };
}

/** It passes the end of its dial this often, by at most 0.8 of a turn at a time, and may be read just at that end. */
function turning(below: Below, digits: number, turns: number): Meter {
  const size = 10 ** digits;
  let count = below(size);
  const counts = [count];
  while (count < turns * size) {
    const toEnd = size - (count % size);
    const step = [toEnd, toEnd - 1, 0, 1][below(12)] ?? below(below(3) ? 0.8 * size : size / 10);
    count += Math.min(step, Math.floor(0.8 * size));
    counts.push(count);
  }
  return { digits, counts: below(2) ? counts : [...counts, count + 1 + below(size / 10)] };
}

/** The check, after one of a file that has only its header. */
function afterNoRows(check: CheckFunction): CheckFunction {
  return async (context) => {
    await context.write('no-rows.csv', 'meter,date,dial\n');
    const ofNoRows = sameJson(await context.exec('node usage.js no-rows.csv'), {});
    return ofNoRows.score ? check(context) : ofNoRows;
  };
}

function mutant(from: string, to: string): Solution {
  return { edits: [{ file: 'usage.js', from, to }] };
}

export default defineTest({
  tags: ['javascript'],
  steps: [
    {
      prompt: `Write usage.js, so that \`node usage.js <file>\` prints a JSON object with the units that each water meter has used: its latest reading minus its earliest. The files look like readings.csv, which should give {"m-1": 185, "m-2": 60}. Lines end in LF or CRLF. The rows come in any order, a meter has at most one for each date, and the dial column shows every digit of the meter's dial.`,
      checks: {
        'gives the usage of each meter': afterNoRows(reports(1, steady, { shuffled: false })),
        'reads rows in any order': reports(2, steady, { size: 1000 }),
      },
    },
    {
      prompt: `Billing has reported a bug in your script. For these rows they got -99870, but the customer used 130:

m-9,2024-01-01,99950
m-9,2024-02-01,00080

Meters never run backwards, and each is read well before its dial could make a full turn since the previous reading. Please fix it, for every meter that this can happen to.`,
      checks: {
        'counts past the end of the dial': reports(3, (below) => turning(below, 5, 1)),
        'allows for the size of each dial': reports(4, (below) => turning(below, 1 + below(15), 1)),
        'counts every turn of the dial': reports(5, (below) =>
          below(50) ? turning(below, 3 + below(6), 2 + below(5)) : turning(below, 4, 300),
        ),
        // The first step's meters, with some readings repeated.
        'still counts nothing while a meter stands still': {
          weight: 0,
          check: afterNoRows(
            reports(6, (below) => {
              const { digits, counts } = steady(below);
              return { digits, counts: counts.flatMap((count) => (below(2) ? [count, count] : count)) };
            }),
          ),
        },
      },
    },
  ],
  solutions: {
    wrong: {
      'hard-coded': ['{"m-1": 185, "m-2": 60}', '{"m-9": 130}'].map((json) => ({
        files: { 'usage.js': `console.log('${json}');\n` },
      })),
      'trusts-the-row-order': mutant('rows.sort()', 'rows'),
      'assumes-five-digits': mutant('readings[0].length', '5'),
      'counts-the-carriage-return': mutant('/\\r?\\n/', "'\\n'"),
      'compares-only-the-ends': mutant('rollovers * 10', '(readings.at(-1) < readings[0]) * 10'),
      'takes-standstill-for-a-turn': mutant('Number(dial) <', 'Number(dial) <='),
    },
  },
});
