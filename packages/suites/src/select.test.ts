import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { hashOf } from '@evalfarm/shared';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../test-support/folder.ts';
import { bundleTogether } from './module.ts';
import { selectTests } from './select.ts';
import { globFor, Selector, subsetOf } from './selector.ts';

async function compiled(selected) {
  const tests = [];
  for await (const { test } of (await selected).compile()) tests.push(test);
  return tests;
}

const namesOf = async (selected) => (await compiled(selected)).map(({ spec }) => spec.name);
const typescript = (fields, above = '') =>
  `import { defineTest } from 'evalfarm'; ${above}
   export default defineTest({ prompt: 'p', checks: { c: () => true }, ${fields} })`;
const yaml = (fields) => `{ prompt: p, checks: { c: { equals: x } }, ${fields} }`;

describe('among test folders', () => {
  // Each broken test would be refused if its files were read.
  const files = {
    's/a/eval.ts': typescript(
      "name: ['b', 'c'].join('-'), tags: tagged('odd')",
      "import { tagged } from '../tags.ts';",
    ),
    's/b-c/eval.ts': typescript("name: 'a', tags: tagged('even')", "import { tagged } from '../tags.ts';"),
    's/tags.ts': 'const all = []; export const tagged = (tag) => (all.push(tag), all);',
    's/beside/eval.ts': typescript(
      "name: readFileSync(new URL('name', import.meta.url), 'utf8')",
      "import { readFileSync } from 'node:fs';",
    ),
    's/beside/name': 'from-file',
    's/d/eval.yaml': yaml('name: b-d, tags: [odd]'),
    's/e/task.toml': '[task]\nname = "org/b-e"\nkeywords = ["even"]',
    's/e/instruction.md': 'i',
    's/e/environment/Dockerfile': 'FROM x',
    's/e/tests/test.sh': 'true',
    's/broken-ts/eval.ts': typescript("fixtures: ['missing']"),
    's/broken-yaml/eval.yaml': yaml('fixtures: [missing]'),
    's/broken-harbor/task.toml': '',
  };

  test.each([
    [{ tests: ['a'] }, ['a']],
    [{ tests: ['*b-*'] }, ['b-c', 'b-d', 'org/b-e']],
    [{ tests: ['from-file'] }, ['from-file']],
    [{ tags: ['odd'] }, ['b-c', 'b-d']],
    [{ tests: ['*b-*'], tags: ['even'] }, ['org/b-e']],
    [{ among: new Set(['b-d', 'gone']) }, ['b-d']],
  ])('%j selects by the names and tags that the tests give, and reads no other', async (filter, names) => {
    expect(await namesOf(selectTests(['s'], folderWith(files), filter))).toEqual(names);
  });

  test.each([
    [{ tests: ['d'] }, 'Unknown test "d". Known: b-c, a, from-file'],
    [{ tags: ['x'] }, 'Unknown tag "x". Known: odd, even'],
    [{ tests: ['a'], tags: ['odd'] }, 'No test matches both'],
    [{ tests: ['broken-ts'] }, 'Unknown file "missing"'],
    [{ tests: ['broken-yaml'] }, 'Unknown file "missing"'],
    [{ tests: ['broken-harbor'] }, 'has neither environment/Dockerfile'],
  ])('%j is refused', async (filter, message) => {
    await expect(compiled(selectTests(['s'], folderWith(files), filter))).rejects.toThrow(message);
  });

  test('a TypeScript test may await its name', async () => {
    const folder = folderWith({ ...files, 's/waits/eval.ts': typescript("name: await 'late', tags: ['odd']") });
    expect(await namesOf(selectTests(['s'], folder, { tags: ['odd'] }))).toEqual(['b-c', 'b-d', 'late']);
  });

  test('TypeScript tests are read from one bundle', async () => {
    const folder = folderWith(files);
    const paths = ['a', 'b-c', 'beside'].map((name) => join(folder, 's', name, 'eval.ts'));
    expect(paths.map(await bundleTogether(paths))).toMatchObject([
      { name: 'b-c' },
      { name: 'a' },
      { name: 'from-file' },
    ]);
  });

  test('a TypeScript test has the spec that it has by itself', async () => {
    const folder = folderWith(files);
    const together = await compiled(selectTests(['s'], folder, { tests: ['b-c', 'a', 'from-file'] }));
    const alone = ['s/a', 's/b-c', 's/beside'].map((path) => compiled(selectTests([path], folder)));
    expect(together).toEqual((await Promise.all(alone)).flat());
  });

  test.each([
    ['export default {', /bad\/eval\.ts:1:17: /],
    ["throw new Error('boom')", 'eval.ts threw while loading: boom'],
    ["import { nothing } from 'evalfarm'; export default nothing", /bad\/eval\.ts:1:10: No matching export/],
    [typescript('name: 7'), 'name: Invalid input'],
  ])('one whose name cannot be known is refused, as with %s', async (source, message) => {
    const folder = folderWith({ ...files, 's/bad/eval.ts': source });
    await expect(selectTests(['s'], folder, { tests: ['a'] })).rejects.toThrow(message);
  });
});

