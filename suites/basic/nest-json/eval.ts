import { type CheckFunction, command, defineTest, sameJson } from 'evalfarm';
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

/** Node is slow to start, so each check has a small input, whose failure is easy to read, and a few that hold a lot. */
function nests(...inputs: Row[][]): CheckFunction {
  return onEach(
    inputs.map((rows, at) => JSON.stringify(rows, null, at % 2)),
    {
      program: command('node nest.js'),
      oracle: (text) => trees(JSON.parse(text)),
      compare: (actual, expected) => sameJson(actual, expected),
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
  0,
  '',
  '0',
  1,
  '1',
  'null',
  'a',
  'A',
  ' a',
  -1,
  1.5,
  'constructor',
  '__proto__',
  'length',
  'é',
  2 ** 40,
];
const FIELDS = {
  slug: 'toys',
  rank: null,
  count: 0,
  shown: false,
  note: '',
  parent: 3,
  _own: [],
  meta: { parentId: 8, tags: ['new', {}] },
};
const file = 'nest.js';

export default defineTest({
  tags: ['javascript', 'smoke'],
  prompt: `Write nest.js (Node, no packages), which reads a JSON array of categories on stdin and prints them as a JSON
array of trees. \`node nest.js < categories.json\` should give the data in expected.json.

Each category has a unique \`id\`, a string or a number, and a \`parentId\`. They come in any order, and there are no
cycles. In the output, a category keeps all its fields except \`parentId\`, and gains a \`children\` array. It is a root
if its \`parentId\` is null or is not the id of any category. Roots and siblings stay in the order of the input.`,
  checks: {
    'nests to any depth': nests(chain([0, 1, 2, 3]), [], [...chain(ODD_IDS), ...chain(upTo(120).map((at) => at + 2))]),
    'finds a parent that comes later': nests(chain(['trunk', 'twig', 'leaf']).reverse(), [
      ...chain(ODD_IDS).reverse(),
      ...chain(upTo(30).map((at) => at + 2)).reverse(),
    ]),
    'keeps the order of the input': nests(
      [row(9, null), row(7, 9), row(2, null), row(30, 9), row(4, 9)],
      forest(1, 80),
    ),
    'makes a root of an orphan': nests(
      [row('a', 'gone'), row('b', null), row('c', 'a'), row(1, 'gone'), row('d', '1'), row('2', 'B'), row('e', 2)],
      forest(2, 150, (at) => [null, 'gone', 0, '', 'toString', '__proto__', -7][at % 7] ?? null),
    ),
    // The second is more than a pipe holds, so characters fall across the pieces in which it is read.
    'keeps the other fields': nests(
      [
        { ...row(5, null), ...FIELDS },
        { ...row(6, 5), ...FIELDS },
        { ...row(7, 'gone'), name: ' "a"\\\n' },
      ],
      forest(3, 300).map((one, at) => ({ ...one, [`name${at % 4}`]: `${at} ${'茶🌱'.repeat(90)}` })),
    ),
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'console.log(require("fs").readFileSync("expected.json", "utf8"))' > nest.js`,
      'zero-is-no-parent': { edits: [{ file, from: 'nodes.get(parentId)', to: 'nodes.get(parentId || null)' }] },
      'drops-orphans': { edits: [{ file, from: 'else roots', to: 'else if (parentId === null) roots' }] },
      'sorts-by-id': { edits: [{ file, from: "'utf8'))", to: "'utf8')).sort((a, b) => a.id - b.id)" }] },
    },
  },
});
