import { type CheckFunction, defineTest, generated, pythonFunction, type Random, type Solution } from 'evalfarm';

type Parcel = { ref: string; town: string; grams: number };

const pounds = (grams: number): string => `${(grams / 453.6).toFixed(1)} lb`;
const metric = (grams: number): string => (grams < 1000 ? `${grams} g` : `${Math.ceil(grams / 100) / 10} kg`);

function parcel({ int, pick, chance, text }: Random): [Parcel] {
  const edge = pick([1000, 20_000, 100 * int(0, 300), 1000 * int(0, 1200)]) + pick([0, 1, -1, 50]);
  const grams = Math.max(0, chance() ? edge : int(0, pick([1100, 40_000, 2_000_000])));
  return [
    {
      ref: pick(['q-7a', 'P-100', 'lb 2 kg']),
      town: `${pick(['Upper Südvale', 'ely', "st. éloi-d'or", 'МИР на Оке'])}${text([' b', '-2', 'Ø', '  x'], { max: 2 })}`,
      // Multiples of 567 g can lie just between two tenths of a pound, which the prompt does not settle.
      grams: grams > 0 && grams % 567 === 0 ? grams + 1 : grams,
    },
  ];
}

/** Compares the label's lines from `start` up to `end`, and sees that the parcel is left as it was. */
function prints(weight: (grams: number) => string, start: number, end: number, warns = true): CheckFunction {
  return generated({
    input: parcel,
    program: pythonFunction(
      `from label import label\nlambda parcel: {"lines": label(parcel)[${start}:${end}], "parcel": parcel}`,
    ),
    oracle: ([given]) => {
      const { ref, town, grams } = given;
      const warning = warns && grams > 20_000 ? [`HEAVY: ${weight(grams)}`] : [];
      const lines = [`Ref: ${ref}`, `To: ${town.toUpperCase()}`, `Weight: ${weight(grams)}`, ...warning];
      return { lines: lines.slice(start, end), parcel: given };
    },
    count: 400,
  });
}

function mutant(from: string, to: string): Solution {
  return { edits: [{ file: 'label.py', from, to }] };
}

/** Past the last line of any label. */
const END = 9;

export default defineTest({
  tags: ['python'],
  steps: [
    {
      prompt: `Two changes to the parcel labels in label.py, please:
1. Print the town in capitals.
2. Give every weight in pounds: the exact grams divided by 453.6, rounded to the nearest tenth and always with one decimal. So 2500 g is "Weight: 5.5 lb".`,
      checks: {
        'prints the town in capitals': prints(pounds, 0, 2),
        'gives weights in pounds': prints(pounds, 2, END, false),
      },
    },
    {
      prompt:
        'A parcel of more than 20000 g needs a warning. Add a last line to its label, "HEAVY: " and then the weight, written just as on the Weight line.',
      checks: {
        // The whole label, since the first step's changes must hold.
        'warns of heavy parcels only': prints(pounds, 0, END),
      },
    },
    {
      prompt:
        'The depot has objected to the second of the two changes that I asked for at the start. Undo it, so that weights are written exactly as they were before. Keep everything else.',
      checks: {
        'writes weights as it did at first': prints(metric, 2, 3),
        'keeps the warning, in the restored unit': prints(metric, 3, END),
        // This also keeps an untouched label.py from earning anything for its weights.
        'keeps the capitals': { weight: 0, check: prints(metric, 0, 2) },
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
