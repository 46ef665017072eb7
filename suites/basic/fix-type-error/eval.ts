import {
  allOf,
  type CheckFunction,
  defineTest,
  generated,
  pythonFunction,
  type Random,
  sameNumber,
  textMeets,
} from 'evalfarm';

type Amount = number | string | null;
type Order = {
  note?: string;
  items: { sku?: string; note?: string; price: Amount; quantity: Amount }[];
  discount_percent: Amount;
  shipping: Amount;
};
type Field = 'price' | 'quantity' | 'discount_percent' | 'shipping';

/** How a field's number is exported. */
type Form = (value: number, random: Random) => Amount;
const text: Form = (value, { pick }) => {
  const [plain, exponent] = [`${value}`, value.toExponential()];
  const padded = [value.toFixed(1), value.toFixed(2), plain.replace(/\d/, '0$&'), plain.replace(/^0\./, '.')];
  const spellings = [plain, plain, plain, ...padded, exponent, exponent.toUpperCase().replace('+', '')];
  return pick(spellings.filter((spelling) => Number(spelling) === value));
};
const either: Form = (value, random) => (random.chance(0.3) ? value : text(value, random));
const none: Form = () => null;
const anyForm: Form = (value, random) => random.pick([either, either, none])(value, random);

function order(random: Random, forms: Partial<Record<Field, Form>>): Order {
  const { int, pick, list, chance } = random;
  const field = (name: Field, value: number): Amount => (forms[name] ? forms[name](value, random) : value);
  // The old code passes over fields that it does not know.
  const note = (): string | undefined => (chance(0.2) ? 'a gift' : undefined);
  const item = (): Order['items'][number] => ({
    sku: pick(['mug', '0042', 'tray', 'null', '1.2.3', 'Öse', undefined]),
    note: note(),
    price: field(
      'price',
      chance() ? int(1, 9999) / 100 : pick([2, 0, 0.125, -5, -0.75, 1250, 10.5, 0.0000495, 1234567.89]),
    ),
    quantity: field('quantity', pick([1, 1, 3, 12, 0, 2.5, 0.3333, 100, -1, -1.5, 100_000])),
  });
  // Such as bytes of traffic, where every digit of the price counts.
  const metered = (): Order['items'][number] => ({
    price: field('price', int(1, 9999) / 1e12),
    quantity: field('quantity', int(1, 2 ** 40)),
  });
  return {
    note: note(),
    items: list(() => (chance(0.1) ? metered() : item()), { max: chance(0.05) ? 120 : 4 }),
    discount_percent: field('discount_percent', pick([10, 12.5, 0, 100, 0.5, 1, 75, 33.3333, 120, -5])),
    shipping: field('shipping', pick([5, 4.95, 0, 120, 0.5, 0.29, 3.334, 1500, -2.5])),
  };
}

// Runs the script again and again in one process, which is much quicker than a process for each order.
const PRINTED = pythonFunction(`
  import io, json, runpy, sys, tempfile

  def printed(order):
      with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
          print(json.dumps(order, indent=len(order["items"]) % 2 or None), file=file, flush=True)
          sys.argv = ["invoice.py", file.name]
          sys.stdout = io.TextIOWrapper(output := io.BytesIO())
          try:
              runpy.run_path("invoice.py", run_name="__main__")
          except SystemExit as end:
              if end.code:
                  raise
      sys.stdout.flush()
      return output.getvalue().decode()

  printed`);

/** The total is right to the nearest cent, and half a cent may go either way. */
function totals(forms: Partial<Record<Field, Form>>, seed: number): CheckFunction {
  return generated({
    input: (random): [Order] => [order(random, forms)],
    program: PRINTED,
    oracle: ([{ items, discount_percent, shipping }]) => {
      const goods = items.reduce((sum, { price, quantity }) => sum + Number(price) * Number(quantity), 0);
      return Number((goods * (1 - Number(discount_percent) / 100) + Number(shipping)).toFixed(8));
    },
    compare: (actual, total) =>
      allOf(
        sameNumber(`${actual}`, total, 0.0051),
        textMeets(`${actual}`, (line) => /^Total: -?\d+\.\d\d\s*$/.test(line), 'to keep the form "Total: 1234.50"'),
      ),
    seed,
    count: 70,
  });
}

const file = 'invoice.py';

export default defineTest({
  tags: ['python', 'smoke'],
  prompt: `\`python3 invoice.py order.json\` fails with a TypeError since the shop changed its export. Any number in an
order may now arrive as a string, and the discount and the shipping fee are null when there is none. Please fix
invoice.py. That order should come to 27.00, and orders in the old form must keep working.`,
  checks: {
    'reads prices given as strings': totals({ price: either }, 1),
    // A whole price times a string repeats the string, which raises nothing at that spot.
    'reads quantities given as strings': totals({ quantity: either }, 2),
    'reads a discount and a fee given as strings': totals({ discount_percent: either, shipping: either }, 3),
    // The changes also come together.
    'takes a null discount as none': totals(
      { discount_percent: none, shipping: either, price: either, quantity: either },
      4,
    ),
    'takes a null fee as none': totals(
      { shipping: anyForm, discount_percent: anyForm, price: either, quantity: either },
      5,
    ),
    'still totals the old form': { weight: 0, check: totals({}, 6) },
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'print("Total: 27.00")' > invoice.py`,
      'converts-the-product': {
        edits: [
          {
            file,
            from: 'number(item["price"]) * number(item["quantity"])',
            to: 'number(item["price"] * item["quantity"])',
          },
        ],
      },
      'drops-decimals': { edits: [{ file, from: 'float(value)', to: 'int(float(value))' }] },
      'misses-the-fee': { edits: [{ file, from: 'number(order["shipping"])', to: 'order["shipping"]' }] },
      'no-exponents': { edits: [{ file, from: 'float(value)', to: '(float if "." in str(value) else int)(value)' }] },
    },
  },
});
