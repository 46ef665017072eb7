import { defineTest, evalPython, sameData, sameLines } from 'evalfarm';
import { scratchPath } from '../../support.ts';

export default defineTest({
  tags: ['python'],
  prompt: `We split an old script into the depot package, and now \`python3 -m depot stock.json\` dies with an
ImportError. There may be more behind the first. Please get it running.

Other programs use depot.items, depot.pricing and depot.settings, so each must work when it is the only one that a
program imports. Their functions and classes should stay available under the same names, and do the same things.`,
  checks: {
    'reports on other stock': async ({ exec, write }) => {
      const path = scratchPath();
      const items = [
        { name: 'rope', price: 3, quantity: 200 },
        { name: 'hook', price: 1.25, quantity: 4 },
      ];
      await write(path, JSON.stringify({ settings: { report: { currency: 'CHF' } }, items }));
      return sameLines(await exec(`python3 -m depot ${path}`), ['rope: 540.00', 'hook: 5.00', 'Total: 545.00 CHF']);
    },
    'depot.items works by itself': async (context) =>
      sameData(await evalPython(context, 'from depot.items import Item\nItem("nail", 2, 150).value()'), 270, {
        tolerance: 1e-6,
      }),
    'depot.pricing works by itself': async (context) =>
      sameData(
        await evalPython(
          context,
          `from depot.pricing import quote, unit_price
[unit_price(20, 100), quote([{"name": "saw", "price": 12, "quantity": 3}])]`,
        ),
        [18, 36],
        { tolerance: 1e-6 },
      ),
    'depot.settings works by itself': async (context) =>
      sameData(await evalPython(context, 'from depot.settings import load\nload({"report": {"label": "Sum"}})'), {
        report: { currency: 'EUR', label: 'Sum' },
      }),
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'print("bolt: 45.00", "hinge: 28.00", "Total: 73.00 EUR", sep="\\n")' > depot/__main__.py`,
      'drops-an-import': { edits: [{ file: 'depot/pricing.py', from: '    from depot.items import Item\n', to: '' }] },
      'dummy-mapping': {
        edits: [
          { file: 'depot/settings.py', from: 'from collections.abc import Mapping', to: 'class Mapping:\n    pass' },
        ],
      },
    },
  },
});
