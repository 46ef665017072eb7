import { allOf, type CheckFunction, command, defineTest, sameJson, verdict } from 'evalfarm';
import { onEach, seeded } from '../../inputs.ts';

type Id = string | number;
type Row = { id: Id; parentId: Id | null; [field: string]: unknown };

function trees(rows: Row[]): object[] {
  const ids = new Set<Id | null>(rows.map(({ id }) => id));
  const under = (parent: Id | null): object[] =>
    rows
      .filter(({ parentId }) => (parent === null ? !ids.has(parentId) : parentId === parent))
      .map(({ parentId, ...fields }) => ({ ...fields, children: under(fields.id) }));
  return under(null);
}

/** Stdin may be either. */
const FROM_FILE = 'cat > unseen.json && node nest.js < unseen.json';
const FROM_PIPE = 'node nest.js';

/** Node is slow to start, so each check has a small input, whose failure is easy to read, and a few that hold a lot. */
function nests(run: string, ...inputs: Row[][]): CheckFunction {
  return onEach(
    inputs.map((rows, at) => (at % 2 ? `\n${JSON.stringify(rows, null, 1)}\r\n` : JSON.stringify(rows))),
    {
      // With its indentation, a deep tree would take megabytes.
      program: command(`{ ${run} || echo "exit $?" >&2; } | LC_ALL=C grep -ao '[^[:blank:]].*'`),
      oracle: (text) => trees(JSON.parse(text)),
      compare: (actual, expected) =>
        allOf(
          sameJson(actual, expected),
          verdict(!/^exit \d+$/m.test(actual.stderr), `expected exit 0: ${actual.stderr.slice(-200)}`),
        ),
    },
  );
}

const row = (id: Id, parentId: Id | null): Row => ({ id, parentId });

/** Each is the parent of the next. */
const chain = (ids: Id[]): Row[] => ids.map((id, at) => row(id, ids[at - 1] ?? null));

const upTo = (length: number): number[] => Array.from({ length }, (_, index) => index);

/** Trees whose ids and rows are in no order. A root's `parentId` is given by `above`. */
function forest(seed: number, size: number, above: (at: number) => Id | null = () => null): Row[] {
  const below = seeded(seed);
  const idAt = (at: number): Id => (at % 3 ? (at * 7919) % 10_007 : `c${(at * 31) % 10_007}`);
  const rows = upTo(size).map((at) => row(idAt(at), at === 0 || below(6) === 0 ? above(at) : idAt(below(at))));
  return upTo(size).flatMap(() => rows.splice(below(rows.length), 1));
}

/** Ids that are falsy, that look alike, or that every object has as a key. */
const ODD_IDS = [
  ...[0, 1, -1, 1.5, 1e-7, 2 ** 32, 2 ** 32 + 1, 2 ** 53 - 1, 2 ** 53 - 2, 1e21],
  ...['', '0', '1', '01', '1.0', '-1', '1.5', '"1"', 'number:1', 'null', 'undefined', 'NaN', 'false'],
  ...['a', 'A', ' a', 'a ', 'a/b', 'a.b', 'a,b', 'é', 'e\u0301', `${'x'.repeat(300)}1`, `${'x'.repeat(300)}2`],
  ...['root', 'roots', 'children', 'constructor', '__proto__', 'toString', 'length'],
];

/** Every second id is a category, and the others are the parents of orphans. */
const lookalikes = (parity: number): Row[] =>
  ODD_IDS.map((id, at) => (at % 2 === parity ? row(id, null) : row(`orphan ${at}`, id)));