test('a file with too many cases to keep is read again, and must not have changed', async () => {
  const cases = (count) => `question,expected\n${'q,a\n'.repeat(count)}`;
  const folder = folderWith({ 'c.csv': cases(20_001) });
  const selected = await selectTests(['c.csv'], folder);
  expect(selected.count).toBe(20_001);
  for await (const { test } of selected.compile()) {
    expect(test.spec.name).toBe('c-1');
    break;
  }
  writeFileSync(join(folder, 'c.csv'), cases(2));
  await expect(compiled(selected)).rejects.toThrow('c.csv changed while it was read');
});

describe('by suite and name', () => {
  const suite = (name, ...tests) =>
    JSON.stringify({ name, tests: tests.map((one) => ({ name: one, prompt: 'p', checks: { c: { equals: 'x' } } })) });
  const files = {
    'a.eval.json': suite('basic', 'sort', 'bfs'),
    'b.eval.json': suite('more', 'search'),
    'cases.csv': 'name,question,expected\nq1,q,a',
    'he.jsonl': JSON.stringify({
      task_id: 'HumanEval/7',
      prompt: 'p',
      entry_point: 'f',
      test: 'def check(candidate): pass',
    }),
    'tasks/e/task.toml': '[task]\nname = "org/e"',
    'tasks/e/instruction.md': 'i',
    'tasks/e/environment/Dockerfile': 'FROM x',
    'tasks/e/tests/test.sh': 'true',
  };
  const select = (...tests) => selectTests(['a', 'b', 'cases.csv', 'he.jsonl', 'tasks'], folderWith(files), { tests });

  test('every format takes suite/name as a trial shows it', async () => {
    const all = await compiled(select());
    expect(all).toHaveLength(6);
    for (const { suite, spec } of all) expect(await namesOf(select(`${suite}/${spec.name}`))).toEqual([spec.name]);
  });

  test.each([
    ['basic/*', ['sort', 'bfs']],
    ['basic/s*', ['sort']],
    ['b*', ['bfs']],
    ['*/*', ['HumanEval/7', 'org/e']],
    ['!basic/*', ['search', 'q1', 'HumanEval/7', 'org/e']],
  ])('%s selects %j', async (glob, names) => {
    expect(await namesOf(select(glob))).toEqual(names);
  });

  test("a test is not found under another's suite", async () => {
    await expect(select('more/sort')).rejects.toThrow('Unknown test "more/sort"');
  });

  test('`globFor` selects one name, whatever it holds', () => {
    const names = ['a*', 'ab', 'a?', '!a', 'a[b]', '{a,b}', 'a', 'a\\b', '@(a)', '"a"', 'a+b'];
    for (const name of names) {
      const selector = new Selector({ tests: [globFor(name)] });
      expect(names.filter((other) => selector.selects({ suite: 's', name: other, tags: [] }))).toEqual([name]);
    }
  });
});

describe('the first tests, or a sample', () => {
  const cases = (count) => `question,expected\n${'q,a\n'.repeat(count)}`;
  const names = (count, filter) => namesOf(selectTests(['c.csv'], folderWith({ 'c.csv': cases(count) }), filter));

  test('the first are counted among those that match', async () => {
    expect(await names(30, { tests: ['c-2*'], first: 3 })).toEqual(['c-2', 'c-20', 'c-21']);
    expect(await names(30, { tests: ['c-1', 'c-30'], first: 1 })).toEqual(['c-1']);
    expect(await names(2, { first: 5 })).toEqual(['c-1', 'c-2']);
    await expect(names(30, { tests: ['c-1', 'x'], first: 1 })).rejects.toThrow('Unknown test "x"');
    await expect(names(2, { first: 1, sample: 1 })).rejects.toThrow('only one of --first and --sample');
  });

  test('a sample keeps the order, follows its seed, and is a part of a larger one', async () => {
    // Printed sweep files rely on this choice, so it must never change.
    const byHash = Array.from({ length: 50 }, (_, index) => `c-${index + 1}`).sort((a, b) =>
      hashOf(`0 ${a}`).localeCompare(hashOf(`0 ${b}`)),
    );
    const inOrder = (some) => some.toSorted((a, b) => a.localeCompare(b, 'en', { numeric: true }));
    expect(await names(50, { sample: 5 })).toEqual(inOrder(byHash.slice(0, 5)));
    expect(await names(50, { sample: 10, seed: 0 })).toEqual(inOrder(byHash.slice(0, 10)));
    expect(await names(50, { sample: 5, seed: 1 })).not.toEqual(inOrder(byHash.slice(0, 5)));
  });

  test('a sample can come from a file that is too large to keep', async () => {
    const sample = await names(20_001, { sample: 3 });
    expect(sample).toHaveLength(3);
    expect(await names(20_001, { tests: sample })).toEqual(sample);
  });

  test('no file of another test is read', async () => {
    const [taken] = subsetOf(
      ['a', 'b', 'c', 'd'].map((name) => ({ name, tags: [] })),
      { sample: 1 },
    );
    const only = (good) =>
      Object.fromEntries(
        ['a', 'b', 'c', 'd'].map((name) => [`s/${name}/eval.yaml`, yaml(name === good ? '' : 'fixtures: [missing]')]),
      );
    expect(await namesOf(selectTests(['s'], folderWith(only(taken.name)), { sample: 1 }))).toEqual([taken.name]);
    const unlistable = folderWith({ ...only('a'), 's/d/eval.yaml': '{' });
    expect(await namesOf(selectTests(['s'], unlistable, { first: 1 }))).toEqual(['a']);
  });
});
