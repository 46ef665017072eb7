import { type CheckFunction, defineTest, sameJson } from 'evalfarm';

type Id = string | number;

function row(id: Id, parentId: Id | null): object {
  return { id, parentId };
}

function node(id: Id, ...children: object[]): object {
  return { id, children };
}

function nests(rows: object[], expected: object[]): CheckFunction {
  return async ({ exec }) => sameJson(await exec('node nest.js', { stdin: JSON.stringify(rows, null, 1) }), expected);
}

const file = 'nest.js';

export default defineTest({
  tags: ['javascript', 'smoke'],
  prompt: `Write nest.js (Node, no packages), which reads a JSON array of categories on stdin and prints them as a JSON
array of trees. \`node nest.js < categories.json\` should give the data in expected.json.

Each category has a unique \`id\`, a string or a number, and a \`parentId\`. They come in any order, and there are no
cycles. In the output, a category keeps all its fields except \`parentId\`, and gains a \`children\` array. It is a root
if its \`parentId\` is null or is not the id of any category. Roots and siblings stay in the order of the input.`,
  checks: {
    'nests to any depth': nests([row(0, null), row(1, 0), row(2, 1), row(3, 2)], [node(0, node(1, node(2, node(3))))]),
    'finds a parent that comes later': nests(
      [row('leaf', 'twig'), row('twig', 'trunk'), row('trunk', null)],
      [node('trunk', node('twig', node('leaf')))],
    ),
    'keeps the order of the input': nests(
      [row(9, null), row(7, 9), row(2, null), row(30, 9), row(4, 9)],
      [node(9, node(7), node(30), node(4)), node(2)],
    ),
    'makes a root of an orphan': nests(
      [row('a', 'gone'), row('b', null), row('c', 'a')],
      [node('a', node('c')), node('b')],
    ),
    'keeps the other fields': nests(
      [{ ...row(5, null), slug: 'toys', rank: null, meta: { tags: ['new'] } }],
      [{ ...node(5), slug: 'toys', rank: null, meta: { tags: ['new'] } }],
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