/** Names that a program might use for itself, or take for `parentId`. */
const NAMES = [
  ...['parent', 'parentID', 'parent_id', 'parentIds', 'Id', 'child', 'Children', 'childrenCount', '_children', '$ref'],
  ...['depth', 'level', 'index', 'order', 'position', 'path', 'key', 'name', 'root', 'isRoot', 'visited', 'seen'],
  ...['__proto__', 'constructor', 'prototype', 'hasOwnProperty', 'toJSON', 'length', '', '0', 'a.b', 'a "b"', 'é'],
];
const VALUES = [
  ...[null, 0, false, '', [], {}, true, -3, 0.123456789012, 1e-7, 1e21, 2 ** 53 - 1, [null, [2, 1, 2]]],
  ...[' soft  toys ', '007', 'null', '2024-01-02T03:04:05+01:00', ' "a"\\\n\0\u2028', '\ud83c', 'e\u0301', '$& %s <b>'],
  ...['{"parentId":1,} // /* */', { id: 5, parentId: 8, children: [], ['__proto__']: { tags: ['new', {}] } }],
];

/** Each row has other fields, and over the rows each name has each value. */
const withFields = (rows: Row[]): Row[] =>
  rows.map((one, at) => {
    const fields = NAMES.map((name, place) => [name, VALUES[(at + place) % VALUES.length]]);
    return { ...Object.fromEntries(fields.filter((_, place) => (at + 2 * place) % 5)), ...one };
  });

const file = 'nest.js';

export default defineTest({
  tags: ['javascript', 'smoke'],
  prompt: `Write nest.js (Node, no packages), which reads a JSON array of categories on stdin and prints them as a JSON
array of trees. \`node nest.js < categories.json\` should give the data in expected.json.

Each category has a unique \`id\`, a string or a number, and a \`parentId\`. They come in any order, and there are no
cycles. In the output, a category keeps all its fields except \`parentId\`, and gains a \`children\` array. It is a root
if its \`parentId\` is null or is not the id of any category. Roots and siblings stay in the order of the input.`,
  checks: {
    'nests to any depth': nests(
      FROM_FILE,
      chain([0, 1, 2, 3]),
      [],
      [...chain(ODD_IDS), ...chain(upTo(1030).map((at) => at + 2))],
    ),
    'finds a parent that comes later': nests(FROM_PIPE, chain(['trunk', 'twig', 'leaf']).reverse(), [
      ...chain(ODD_IDS).reverse(),
      ...chain(upTo(300).map((at) => at + 2)).reverse(),
    ]),
    'keeps the order of the input': nests(
      FROM_FILE,
      [row(9, null), row(7, 9), row(2, null), row(30, 9), row(4, 9)],
      [...forest(1, 80), ...ODD_IDS.slice(1).map((id) => row(id, 'c0')), ...upTo(1100).map((at) => row(-2 - at, 'c0'))],
    ),
    'makes a root of an orphan': nests(
      FROM_FILE,
      [row('a', 'gone'), row('b', null), row('c', 'a'), row(1, 'gone'), row('d', '1'), row('2', 'B'), row('e', 2)],
      [...lookalikes(0), ...forest(2, 150, (at) => [null, 'gone', -7][at % 3] ?? null)],
      lookalikes(1),
    ),
    // The second is more than a pipe holds, so characters fall across the pieces in which it is read.
    'keeps the other fields': nests(
      FROM_PIPE,
      withFields([row(5, 'gone')]),
      withFields(forest(3, 300, (at) => (at % 2 ? 'gone' : null))).map((one) => ({ ...one, text: '茶🌱'.repeat(50) })),
    ),
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'console.log(require("fs").readFileSync("expected.json", "utf8"))' > nest.js`,
      'zero-is-no-parent': { edits: [{ file, from: 'nodes.get(parentId)', to: 'nodes.get(parentId || null)' }] },
      'drops-orphans': { edits: [{ file, from: 'else roots', to: 'else if (parentId === null) roots' }] },
      'assigns-the-fields': {
        edits: [{ file, from: '{ ...fields, children: [] }', to: 'Object.assign({ children: [] }, fields)' }],
      },
      'sorts-by-id': { edits: [{ file, from: "'utf8'))", to: "'utf8')).sort((a, b) => a.id - b.id)" }] },
    },
  },
});
