import { productPath, UserError } from '@evalfarm/shared';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../test-support/folder.ts';
import { declaredJsonSchema } from './formats/declared/load.ts';
import { loadSuites } from './load.ts';

/** Loads the first of the files. */
async function load(files) {
  return (await loadSuites([Object.keys(files)[0]], folderWith(files))).tests;
}

async function loadError(files) {
  const error = await load(files).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  return error.message;
}

const TEST = "prompt: 'p', checks: { c: () => true }";
const suite = (...tests) =>
  `export default { name: 's', tests: [${tests.map((fields) => `{ name: 't', ${fields} }`)}] }`;

describe('a TypeScript suite', () => {
  test.each([
    [
      `${TEST}, limits: { timeout: 5 }`,
      'limits.timeout: expected a duration with its unit, such as "30s", "5m" or "2h" (got 5)',
    ],
    [`${TEST}, limits: { memroy: '1g' }`, 'unknown field "memroy". Known: timeout,'],
    [`${TEST}, hidden: { '/etc/passwd': '' }`, 'inside the workspace'],
    [`${TEST}, files: { 'a/../../b': '' }`, 'inside the workspace'],
    [`${TEST}, files: { a: '', 'a/b': '' }`, '"a" is a file, and also the folder of "a/b"'],
    [`${TEST}, fixtures: ['x']`, 'fixtures: Unknown file "x"'],
    [`${TEST}, steps: [{ ${TEST} }]`, 'prompt: cannot stand beside "steps"'],
    [`${TEST}, network: ['https://example.com/']`, 'network.0: expected a host'],
    [`${TEST}, network: ['example.com:80800']`, 'network.0: expected a host'],
    [`${TEST}, solutions: { right: { x: '' }, wrong: { x: '' } }`, 'solution "x" is defined twice'],
    [
      `${TEST}, solutions: { wrong: { x: { edits: [{ file: 'f', from: 'a', to: 'b' }] } } }`,
      '"a" must stand exactly once',
    ],
    [`grading: 'in-place', hidden: { h: '' }, steps: [{ ${TEST} }, { ${TEST} }]`, 'would leave hidden files'],
    ["prompt: 'p', checks: { c: true }", 'checks.c: expected a function'],
    ["prompt: 'p', checks: { c: () => 1, c: () => 0 }", 'Duplicate key "c"'],
    ["prompt: 'p', checks: { c: { weight: 0, check: () => true } }", 'are all guards'],
    ["prompt: 'p'.repeat(200000), checks: { c: () => true }", 'prompt: is over 120 KiB'],
    ['checks: { c: () => true }', 'prompt: is required'],
  ])('with %s is refused', async (fields, message) => {
    expect(await loadError({ 's.eval.ts': suite(fields) })).toContain(message);
  });

  test.each([
    ["import 'nowhere'; export default {}", 's.eval.ts:1:8: Could not resolve "nowhere"'],
    ["throw new Error('boom')", 's.eval.ts threw while loading: boom'],
    ['export const suite = {}', 'no suite as its default export'],
  ])('%s is refused', async (source, message) => {
    expect(await loadError({ 's.eval.ts': source })).toContain(message);
  });

  test('may not share a name with another test, and both places are named', async () => {
    const folder = folderWith({ 'a.eval.ts': suite(TEST), 'more/t/eval.ts': `export default { ${TEST} }` });
    await expect(loadSuites(['.'], folder)).rejects.toThrow(
      /Two tests are named "t".*a\.eval\.ts, test 1.*more\/t\/eval\.ts/s,
    );
    expect((await loadSuites(['a', 'a.eval.ts'], folder)).tests).toHaveLength(1);
  });

  test('is found behind a link, once', async () => {
    const folder = folderWith({
      'real/t/eval.ts': `export default { ${TEST} }`,
      's/t': { linkTo: '../real/t' },
      's/loop': { linkTo: '.' },
    });
    expect((await loadSuites(['s'], folder)).tests).toHaveLength(1);
  });

  test('may not link out of its folder', async () => {
    const files = { 't/eval.ts': `export default { ${TEST} }`, 't/files/x': { linkTo: '../hidden/answer' } };
    expect(await loadError(files)).toContain('leaves the workspace');
  });

  test('has the same spec in any folder, and may read a file beside it', async () => {
    const files = {
      't/eval.ts': `import { defineTest } from 'evalfarm'; export default defineTest({ ${TEST} })`,
      't/files/a': 'a',
    };
    expect((await load(files))[0].spec).toEqual((await load(files))[0].spec);
    const reads = `import fs from 'node:fs'; ${suite("prompt: fs.readFileSync(new URL('p.txt', import.meta.url), 'utf8'), checks: { c: () => 1 }")}`;
    expect((await load({ 's.eval.ts': reads, 'p.txt': 'beside' }))[0].spec.steps[0].prompt).toBe('beside');
  });
});

describe('a YAML suite', () => {
  const yaml = (check) => ({ 's.yaml': `tests:\n  - { name: t, prompt: p, checks: { c: ${check} } }` });

  test.each([
    ['{ pytest: typo.py }', 'checks.c: Unknown file "typo.py"'],
    ['{ number: 9007199254740993 }', 'too large to compare exactly'],
    ['{ json: &j [*j] }', 'stands inside its own anchor'],
    ['{ equal: 1 }', 'unknown field "equal"'],
    ['{ run: x }', 'needs one of equals,'],
    ['{ equals: a, contains: b }', 'make them two checks'],
    ['{ equals: a, tolerance: 1 }', '"tolerance" does not go with "equals"'],
    ['{ matches: "(" }', 'Invalid regular expression'],
    ['{ succeeds: true }', 'needs a "run"'],
    ['{ equals: a, equals: b }', 'at line 2'],
  ])('with the check %s is refused', async (check, message) => {
    expect(await loadError(yaml(check))).toContain(message);
  });

  test('has the JSON Schema that is published', async () => {
    await expect(`${JSON.stringify(declaredJsonSchema(), null, 2)}\n`).toMatchFileSnapshot(
      productPath('schema/suite.schema.json'),
    );
  });
});

