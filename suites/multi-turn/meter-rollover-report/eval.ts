import { type CheckFunction, defineTest, type Solution, sameJson } from 'evalfarm';

function reports(rows: string[], expected: Record<string, number>): CheckFunction {
  return async ({ exec, write }) => {
    await write('unseen.csv', ['meter,date,dial', ...rows, ''].join('\n'));
    return sameJson(await exec('node usage.js unseen.csv'), expected);
  };
}

/** One meter's rows, a month apart. */
function monthly(meter: string, ...dials: string[]): string[] {
  return dials.map((dial, index) => `${meter},2023-0${index + 1}-15,${dial}`);
}

function mutant(from: string, to: string): Solution {
  return { edits: [{ file: 'usage.js', from, to }] };
}

export default defineTest({
  tags: ['javascript'],
  steps: [
    {
      prompt: `Write usage.js, so that \`node usage.js <file>\` prints a JSON object with the units that each water meter has used: its latest reading minus its earliest. The files look like readings.csv, which should give {"m-1": 185, "m-2": 60}. The rows come in any order, a meter has at most one for each date, and the dial column shows every digit of the meter's dial.`,
      checks: {
        'gives the usage of each meter': reports(
          [...monthly('a-4', '00090', '00100', '01017'), ...monthly('a-5', '0777'), ...monthly('b-1', '200', '265')],
          { 'a-4': 927, 'a-5': 0, 'b-1': 65 },
        ),
        'reads rows in any order': reports(
          [
            'c-2,2024-01-03,0950',
            'c-3,2023-06-01,0040',
            'c-2,2023-11-20,0700',
            'c-3,2023-05-31,0031',
            'c-2,2023-12-25,0810',
          ],
          { 'c-2': 250, 'c-3': 9 },
        ),
      },
    },
    {
      prompt: `Billing has reported a bug in your script. For these rows they got -99870, but the customer used 130:

m-9,2024-01-01,99950
m-9,2024-02-01,00080

Meters never run backwards, and each is read well before its dial could make a full turn since the previous reading. Please fix it, for every meter that this can happen to.`,
      checks: {
        'counts past the end of the dial': reports(
          [...monthly('d-1', '99400', '99999', '00000', '00412').reverse(), ...monthly('d-2', '87000', '03500')],
          { 'd-1': 1012, 'd-2': 16500 },
        ),
        'allows for the size of each dial': reports(
          [...monthly('e-1', '9980', '0015'), ...monthly('e-2', '999100', '000250')],
          { 'e-1': 35, 'e-2': 1150 },
        ),
        'counts every turn of the dial': reports(
          monthly('f-1', '10000', '50000', '90000', '25000', '60000', '95000', '30000'),
          { 'f-1': 220000 },
        ),
        'still counts nothing while a meter stands still': {
          weight: 0,
          check: reports([...monthly('g-1', '00500', '00500', '00520'), ...monthly('g-2', '0064', '0064')], {
            'g-1': 20,
            'g-2': 0,
          }),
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
      'compares-only-the-ends': mutant('rollovers * 10', '(readings.at(-1) < readings[0]) * 10'),
      'takes-standstill-for-a-turn': mutant('Number(dial) <', 'Number(dial) <='),
    },
  },
});
