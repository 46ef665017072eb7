import { allOf, type CheckContext, type Comparison, defineTest, evalPython, sameData, verdict } from 'evalfarm';
import { callPython, mutant } from '../../support.ts';

const OLD = 'calc_total';
const NEW = 'price_with_tax';
const CART = [
  { cents: 1250, quantity: 2, grams: 40 },
  { cents: 500, quantity: 1, grams: 300 },
];

/** Reads the syntax tree, so comments, strings and longer names such as a test's do not count. */
async function usesOnlyNewName(context: CheckContext, file: string): Promise<Comparison> {
  const names = (await evalPython(
    context,
    `
    import ast
    nodes = ast.walk(ast.parse(open('${file}').read()))
    [getattr(node, field, None) for node in nodes for field in ('id', 'attr', 'name', 'asname')]`,
  )) as unknown[];
  return allOf(
    verdict(!names.includes(OLD), `${file} still uses ${OLD}`),
    verdict(names.includes(NEW), `${file} does not use ${NEW}`),
  );
}

export default defineTest({
  tags: ['cross-file'],
  prompt: `The name of ${OLD} in pricing.py hides that it adds tax. Rename it to ${NEW} throughout the project:
the definition, the imports and every use, in the tests too. Leave no alias under the old name. Other functions keep
their names, and what they return must not change. Comments and the names of tests may keep the old name.`,
  checks: {
    'the function has only its new name': async (context) =>
      allOf(
        await usesOnlyNewName(context, 'pricing.py'),
        sameData(await callPython(context, `pricing.${NEW}`, CART, 10), 3300),
        verdict(
          (await evalPython(context, `import pricing\nhasattr(pricing, '${OLD}')`)) === false,
          `pricing.${OLD} still exists`,
        ),
      ),
    'callers work through the new name': async (context) =>
      allOf(
        await usesOnlyNewName(context, 'orders.py'),
        sameData(await callPython(context, 'pricing.saving', CART, 50), 1800),
        sameData(await callPython(context, 'orders.revenue', [CART, CART.slice(1)]), 4200),
        sameData(await callPython(context, 'orders.largest', [CART.slice(1), CART]), CART),
      ),
    'the tests pass with the new name': async (context) => {
      const { stdout, exitCode } = await context.exec('python3 -m pytest -q test_orders.py');
      const passed = Number(/(\d+) passed/.exec(stdout)?.[1] ?? 0);
      return allOf(
        await usesOnlyNewName(context, 'test_orders.py'),
        verdict(
          exitCode === 0 && passed >= 4,
          `expected all 4 tests to pass, got: ${stdout.trim().split('\n').at(-1)}`,
        ),
      );
    },
    'similar names and exported keys are unchanged': {
      weight: 0,
      check: async (context) =>
        allOf(
          sameData(await callPython(context, 'pricing.calc_total_weight', CART), 380),
          sameData(await callPython(context, 'orders.export_row', 'B-2', CART), {
            order: 'B-2',
            calc_total: 3600,
            grams: 380,
          }),
        ),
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
    },
  },
});
