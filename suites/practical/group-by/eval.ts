import { defineTest, type GeneratedCheck, type Random } from 'evalfarm';
import { mutant } from '../../support.ts';
import { ascending, generatedWith, groupBy, pythonCalling, someOf } from '../inputs.ts';

type Value = string | number | boolean | null;
type Row = Record<string, Value>;
type Operation = 'count' | 'sum' | 'min' | 'max';
type Aggregates = Record<string, [operation: Operation, field: string]>;
type Call = [rows: Row[], keys: string[], aggregates: Aggregates];
/** The values that each field may have. With undefined, a row lacks the field. */
type Fields = Record<string, (Value | undefined)[]>;

const NUMBERS = [2.5, -4, 10, 9, -0.125, 0.0001, 1e-10, 70_001];
const WORDS = ['pear', 'Plum', 'apple', '10', '9', ' pear', 'None', 'nan', 'été'];
const WEIGHTS: Fields = { kg: NUMBERS };
const AMOUNTS: Fields = { ...WEIGHTS, Kg: [3, 4], 'net.cost': NUMBERS, label: WORDS, mass: [2 ** 900, -(2 ** 900)] };
const OPERATIONS: Operation[] = ['sum', 'count', 'min', 'max'];
/** Names for aggregates that a solution might use for ends of its own. */
const NAMES = ['count', 'sum', 'rows', 'values', '_key', 'Net total', ''];

/** Python gets the numbers in these fields as values that JSON lacks, and each must come back as the same type. */
const TYPED: Fields = {
  day: [9, 10, 400],
  price: [1, 2, -7],
  serial: [1, 2],
  spot: [9, 10],
  size: [1, 2],
  limit: [1, -1],
  stamp: [1, 2],
};
/** These become lists and dicts, which have no hash, so they are never keys. */
const NESTED: Fields = { tags: [0, 1, 2], details: [1, 'a'] };
const NOT_SUMMED = ['day', 'spot', 'limit', 'stamp', 'tags'];

const program = pythonCalling(`
  from datetime import date
  from decimal import Decimal
  from fractions import Fraction
  from itertools import cycle
  from math import inf
  from grouping import group_by
  def run(rows, keys, aggregates):
      kinds = cycle([int, float])
      there_and_back = {
          'day': (date.fromordinal, date.toordinal),
          'price': (lambda n: Decimal(n) / 10, lambda value: float(Decimal.scaleb(value, 1))),
          'serial': (lambda n: n * 2**64 + n, lambda value: float(Fraction(value) % 2**64)),
          'spot': (lambda n: (n, 'x'), lambda value: tuple.__getitem__(value, 0)),
          'size': (lambda n: next(kinds)(n), lambda value: value),
          'limit': (lambda n: n * inf, {inf: 1, -inf: -1}.get),
          'stamp': (lambda n: 2**64 + n, lambda value: value - 2**64),
          'tags': (lambda n: ['x'] * n, list.__len__),
          'details': (lambda n: {'n': n}, lambda value: value['n']),
      }
      def convert(row, way, field_of={}):
          ways = {name: there_and_back.get(field_of.get(name, name)) for name, value in row.items() if value is not None}
          return {name: ways[name][way](value) if ways.get(name) else value for name, value in row.items()}
      fields = {name: None if operation == 'count' else field for name, (operation, field) in aggregates.items()}
      return [convert(group, 1, fields) for group in call(group_by, [convert(row, 0) for row in rows], keys, aggregates)]
  run`);

/** Over a thousand groups, and over a thousand rows in one. */
const MANY: Call = [
  Array.from({ length: 2200 }, (_, index) => ({ bin: index % 2 ? index : 'a', kg: index })),
  ['bin'],
  Object.fromEntries(OPERATIONS.map((operation) => [operation, [operation, 'kg']])),
];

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
function groups(keyFields: Fields, amounts?: Fields, examples: Call[] = []): GeneratedCheck {
  const fields = Object.entries({ ...keyFields, ...(amounts ?? WEIGHTS) });
  const anAggregate = ({ pick, chance }: Random, index: number): [string, Aggregates[string]] => {
    const [field, values] = pick(amounts ? fields : Object.entries(WEIGHTS));
    const kinds = new Set(values.filter((value) => value != null).map((value) => typeof value));
    const canSum = kinds.size <= 1 && !kinds.has('string') && !kinds.has('boolean') && !NOT_SUMMED.includes(field);
    const operation = pick(canSum ? OPERATIONS : kinds.size === 1 ? OPERATIONS.slice(1) : OPERATIONS.slice(1, 2));
    // An aggregate may have the name of a field, unless that is a key.
    const names = [...NAMES, ...Object.keys(amounts ?? {})].filter((name) => !(name in keyFields));
    return [chance(0.3) ? pick(names) : `figure${index}`, [operation, field]];
  };
  return generatedWith(examples, {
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
      return [
        someOf(random, row),
        keys.slice(0, int(1, random.chance(0.8) ? Math.min(2, keys.length) : keys.length)),
        aggregates,
      ];
    },
    program,
    oracle: grouped,
    count: 130,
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
    'computes each operation for each group': groups({ bin: ['a', 'b'] }, { ...AMOUNTS, ...TYPED, ...NESTED }, [MANY]),
    'orders groups by first appearance': groups({
      aisle: [
        30,
        4,
        17,
        -1,
        -2,
        4.5,
        0.3,
        0.1 + 0.2,
        '4',
        '04',
        'b',
        'B',
        'b ',
        'é',
        'e\u0301',
        `${'b'.repeat(99)}1`,
        `${'b'.repeat(99)}2`,
      ],
    }),
    // Joined into one text, with or without a separator, some of these combinations would be equal.
    'groups by several keys': groups(
      { site: ['a', 'ab', 'c'], Site: ['c', 'bc', 'a'], count: [1, 2], ...TYPED },
      undefined,
      [
        [
          ['', '|', ',', ', ', ':', '-', '_', '/', ' ', '\t', '\n', '\0', '\x1f', '::', '||'].flatMap((joint) => [
            { site: `a${joint}b`, bin: 'c' },
            { site: 'a', bin: `b${joint}c` },
          ]),
          ['site', 'bin'],
          {},
        ],
      ],
    ),
    'missing and None keys share a group': groups(
      {
        bin: [undefined, null, '', 0, -1, 'None', 'null'],
        'site.name': [undefined, null, 'a', false],
        nowhere: [undefined],
      },
      undefined,
      [
        [[{}, { bin: 'a' }, { bin: null }, {}], ['bin'], { count: ['count', 'bin'] }],
        [[{}], ['bin'], {}],
      ],
    ),
    'operations skip None but not zero': groups(
      { bin: ['a', 'b', 'c', null] },
      {
        kg: [null, undefined, 0, 6, -6],
        label: [null, undefined, '', 'pear'],
        sealed: [null, false, true],
        price: [null, 0, 3],
        spot: [null, 0],
        nowhere: [undefined],
      },
    ),
  },
  solutions: {
    wrong: {
      partial: mutant('grouping.py', ['row.get(key)', 'row[key]'], [' is not None]', ']']),
      'sorted-groups': mutant('grouping.py', ['groups.items()', 'sorted(groups.items(), key=str)']),
      'first-key-only': mutant('grouping.py', ['for key in keys', 'for key in keys[:1]']),
      'sums-as-floats': mutant('grouping.py', ['"sum": sum', '"sum": lambda values: sum(map(float, values))']),
      'counts-distinct': mutant('grouping.py', ['"count": len', '"count": lambda values: len(set(values))']),
    },
  },
});