describe('question cases', () => {
  test('keep the digits of an expected number', async () => {
    const text = '[{"question": "q", "expected": 3.10}, {"question": "q", "expected": 12345678901234567890}]';
    expect((await load({ 'c.json': text })).map(({ spec }) => spec.steps[0].data.expected)).toEqual([
      '3.10',
      '12345678901234567890',
    ]);
  });

  const CLEAN = [
    ['One, "two"?', '007', 3],
    ['Second\nline', 'é', undefined],
  ];

  test.each([
    ['c.csv', 'question,expected,max_turns\n"One, ""two""?",007,3\n"Second\nline",é,\n'],
    [
      'c.CSV',
      '\ufeffsep=;\r\nOur "cases";;\r\n;;\r\nExpected;QUESTION ; Max Turns;notes\r\n007;"One, ""two""?";3,0;x\r\n;;\r\né;"Second\r\nline"\r\n\r\n',
    ],
    ['c.tsv', 'question\texpected\tmax_turns\nOne, "two"?\t007\t3E+00\n"Second\nline"\té\t\n'],
    [
      'c.json',
      '[{"Question": "One, \\"two\\"?", "expected": "007", "maxTurns": "3"}, {"question": "Second\\nline", "expected": "é", "max_turns": null}]',
    ],
    [
      'c.jsonl',
      '{"question": "One, \\"two\\"?", "expected": "007", "max_turns": 3}\r\n\r\n{"question": "Second\\nline", "expected": "é"}',
    ],
    [
      'c.yaml',
      '- { question: \'One, "two"?\', expected: 007, max_turns: 3 }\n- { question: "Second\\nline", expected: é }',
    ],
  ])('read the same from %s', async (name, text) => {
    const steps = (await load({ [name]: text })).map(({ spec }) => spec.steps[0]);
    expect(steps.map(({ prompt, data }) => [prompt, data.expected, data.max_turns])).toEqual(CLEAN);
  });

  test('a cell in quotes may open with a quotation, and go on over lines', async () => {
    const [{ spec }] = await load({ 'c.csv': 'question,expected\n"""To be, or not""\nWho?",Hamlet' });
    expect(spec.steps[0].prompt).toBe('"To be, or not"\nWho?');
  });

  test.each([
    ['c.csv', 'question,answer\nq,a', 'no header with the columns question and expected'],
    ['c.csv', 'title\nquestion,expected\nq,1,000', 'line 3 has more cells than the header'],
    [
      'c.csv',
      'question,expected,max_turns\nq,a,2.5',
      'line 2: max_turns: expected a whole number of 1 or more (got "2.5")',
    ],
    ['c.csv', 'question,expected\nq,', 'line 2: expected: is required'],
    ['c.csv', 'question,expected,maxturn\nq,a,2', 'unknown field "maxturn"'],
    ['c.csv', Buffer.from('question,expected\nq,\xe9', 'latin1'), 'is not UTF-8'],
    ['c.jsonl', '{"question": "q", "expected": "a"}\n{oops', 'line 2 is not valid JSON'],
    ['c.tsv', 'question\texpected\n"Open?\t1\nSay "hi" now\t2', 'quote that is never closed'],
    ['c.json', '{"tests": [], "tests": []}', 'keys must be unique'],
    ['c.json', '[]', 'holds no cases'],
  ])('%s with %j is refused', async (name, text, message) => {
    expect(await loadError({ [name]: text })).toContain(message);
  });
});

test.each([
  ['[environment]\ngpus = 1', 'environment.gpus: is not supported'],
  ['[environment]\nos = "windows"', 'environment.os: is not supported'],
  ['[verifier]\nenvironment_mode = "shared"\nenvironment = {}', 'verifier.environment_mode: expected "separate"'],
  ['artifacts = ["/x/../y"]', 'source: expected a path without ".."'],
  ['artifacts = [{ source = "/x", service = "db" }]', 'service "db"'],
  ['artifacts = ["/"]', 'source: expected a file or a folder below the root'],
  ['[[environment.mcp_servers]]\nname = "s"', 'mcp_servers.0.url: is required'],
  ['[[environment.mcp_servers]]\nname = "s"\nurl = "ws://s"', 'expected an http or https URL'],
  ['', 'main.pid: is refused', { 't/environment/docker-compose.yaml': 'services: { main: { pid: host } }' }],
])('a Harbor task with %j is refused: %s', async (toml, message, more = {}) => {
  const task = {
    't/task.toml': toml,
    't/instruction.md': 'i',
    't/environment/Dockerfile': 'FROM x',
    't/tests/test.sh': 'true',
  };
  expect(await loadError({ ...task, ...more })).toContain(message);
});

test("a named suite's folder without a test says so", async () => {
  const folder = folderWith({ 'evals/s/t/test.yaml': 'prompt: p' });
  await expect(loadSuites(['s'], folder)).rejects.toThrow('The folder evals/s holds no tests');
});
