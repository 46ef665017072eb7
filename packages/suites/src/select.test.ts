import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { bundleTogether } from './module.ts';
import { selectTests } from './select.ts';

function folderWith(files) {
  const folder = mkdtempSync(join(tmpdir(), 'suite-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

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
