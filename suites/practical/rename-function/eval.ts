import {
  allOf,
  type CheckContext,
  type Comparison,
  defineTest,
  evalPython,
  generated,
  pythonFunction,
  type Random,
  verdict,
} from 'evalfarm';
import { mutant } from '../../support.ts';

const OLD = 'calc_total';
const NEW = 'price_with_tax';

type Cart = { cents: number; quantity: number; grams: number }[];

function cart({ list, pick, int }: Random): Cart {
  return list(() => ({ cents: pick([500, 0, 1, 199, 1250, -35, 999_999]), quantity: int(0, 4), grams: int(0, 900) }), {
    max: 4,
  });
}

function price(lines: Cart, taxPercent = 20): number {
  return Math.floor((lines.reduce((sum, { cents, quantity }) => sum + cents * quantity, 0) * (100 + taxPercent)) / 100);
}

function weight(lines: Cart): number {
  return lines.reduce((sum, { grams, quantity }) => sum + grams * quantity, 0);
}

/** What test_orders.py asserts, without the names of modules. */
const ASSERTIONS = [
  `${NEW}(CART) == 1200`,
  `${NEW}(CART, tax_percent=0) == 1000`,
  'calc_total_weight(CART) == 50',
  `revenue([CART, CART]) == 2 * ${NEW}(CART)`,
];

/**
 * Reads syntax trees, so comments, strings and longer names such as a test's do not count. The old name must also be in none
 * of the files that the Python expression `others` lists.
 */
async function usesOnlyNewName(context: CheckContext, file: string, others = '[]'): Promise<Comparison> {
  const { stale, usesNew } = (await evalPython(
    context,
    `
    import ast, glob, importlib
    def names(path):
        nodes = ast.walk(ast.parse(open(path).read()))
        return [getattr(node, field, None) for node in nodes for field in ('id', 'attr', 'name', 'asname')]
    module = importlib.import_module('${file}'.removesuffix('.py'))
    stale = [path for path in ['${file}', *${others}] if '${OLD}' in names(path)]
    if hasattr(module, '${OLD}') or '${OLD}' in getattr(module, '__all__', []):
        stale.append('${file}')
    {'stale': stale, 'usesNew': '${NEW}' in names('${file}')}`,
  )) as { stale: string[]; usesNew: boolean };
  return allOf(
    verdict(stale.length === 0, `${stale[0]} still has ${OLD}`),
    verdict(usesNew, `${file} does not use ${NEW}`),
  );
}

const pricesAsBefore = generated({
  input: (random): [Cart, number] => [cart(random), random.int(0, 30)],
  program: pythonFunction(`
    from pricing import ${NEW} as price
    lambda cart, tax: [price(cart), price(cart, tax), price(cart=cart, tax_percent=tax)]`),
  oracle: ([lines, tax]) => [price(lines), price(lines, tax), price(lines, tax)],
});

const callersAsBefore = generated({
  input: (random): [Cart[], number] => {
    const carts = random.list(() => cart(random), { min: 1, max: 4 });
    // A cart of the same price shows which of the two `largest` takes.
    return [[...carts, ...carts.map((lines) => lines.map((line) => ({ ...line, grams: 1 })))], random.int(0, 100)];
  },
  program: pythonFunction(`
    import orders, pricing
    lambda carts, percent: {
        'savings': [pricing.saving(cart, percent) for cart in carts],
        'revenues': [orders.revenue(carts), orders.revenue(carts[1:]), orders.revenue([])],
        'largest': orders.largest(carts),
    }`),
  oracle: ([carts, percent]) => ({
    savings: carts.map((lines) => Math.floor((price(lines) * percent) / 100)),
    revenues: [carts, carts.slice(1), []].map((some) => some.reduce((sum, lines) => sum + price(lines), 0)),
    largest: carts.reduce((best, lines) => (price(lines) > price(best) ? lines : best)),
  }),
});

export default defineTest({
  tags: ['cross-file'],
  prompt: `The name of ${OLD} in pricing.py hides that it adds tax. Rename it to ${NEW} throughout the project:
the definition, the imports and every use, in the tests too. Leave no alias under the old name. Other functions keep
their names, and what they return must not change. Comments and the names of tests may keep the old name.`,
  checks: {
    'the function has only its new name': async (context) => {
      const added = "sorted(set(glob.glob('**/*.py', recursive=True)) - {'orders.py', 'test_orders.py'})";
      return allOf(await usesOnlyNewName(context, 'pricing.py', added), await pricesAsBefore(context));
    },
    'callers work through the new name': async (context) =>
      allOf(await usesOnlyNewName(context, 'orders.py'), await callersAsBefore(context)),
    'the tests pass with the new name': async (context) => {
      const { stdout, exitCode } = await context.exec('python3 -m pytest -q test_orders.py');
      const passed = Number(/(\d+) passed/.exec(stdout)?.[1] ?? 0);
      const asserted = (await evalPython(
        context,
        `
        import ast, re
        nodes = ast.walk(ast.parse(open('test_orders.py').read()))
        [re.sub('(pricing|orders)[.]', '', ast.unparse(node.test)) for node in nodes if isinstance(node, ast.Assert)]`,
      )) as string[];
      return allOf(
        await usesOnlyNewName(context, 'test_orders.py'),
        verdict(
          exitCode === 0 && passed >= 4,
          `expected all 4 tests to pass, got: ${stdout.trim().split('\n').at(-1)}`,
        ),
        ...ASSERTIONS.map((one) => verdict(asserted.includes(one), `no test asserts ${one}`)),
      );
    },
    'similar names and exported keys are unchanged': {
      weight: 0,
      check: generated({
        input: (random): [string, Cart] => [random.pick(['B-2', 'b-10']), cart(random)],
        program: pythonFunction(`
          import orders, pricing
          lambda key, cart: [pricing.calc_total_weight(cart), orders.export_row(key, cart)]`),
        oracle: ([order, lines]) => [weight(lines), { order, calc_total: price(lines), grams: weight(lines) }],
      }),
    },
  },
  solutions: {
    wrong: {
      // Forgets the one use that is not a call.
      partial: mutant('orders.py', [`key=${NEW}`, `key=${OLD}`]),
      'keeps-alias': mutant('pricing.py', ['def saving(', `${OLD} = ${NEW}\n\n\ndef saving(`]),
      'renames-key': mutant('orders.py', [`"${OLD}"`, `"${NEW}"`]),
      'replaces-everywhere': `sed -i 's/${OLD}/${NEW}/g' *.py`,
      'skips-tests': String.raw`sed -i -E 's/(^|[^"])\b${OLD}\b/\1${NEW}/g' pricing.py orders.py`,
      'empties-a-test': mutant('test_orders.py', [`assert pricing.${NEW}(CART, tax_percent=0) == 1000`, 'pass']),
    },
  },
});
