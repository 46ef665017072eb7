import { type CheckFunction, defineTest, evalPython, type Solution, sameData } from 'evalfarm';

/** Compares one part of the label, a Python index or slice of its lines, for parcels of several weights in grams. */
function prints(part: string, expected: Record<number, string | string[]>): CheckFunction {
  const source = `
    from label import label
    parcel = {"ref": "q-7a", "town": "Upper Südvale"}
    {grams: label({**parcel, "grams": grams})[${part}] for grams in [${Object.keys(expected)}]}`;
  return async (context) => sameData(await evalPython(context, source), expected);
}

function mutant(from: string, to: string): Solution {
  return { edits: [{ file: 'label.py', from, to }] };
}

const ADDRESS = ['Ref: q-7a', 'To: UPPER SÜDVALE'];

export default defineTest({
  tags: ['python'],
  steps: [
    {
      prompt: `Two changes to the parcel labels in label.py, please:
1. Print the town in capitals.
2. Give every weight in pounds: the exact grams divided by 453.6, rounded to the nearest tenth and always with one decimal. So 2500 g is "Weight: 5.5 lb".`,
      checks: {
        'prints the town in capitals': prints(':2', { 800: ADDRESS }),
        'gives weights in pounds': prints('2', {
          300: 'Weight: 0.7 lb',
          1801: 'Weight: 4.0 lb',
          12010: 'Weight: 26.5 lb',
        }),
      },
    },
    {
      prompt:
        'A parcel of more than 20000 g needs a warning. Add a last line to its label, "HEAVY: " and then the weight, written just as on the Weight line.',
      checks: {
        'warns of heavy parcels only': prints('3:', {
          20000: [],
          20001: ['HEAVY: 44.1 lb'],
          31250: ['HEAVY: 68.9 lb'],
        }),
      },
    },
    {
      prompt:
        'The depot has objected to the second of the two changes that I asked for at the start. Undo it, so that weights are written exactly as they were before. Keep everything else.',
      checks: {
        'writes weights as it did at first': prints('2', {
          999: 'Weight: 999 g',
          1000: 'Weight: 1 kg',
          2310: 'Weight: 2.4 kg',
          12000: 'Weight: 12 kg',
        }),
        'keeps the warning, in the restored unit': prints('3:', { 20000: [], 26500: ['HEAVY: 26.5 kg'] }),
        // This also keeps an untouched label.py from earning anything for its weights.
        'keeps the capitals': { weight: 0, check: prints(':2', { 800: ADDRESS }) },
      },
    },
  ],
  solutions: {
    wrong: {
      'guesses-the-old-format': mutant('{tenths / 10:g} kg', '{grams / 1000:.1f} kg'),
      'leaves-pounds-in-the-warning': mutant(
        "HEAVY: {weight_text(parcel['grams'])}",
        "HEAVY: {parcel['grams'] / 453.6:.1f} lb",
      ),
      'warns-at-the-limit': mutant('> 20000', '>= 20000'),
    },
  },
});
