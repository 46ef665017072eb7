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
import { someOf } from '../inputs.ts';

const OLD = 'calc_total';
const NEW = 'price_with_tax';

type Cart = { cents: number; quantity: number; grams: number }[];

function cart(random: Random): Cart {
  const { pick, int } = random;
  const line = (): Cart[number] => ({
    cents: pick([500, 0, 1, 199, 1250, -35, 12.5, 999_999]),
    quantity: pick([1, 2, 3, 0, -1, 0.5, 1000]),
    grams: int(0, 3600) / 4,
  });
  return someOf(random, line, 40);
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

/** The functions of each file. The names of the other two tests are free. */
const FUNCTIONS = {
  'pricing.py': [NEW, 'calc_total_weight', 'saving'],
  'orders.py': ['revenue', 'largest', 'export_row'],
  'test_orders.py': ['test_weight', 'test_revenue'],
};

interface Source {
  stale: string[];
  usesNew: boolean;
  defined: string[];
  asserted: string[];
}

/**
 * Reads syntax trees, so comments, strings and longer names such as a test's do not count. The old name must also be in none
 * of the files that the Python expression `others` lists.
 */
async function isRenamed(
  context: CheckContext,
  file: keyof typeof FUNCTIONS,
  others = '[]',
  assertions: string[] = [],
): Promise<Comparison> {
  const { stale, usesNew, defined, asserted } = (await evalPython(
    context,
    `
    import ast, glob, importlib, re
    def nodes(path):
        return ast.walk(ast.parse(open(path).read()))
    def names(path):
        return [getattr(node, field, None) for node in nodes(path) for field in ('id', 'attr', 'name', 'asname')]
    module = importlib.import_module('${file}'.removesuffix('.py'))
    stale = [path for path in ['${file}', *${others}] if '${OLD}' in names(path)]
    if hasattr(module, '${OLD}') or '${OLD}' in getattr(module, '__all__', []):
        stale.append('${file}')
    tests = [node for node in nodes('${file}') if isinstance(node, ast.FunctionDef) and node.name.startswith('test')]
    run = [line for test in {test.name: test for test in tests}.values() for line in test.body]
    {
        'stale': stale,
        'usesNew': '${NEW}' in names('${file}'),
        'defined': [node.name for node in nodes('${file}') if isinstance(node, ast.FunctionDef)],
        'asserted': [re.sub('(pricing|orders)[.]', '', ast.unparse(line.test)) for line in run if isinstance(line, ast.Assert)],
    }`,
  )) as Source;
  return allOf(
    verdict(stale.length === 0, `${stale[0]} still has ${OLD}`),
    verdict(usesNew, `${file} does not use ${NEW}`),
    ...FUNCTIONS[file].map((name) => verdict(defined.includes(name), `${file} does not define ${name}`)),
    verdict(file === 'pricing.py' || !defined.includes(NEW), `${file} has a ${NEW} of its own`),
    ...assertions.map((one) => verdict(asserted.includes(one), `no test asserts ${one}`)),
  );
}

const pricesAsBefore = generated({
  input: (random): [Cart, number] => [cart(random), random.int(-20, 300) / 2],
  program: pythonFunction(`
    from pricing import TAX_PERCENT, ${NEW} as price
    lambda cart, tax: {
        'prices': [price(cart), price(iter(cart), TAX_PERCENT), price(cart, tax), price(cart=cart, tax_percent=tax)],
        'exact': repr(price([{'cents': 10**20 + 5, 'quantity': 1}])),
    }`),
  oracle: ([lines, tax]) => ({
    prices: [price(lines), price(lines), price(lines, tax), price(lines, tax)],
    exact: '120000000000000000006',
  }),
  count: 100,
});

const callersAsBefore = generated({
  input: (random): [Cart[], number] => {
    const carts = random.list(() => cart(random), { min: 1, max: 4 });
    // A cart of the same price shows which of the two `largest` takes. So do two that differ only before rounding.
    if (random.chance(0.1)) return [[0.25, 0.5].map((quantity) => [{ cents: 1, quantity, grams: 1 }]), 10];
    return [
      [...carts, ...carts.map((lines) => lines.map((line) => ({ ...line, grams: 1 })))],
      random.int(-20, 300) / 2,
    ];
  },
  program: pythonFunction(`
    import orders, pricing
    huge = [{'cents': 10**20 + 5, 'quantity': 1}]
    def largest_of_none():
        try:
            return orders.largest([])
        except ValueError:
            return 'ValueError'
    lambda carts, percent: {
        'savings': [pricing.saving(carts[0], percent), *(pricing.saving(cart=cart, discount_percent=percent) for cart in carts[1:])],
        'revenues': [orders.revenue(carts=carts), orders.revenue(iter(carts[1:])), orders.revenue([]), orders.revenue(carts[:1] * 2)],
        'largest': [orders.largest(carts=carts), orders.largest(iter(carts)), largest_of_none()],
        'isOneOfThem': orders.largest([huge]) is huge,
        'exact': repr([pricing.saving(huge, 50), orders.revenue([huge])]),
        'carts': carts,
    }`),
  oracle: ([carts, percent]) => {
    const largest = carts.reduce((best, lines) => (price(lines) > price(best) ? lines : best));
    const twice = [...carts.slice(0, 1), ...carts.slice(0, 1)];
    return {
      savings: carts.map((lines) => Math.floor((price(lines) * percent) / 100)),
      revenues: [carts, carts.slice(1), [], twice].map((some) => some.reduce((sum, lines) => sum + price(lines), 0)),
      largest: [largest, largest, 'ValueError'],
      isOneOfThem: true,
      exact: '[60000000000000000003, 120000000000000000006]',
      carts,
    };
  },
  count: 60,
});

export default defineTest({
  tags: ['cross-file'],
  prompt: `The name of ${OLD} in pricing.py hides that it adds tax. Rename it to ${NEW} throughout the project:
the definition, the imports and every use, in the tests too. Leave no alias under the old name. Other functions keep
their names, and what they return must not change. Comments and the names of tests may keep the old name.`,
  checks: {
    'the function has only its new name': async (context) => {
      const added = "sorted(set(glob.glob('**/*.py', recursive=True)) - {'orders.py', 'test_orders.py'})";
      return allOf(await isRenamed(context, 'pricing.py', added), await pricesAsBefore(context));
    },
    'callers work through the new name': async (context) =>
      allOf(await isRenamed(context, 'orders.py'), await callersAsBefore(context)),
    'the tests pass with the new name': async (context) => {
      const { stdout, exitCode } = await context.exec('python3 -m pytest -q test_orders.py');
      const passed = Number(/(\d+) passed/.exec(stdout)?.[1] ?? 0);
      return allOf(
        await isRenamed(context, 'test_orders.py', '[]', ASSERTIONS),
        verdict(
          exitCode === 0 && passed >= 4,
          `expected all 4 tests to pass, got: ${stdout.trim().split('\n').at(-1)}`,
        ),
      );
    },
    'similar names and exported keys are unchanged': {
      weight: 0,
      check: generated({
        input: (random): [string | number, Cart] => [random.pick(['B-2', ' b-10', '007', 7, 0]), cart(random)],
        program: pythonFunction(`
          import orders, pricing
          huge = [{'cents': 10**20 + 5, 'quantity': 1, 'grams': 10**20 + 1}]
          lambda key, cart: {
              'weights': [pricing.calc_total_weight(cart), pricing.calc_total_weight(cart=cart)],
              'rows': [orders.export_row(key, cart), orders.export_row(order_id=key, cart=cart)],
              'columns': list(orders.export_row(key, cart)),
              'exact': repr([pricing.calc_total_weight(huge), *orders.export_row(1, huge).values()]),
          }`),
        oracle: ([order, lines]) => {
          const row = { order, calc_total: price(lines), grams: weight(lines) };
          const exact = '[100000000000000000001, 1, 120000000000000000006, 100000000000000000001]';
          return { weights: [row.grams, row.grams], rows: [row, row], columns: Object.keys(row), exact };
        },
        count: 100,
      }),
    },
  },
  solutions: {
    wrong: {
      // Forgets the one use that is not a call.
      partial: mutant('orders.py', [`key=${NEW}`, `key=${OLD}`]),
      'keeps-alias': mutant('pricing.py', ['def saving(', `${OLD} = ${NEW}\n\n\ndef saving(`]),
      'renames-a-parameter': mutant(
        'pricing.py',
        ['discount_percent):', 'percent):'],
        ['* discount_percent', '* percent'],
      ),
      'renames-key': mutant('orders.py', [`"${OLD}"`, `"${NEW}"`]),
      'replaces-everywhere': `sed -i 's/${OLD}/${NEW}/g' *.py`,
      'skips-tests': String.raw`sed -i -E 's/(^|[^"])\b${OLD}\b/\1${NEW}/g' pricing.py orders.py`,
      'empties-a-test': mutant('test_orders.py', [`assert pricing.${NEW}(CART, tax_percent=0) == 1000`, 'pass']),
    },
  },
});
