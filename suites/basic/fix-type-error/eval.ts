import {
  allOf,
  type CheckFunction,
  defineTest,
  generated,
  pythonScript,
  type Random,
  sameNumber,
  succeeded,
  textMeets,
} from 'evalfarm';

type Amount = number | string | null;
type Order = { items: { sku: string; price: Amount; quantity: Amount }[]; discount_percent: Amount; shipping: Amount };
type Field = 'price' | 'quantity' | 'discount_percent' | 'shipping';

/** How a field's number is exported. */
type Form = (value: number, random: Random) => Amount;
const text: Form = (value, { chance }) =>
  chance() && Number(value.toFixed(2)) === value ? value.toFixed(2) : `${value}`;
const either: Form = (value, random) => (random.chance(0.3) ? value : text(value, random));
const none: Form = () => null;
const anyForm: Form = (value, random) => random.pick([either, either, none])(value, random);

function order(random: Random, forms: Partial<Record<Field, Form>>): Order {
  const { int, pick, list, chance } = random;
  const field = (name: Field, value: number): Amount => (forms[name] ? forms[name](value, random) : value);
  const item = (): Order['items'][number] => ({
    sku: pick(['mug', '0042', 'tray']),
    price: field('price', chance() ? int(1, 9999) / 100 : pick([2, 0, 0.125, -5, 1250, 10.5])),
    quantity: field('quantity', pick([1, 3, 12, 0, 2.5, 100, -1])),
  });
  return {
    items: chance(0.1) ? [] : list(item, { min: 3, max: 8 }),
    discount_percent: field('discount_percent', pick([10, 12.5, 0, 100, 0.5, 1, 75])),
    shipping: field('shipping', pick([5, 4.95, 0, 120])),
  };
}

/** The total is right to the nearest cent, and half a cent may go either way. */
function totals(forms: Partial<Record<Field, Form>>, seed: number, count = 10): CheckFunction {
  return generated({
    input: (random) => ({ args: ['unseen.json'], files: { 'unseen.json': JSON.stringify(order(random, forms)) } }),
    program: pythonScript('invoice.py'),
    oracle: ({ files }) => {
      const { items, discount_percent, shipping } = JSON.parse(files['unseen.json']) as Order;
      const goods = items.reduce((sum, { price, quantity }) => sum + Number(price) * Number(quantity), 0);
      return Number((goods * (1 - Number(discount_percent) / 100) + Number(shipping)).toFixed(8));
    },
    compare: (actual, total) =>
      allOf(
        sameNumber(actual, total, 0.005001),
        textMeets(actual, (printed) => /^Total: -?\d+\.\d\d\s*$/.test(printed), 'to keep the form "Total: 1234.50"'),
        succeeded(actual),
      ),
    seed,
    count,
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
    'reads a discount and a fee given as strings': totals({ discount_percent: either, shipping: either }, 3, 20),
    'takes a null discount as none': totals({ discount_percent: none }, 4, 6),
    // The changes also come together.
    'takes a null fee as none': totals(
      { shipping: none, discount_percent: anyForm, price: either, quantity: either },
      5,
    ),
    'still totals the old form': { weight: 0, check: totals({}, 6, 14) },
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
    },
  },
});
