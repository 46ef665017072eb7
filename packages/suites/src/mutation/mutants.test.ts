import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { definitionOf } from '@evalfarm/shared';
import { expect, onTestFinished, test } from 'vitest';
import { loadSuites } from '../load.ts';
import { chooseMutants } from './mutants.ts';

function choose(path, text, options = {}) {
  const file = { path, versions: [{ text, given: '', isFromScript: false }] };
  return chooseMutants([file], { count: 1000, seed: 0, marks: [], ...options });
}

test.each([
  ['a.py', 'x = a < b', ['x = a <= b']],
  [
    'a.py',
    'x = a is not b or c not in d',
    ['x = a is b or c not in d', 'x = a is not b and c not in d', 'x = a is not b or c in d'],
  ],
  ['a.py', 'x = max(y for y in z if y)', ['x = min(y for y in z if y)', 'x = max(y for y in z if True)']],
  ['a.py', 'x = y.strip()', ['x = y']],
  ['a.py', 'x = re.fullmatch(r"[+]\\d+$", y)', ['x = re.match(r"[+]\\d+$", y)', 'x = re.fullmatch(r"[+]\\d$", y)']],
  ['a.py', 'raise ValueError(f"line {n + 1}")', ['pass']],
  ['a.py', 'print("line", n + 1, file=sys.stderr)', ['pass']],
  ['a.py', 'sys.exit(2)', ['pass', 'sys.exit(0)']],
  ['a.py', 'x: Literal[1] = json.dumps("a" + y, indent=2)  # 1 + 1', []],
  ['a.py', 'def f():\r\n    yield\r\n    return -a\r\n', ['return a']],
  ['tool', '#!/usr/bin/env python3\nx = True', ['x = False']],
  ['a.js', 'const x = (a) /* < */ < b;', ['const x = (a) /* < */ <= b;']],
  ['a.js', 'const x = a ?? b ?? c;', []],
  ['a.js', 'const x = a+-b;', ['const x = a+b;']],
  ['a.js', 'const x = /^a/;', ['const x = /a/;']],
  [
    'a.mjs',
    'if (a) throw new Error("line " + (n + 1));',
    ['if (false) throw new Error("line " + (n + 1));', 'if (a) {}'],
  ],
  ['a.cjs', 'module.exports = JSON.stringify(a, null, 2);', []],
  ['a.ts', 'const x: 1 | true = <T>f<2>(0);', ['const x: 1 | true = <T>f<2>(1);']],
  ['a.txt', 'x = 1', []],
])('%s: %s', (path, source, expected) => {
  expect(choose(path, source).mutants.map(({ name }) => name.to)).toEqual(expected);
});

test('names a file that does not parse', () => {
  expect(choose('a.js', 'const = 1').unparsed).toEqual(['a.js']);
});

test('tells equal lines apart', () => {
  const { mutants } = choose('a.py', 'x = 1\nx = 1\n');
  expect(mutants.map(({ name }) => name.occurrence)).toEqual([undefined, 2]);
  expect(mutants[0].id).not.toBe(mutants[1].id);
});

test('the sample depends on the seed, and not on other lines or on marks', () => {
  const source = Array.from({ length: 50 }, (_, index) => `x${index} = ${index}\n`).join('');
  const ids = (text, options) => choose('a.py', text, { count: 5, ...options }).mutants.map(({ id }) => id);
  const sample = ids(source);
  expect(sample).toHaveLength(5);
  expect(ids(`import os\n\n${source}`)).toEqual(sample);
  expect(ids(source, { seed: 1 })).not.toEqual(sample);
  const other = choose('a.py', source).mutants.find(({ id }) => !sample.includes(id));
  expect(ids(source, { marks: [other.name] }).sort()).toEqual([...sample, other.id].sort());
});

test.each([
  ['s.eval.ts', (fields) => `export default { name: 's', tests: [{ ${fields} }] };`, '() => true'],
  ['s.eval.yaml', (fields) => `tests: [{ ${fields} }]`, '{ equals: a }'],
])("marks in %s leave the test's definition as it was", async (file, suite, check) => {
  const folder = mkdtempSync(join(tmpdir(), 'marks-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const load = async (...fields) => {
    writeFileSync(join(folder, file), suite(fields.join(', ')));
    return (await loadSuites([join(folder, file)], folder)).tests[0];
  };
  const plain = `name: 't', prompt: 'p', checks: { c: ${check} }`;
  const marks = `equivalentMutants: [{ file: 'a.py', from: 'a', to: 'b', reason: 'é, }' }]`;
  const expected = definitionOf((await load(plain)).spec);
  for (const marked of [await load(plain, marks), await load(marks, plain)]) {
    expect(marked.equivalentMutants).toHaveLength(1);
    expect(definitionOf(marked.spec)).toEqual(expected);
  }
});
