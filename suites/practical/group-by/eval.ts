import { defineTest, type GeneratedCheck, generated, pythonFunction, type Random, sameData } from 'evalfarm';
import { mutant } from '../../support.ts';
import { ascending, groupBy, someOf } from '../inputs.ts';

type Value = string | number | boolean | null;
type Row = Record<string, Value>;
type Operation = 'count' | 'sum' | 'min' | 'max';
type Aggregates = Record<string, [operation: Operation, field: string]>;
type Call = [rows: Row[], keys: string[], aggregates: Aggregates];
/** The values that each field may have. With undefined, a row lacks the field. */
type Fields = Record<string, (Value | undefined)[]>;

const NUMBERS = [2.5, -4, 10, 9, -0.125, 0.0001, 70_001];
const WORDS = ['pear', 'Plum', 'apple', '10', '9'];
const WEIGHTS: Fields = { kg: NUMBERS };
const AMOUNTS: Fields = { ...WEIGHTS, 'net.cost': NUMBERS, label: WORDS };
const OPERATIONS: Operation[] = ['sum', 'count', 'min', 'max'];

function aggregate(values: Value[], operation: Operation): Value {
  if (operation === 'count') return values.length;
  if (values.length === 0) return null;
  if (operation === 'sum') return (values as number[]).reduce((sum, value) => sum + value);
  return (values as number[]).toSorted(ascending).at(operation === 'min' ? 0 : -1) ?? null;
}

function grouped([rows, keys, aggregates]: Call): Row[] {
  const groups = groupBy(rows, (row) => JSON.stringify(keys.map((key) => row[key] ?? null)));
  return groups.map(([, members]) => {
    const valuesOf = (field: string): Value[] =>
      members.map((row) => row[field] ?? null).filter((value) => value !== null);
    return Object.fromEntries([
      ...keys.map((key) => [key, members[0]?.[key] ?? null]),
      ...Object.entries(aggregates).map(([name, [operation, field]]) => [name, aggregate(valuesOf(field), operation)]),
    ]);
  });
}

/** Without `amounts`, the check is about its keys, and every aggregate works on one plain field. */
function groups(keyFields: Fields, amounts?: Fields): GeneratedCheck {
  const fields = Object.entries({ ...keyFields, ...(amounts ?? WEIGHTS) });
  const anAggregate = ({ pick, chance }: Random, index: number): [string, Aggregates[string]] => {
    const [field, values] = pick(amounts ? fields : Object.entries(WEIGHTS));
    const kinds = new Set(values.filter((value) => value != null).map((value) => typeof value));
    const isAll = (kind: 'number' | 'string'): boolean => [...kinds].every((one) => one === kind);
    const operation = pick(
      isAll('number') ? OPERATIONS : isAll('string') ? OPERATIONS.slice(1) : OPERATIONS.slice(1, 2),
    );
    // An aggregate may have the name of a field, unless that is a key.
    return [amounts && chance(0.2) ? pick(Object.keys(amounts)) : `figure${index}`, [operation, field]];
  };
  return generated({
    input: (random): Call => {
      const { pick, shuffle, list, int } = random;
      const row = (): Row =>
        Object.fromEntries(
          shuffle(fields)
            .map(([field, values]) => [field, pick(values)])
            .filter(([, value]) => value !== undefined),
        );
      const keys = shuffle(Object.keys(keyFields));
      const aggregates = Object.fromEntries(
        list((index) => anAggregate(random, index), { min: amounts ? 0 : 1, max: 6 }),
      );
      return [someOf(random, row), keys.slice(0, int(1, keys.length)), aggregates];
    },
    program: pythonFunction('grouping.group_by'),
    oracle: grouped,
    compare: (actual, expected) => sameData(actual, expected, { tolerance: 1e-9 }),
  });
}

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
    'computes each operation for each group': groups({ bin: ['a', 'b'] }, AMOUNTS),
    'orders groups by first appearance': groups({ aisle: [30, 4, 17, -1, 4.5, '4', 'b', 'B', 'b '] }),
    // Joined into one text, with or without a separator, some of these combinations would be equal.
    'groups by several keys': groups({
      site: ['a', 'ab', 'a|b', 'a,b'],
      bin: ['c', 'bc', 'b|c', 'b,c', 'a'],
      floor: [1, 2],
    }),
    'missing and None keys share a group': groups({
      bin: [undefined, null, '', 0, 'None', 'null'],
      site: [undefined, null, 'a', false],
    }),
    'operations skip None but not zero': groups(
      { bin: ['a', 'b', 'c'] },
      {
        kg: [null, undefined, 0, 6, -6],
        label: [null, undefined, '', 'pear'],
        sealed: [null, false, true],
        nowhere: [undefined],
      },
    ),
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
