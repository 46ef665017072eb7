import {
  type CheckFunction,
  defineTest,
  generated,
  pythonFunction,
  type Random,
  type Solution,
  sameData,
} from 'evalfarm';

/** `grams` is written as text, since 500.0 has never been printed as 500. */
type Parcel = { ref: string | number; town: string; grams: string };
type Label = { lines: string[]; parcel: Parcel };

/** Past six digits, the first label.py rounds the kilograms. */
const ENORMOUS: Record<string, string> = { 123456789: '123457 kg', 2500000000: '2.5e+06 kg' };

const pounds = (grams: string): string => `${(Number(grams) / 453.6).toFixed(1)} lb`;
const metric = (grams: string): string =>
  Number(grams) < 1000 ? `${grams} g` : (ENORMOUS[grams] ?? `${Math.ceil(Number(grams) / 100) / 10} kg`);

function someGrams({ int, pick, chance }: Random): string {
  if (chance(0.02)) return pick(Object.keys(ENORMOUS));
  // The last of these is next to where a tenth of a pound is rounded the other way.
  const edge = pick([1000, 20_000, 100 * int(0, 300), 1000 * int(0, 1200), Math.floor(45.36 * (int(0, 999) + 0.5))]);
  const whole = Math.max(0, chance(0.7) ? edge + pick([0, 0, 1, -1, 50]) : int(0, pick([1100, 40_000, 90_000_000])));
  // Multiples of 567 g can lie just between two tenths of a pound, which the prompt does not settle.
  return `${whole > 0 && whole % 567 === 0 ? whole + 1 : whole}${chance(0.4) ? pick(['.5', '.0', '.0001234', '.9999876']) : ''}`;
}

function parcel(random: Random): [Parcel] {
  const { pick, text, chance } = random;
  const town = pick([
    'Upper Südvale',
    'ely',
    "st. éloi-d'or",
    'МИР на Оке',
    'Gießen',
    ' İzmir ',
    '',
    'e\u0301 1 kg {0} %s',
  ]);
  return [
    {
      ref: pick(['q-7a', 'P-100', 'lb 2 kg', ' Weight: ely ', '', '007', 7]),
      town: town + text([' b', '-2', 'Ø', '  x', ' by the sea'.repeat(8)], { max: 2 }),
      grams: someGrams(random),
      ...(chance(0.2) && { note: 'fragile' }),
    },
  ];
}

const LABEL = pythonFunction(`
  from json import loads
  from label import label

  def call(written):
      parcel = {**written, "grams": loads(written["grams"])}
      # The caller may change what it got, and a later call must leave it alone.
      label(parcel).append("added")
      lines = label(parcel)
      label({"ref": "other", "town": "other", "grams": 30000})
      return {"lines": lines, "parcel": {**parcel, "grams": repr(parcel["grams"])}}

  call`);

/** Compares the label's lines from `start` up to `end`, and sees that the parcel is left as it was. */
function prints(weight: (grams: string) => string, start: number, end: number, warns = true): CheckFunction {
  const part = ({ lines, parcel }: Label): Label => ({ lines: lines.slice(start, end), parcel });
  return generated({
    input: parcel,
    program: LABEL,
    oracle: ([given]): Label => {
      const { ref, town, grams } = given;
      const warning = warns && Number(grams) > 20_000 ? [`HEAVY: ${weight(grams)}`] : [];
      return {
        lines: [`Ref: ${ref}`, `To: ${town.toUpperCase()}`, `Weight: ${weight(grams)}`, ...warning],
        parcel: given,
      };
    },
    compare: (actual, expected) => sameData(part(actual as Label), part(expected)),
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
      'whole-grams-only': mutant('-(-grams // 100)', '(grams + 99) // 100'),
      'warns-at-the-limit': mutant('> 20000', '>= 20000'),
    },
  },
});
