import { expect, test } from 'vitest';
import { harnessOf } from './harness.ts';
import { javascript, python } from './languages.ts';
import { staticProblem, validateHarness } from './validation.ts';

const files = (texts) => new Map(Object.entries(texts).map(([path, text]) => [path, { bytes: Buffer.from(text) }]));

function judge(language, texts, reason) {
  const task = { project: { files: files(texts) }, harness: harnessOf('sort', '', language) };
  return validateHarness([{ name: 'harness: case', score: 0, reason }], task);
}

test.each(['/workspace/src/sort.js', '/workspace/src/sort', '../src/sort.js'])(
  'a failure to import %s, which the project has with another extension, rejects the harness',
  (path) => {
    const reason = `Error: Cannot find module '${path}'`;
    expect(judge(javascript, { 'src/sort.ts': '' }, reason)).toContain('the project has src/sort.ts');
    expect(judge(javascript, { 'src/other.ts': '' }, reason)).toEqual({ failing: ['case'], passing: [] });
  },
);

test('a declared package is missing even if some module has its name', () => {
  const project = { 'app/cache/redis.py': 'import redis', 'requirements.txt': 'redis==5' };
  expect(() => judge(python, project, "No module named 'redis'")).toThrow('A dependency is missing');
});

test('importing assert is not asserting', () => {
  const code = "import assert from 'node:assert';\nimport { f } from '../f.js';\ntest('f', () => f());";
  expect(staticProblem(harnessOf('', code, javascript))).toContain('assert nothing');
});

test('tests, their data and their settings are restored for grading, but source with a test-like name is not', () => {
  const inPython = { 'stats/t_test.py': 'def t_test(): pass', 'tests/test_a.py': 'def test_a()', 'tests/a.json': '' };
  expect(python.projectTests(files(inPython)).fixtures).toEqual(['tests/test_a.py', 'tests/a.json']);
  const inNode = {
    'package.json': '\uFEFF{ "scripts": { "test": "jest" } }',
    'src/ab-test.js': '/a/.test(x)',
    'src/spec/parser.js': '',
    'src/a.test.js': 'it.each([])()',
    'src/__snapshots__/a.test.js.snap': '',
    'jest.config.js': '',
  };
  expect(javascript.projectTests(files(inNode)).fixtures).toEqual(Object.keys(inNode).slice(3));
});
