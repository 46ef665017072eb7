import { type CheckFunction, defineTest, evalPython, type Solution, sameData } from 'evalfarm';

/** The fees are cents by minutes, so that a failure names the stay. */
function charges(fees: Record<number, number>): CheckFunction {
  const source = `from parking import fee\n{minutes: fee(minutes) for minutes in [${Object.keys(fees)}]}`;
  return async (context) => sameData(await evalPython(context, source), fees);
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
        'charges a stay over 15 minutes by the started hour': charges({
          0: 0,
          15: 0,
          16: 250,
          60: 250,
          61: 500,
          420: 1750,
        }),
        'caps each 24 hours': charges({ 421: 1800, 1440: 1800, 1445: 2050, 2500: 3600, 4450: 6150 }),
      },
    },
    {
      prompt: 'Change of plan: make that 140 for each started half hour instead, so 90 minutes come to 420.',
      checks: {
        'charges by the started half hour instead': charges({
          16: 140,
          30: 140,
          31: 280,
          60: 280,
          200: 980,
          360: 1680,
        }),
        'caps the new rate for each 24 hours': charges({ 361: 1800, 1440: 1800, 1471: 2080, 2500: 3600, 4450: 6100 }),
        'keeps short stays free': { weight: 0, check: charges({ 0: 0, 1: 0, 15: 0 }) },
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
      'charges-the-15th-minute': mutant('<= FREE_MINUTES', '< FREE_MINUTES'),
    },
  },
});
