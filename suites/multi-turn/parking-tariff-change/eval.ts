import { type CheckFunction, defineTest, evalPython, type Solution, sameData } from 'evalfarm';

const DAY = 24 * 60;

interface Tariff {
  minutes: number;
  cents: number;
}

const HOURLY: Tariff = { minutes: 60, cents: 250 };
const HALF_HOURLY: Tariff = { minutes: 30, cents: 140 };

function fee(stay: number, { minutes, cents }: Tariff): number {
  if (stay <= 15) return 0;
  return Math.floor(stay / DAY) * 1800 + Math.min(1800, Math.ceil((stay % DAY) / minutes) * cents);
}

function range(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

/** Every stay from there up to three days, and some of weeks, months and years. */
function longStays(first: number): number[] {
  const rests = [-1, 0, 1, 15, 16, 61, 360, 421];
  const weeks = [4, 7, 8, 31].flatMap((days) => rests.map((rest) => days * DAY + rest));
  const years = [100 * DAY, ...[1, 60, 120].map((rest) => 366 * DAY + rest), 3700 * DAY + 61];
  return [...range(first, 3 * DAY + 1), ...weeks, ...years];
}

/** The stays are few enough to try them all. A failure names the shortest that is wrong. */
function charges(tariff: Tariff, stays: number[]): CheckFunction {
  // No fee may depend on the calls before it, so they come in no order, and some come twice.
  const again = stays.filter((stay) => stay < 2 * DAY && stay % 7 === 1);
  const source = `
    from parking import fee
    first = {stay: fee(stay) for stay in sorted([${stays}], key=lambda stay: stay * 7919 % 101)}
    {"minutes": first, "again": {stay: fee(minutes=stay) for stay in [${again}]}}`;
  const fees = (some: number[]): object => Object.fromEntries(some.map((stay) => [stay, fee(stay, tariff)]));
  return async (context) => sameData(await evalPython(context, source), { minutes: fees(stays), again: fees(again) });
}

function mutant(from: string, to: string): Solution {
  return { edits: [{ file: 'parking.py', from, to }] };
}

export default defineTest({
  tags: ['python'],
  steps: [
    {
      prompt: `Write parking.py with a function fee(minutes), which returns what a stay of that many whole minutes in our car park costs, in cents.

A stay of up to and including 15 minutes is free. A longer one costs 250 for each started hour, counted from arrival, so fee(90) is 500. Each period of 24 hours from arrival costs at most 1800, and the count starts afresh in the next, which has no free minutes.`,
      checks: {
        'charges a stay over 15 minutes by the started hour': charges(HOURLY, range(0, 420)),
        'caps each 24 hours': charges(HOURLY, longStays(421)),
      },
    },
    {
      prompt: 'Change of plan: make that 140 for each started half hour instead, so 90 minutes come to 420.',
      checks: {
        'charges by the started half hour instead': charges(HALF_HOURLY, range(16, 360)),
        'caps the new rate for each 24 hours': charges(HALF_HOURLY, longStays(361)),
        'keeps short stays free': { weight: 0, check: charges(HALF_HOURLY, range(0, 15)) },
      },
    },
  ],
  solutions: {
    wrong: {
      'hard-coded': [500, 420].map((cents) => ({
        files: { 'parking.py': `def fee(minutes):\n    return ${cents}\n` },
      })),
      'changes-only-the-price': mutant('rest // 30', 'rest // 60'),
      'forgets-the-cap': mutant(
        'days * DAILY_CAP + min(half_hours * 140, DAILY_CAP)',
        '(days * 48 + half_hours) * 140',
      ),
      'caps-the-whole-stay': mutant('days * DAILY_CAP + min(', 'DAILY_CAP if days else min('),
      'recurses-for-each-day': mutant('days * DAILY_CAP + ', '(days and DAILY_CAP + fee((days - 1) * DAY)) + '),
      'charges-the-15th-minute': mutant('<= FREE_MINUTES', '< FREE_MINUTES'),
    },
  },
});
