import { type CheckContext, type Comparison, defineTest, sameData } from 'evalfarm';
import { callPython, mutant } from '../../support.ts';

type Aggregates = Record<string, [operation: string, field: string]>;

async function groups(
  context: CheckContext,
  args: [rows: object[], keys: string[], aggregates: Aggregates],
  expected: object[],
): Promise<Comparison> {
  return sameData(await callPython(context, 'grouping.group_by', ...args), expected, { tolerance: 1e-9 });
}

const ALL: Aggregates = { n: ['count', 'kg'], total: ['sum', 'kg'], low: ['min', 'kg'], high: ['max', 'kg'] };

export default defineTest({
  tags: ['single-file'],
  prompt: `Write grouping.py with a function group_by(rows, keys, aggregates), like SQL's GROUP BY for a list of dicts. Use
only the standard library.

    rows = [{"team": "red", "score": 3}, {"team": "blue", "score": 5}, {"team": "red", "score": 4}]
    group_by(rows, ["team"], {"points": ["sum", "score"]})
    # [{"team": "red", "points": 7}, {"team": "blue", "points": 5}]

keys lists one or more fields. The result is a list with one dict for each combination of their values, in the order in
which the combinations first appear. Each dict holds the key fields and the aggregates. aggregates maps a name to an
operation ("count", "sum", "min" or "max") and the field that it works on.

A field that a row lacks counts as None. As a key, None is a value like any other. The operations skip None, and if that
leaves nothing, count gives 0 and the others give None.`,
  checks: {
    'computes each operation for each group': (context) => {
      const rows = [...[2.5, -4, 10, 2.5].map((kg) => ({ bin: 'a', kg })), { bin: 'b', kg: -1, note: 'wet' }];
      return groups(
        context,
        [rows, ['bin'], ALL],
        [
          { bin: 'a', n: 4, total: 11, low: -4, high: 10 },
          { bin: 'b', n: 1, total: -1, low: -1, high: -1 },
        ],
      );
    },
    'orders groups by first appearance': (context) => {
      const rows = [30, 4, 30, 17, 4].map((aisle, kg) => ({ aisle, kg }));
      return groups(
        context,
        [rows, ['aisle'], { high: ['max', 'kg'] }],
        [
          { aisle: 30, high: 2 },
          { aisle: 4, high: 4 },
          { aisle: 17, high: 3 },
        ],
      );
    },
    'groups by several keys': (context) => {
      const places = [
        { site: 'a', bin: 'bc' },
        { site: 'a', bin: 'c' },
        { site: 'ab', bin: 'c' },
      ];
      const rows = [...places, ...places].map((place, index) => ({ ...place, kg: index + 1 }));
      const expected = [5, 7, 9].map((total, index) => ({ ...places[index], total }));
      return groups(context, [rows, ['site', 'bin'], { total: ['sum', 'kg'] }], expected);
    },
    'missing and None keys share a group': (context) =>
      groups(
        context,
        [[{ kg: 1 }, { bin: null, kg: 2 }, { bin: '', kg: 4 }], ['bin'], { total: ['sum', 'kg'] }],
        [
          { bin: null, total: 3 },
          { bin: '', total: 4 },
        ],
      ),
    'operations skip None but not zero': (context) => {
      const rows = [...[null, 0, 6].map((kg) => ({ bin: 'a', kg })), { bin: 'b' }, { bin: 'b', kg: null }];
      return groups(
        context,
        [rows, ['bin'], ALL],
        [
          { bin: 'a', n: 2, total: 6, low: 0, high: 6 },
          { bin: 'b', n: 0, total: null, low: null, high: null },
        ],
      );
    },
  },
  solutions: {
    wrong: {
      partial: mutant('grouping.py', ['row.get(key)', 'row[key]'], [' is not None]', ']']),
      'sorted-groups': mutant('grouping.py', ['groups.items()', 'sorted(groups.items(), key=str)']),
      'first-key-only': mutant('grouping.py', ['for key in keys', 'for key in keys[:1]']),
      'counts-distinct': mutant('grouping.py', ['"count": len', '"count": lambda values: len(set(values))']),
    },
  },
});
