import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { parseYaml, productPath } from '@evalfarm/shared';
import { Ajv } from 'ajv';
import { expect, onTestFinished, test, vi } from 'vitest';
import { NOT_IN_A_FILE, sweepJsonSchema, sweepSchema } from './fields.ts';
import { readSweep } from './read.ts';

function folderWith(files) {
  const folder = mkdtempSync(join(tmpdir(), 'sweep-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

const read = (text, given = {}) => readSweep({ cwd: folderWith({ 'n.yaml': text }), file: 'n.yaml', ...given });
const textOf = (path) => readFileSync(productPath(path), 'utf8');

test('the published JSON Schema is current', async () => {
  await expect(`${JSON.stringify(sweepJsonSchema(), null, 2)}\n`).toMatchFileSnapshot(
    productPath('schema/sweep.schema.json'),
  );
});

test('the examples in the docs meet the JSON Schema, and faulty files do not', () => {
  const isValid = new Ajv({ allowUnionTypes: true }).compile(sweepJsonSchema());
  const examples = [...textOf('docs/sweeps.md').matchAll(/^```yaml\n(.*?)^```/gms)].map(([, text]) => text);
  expect(examples.length).toBeGreaterThan(3);
  for (const text of examples) {
    expect([isValid(parseYaml(text, 'the example')), isValid.errors], text).toEqual([true, null]);
    expect(read(text, { suites: ['s'], env: { TASK_TOKEN: 'x' } }).suites).toEqual(['s']);
  }
  for (const faulty of [{ repeat: 2 }, { repeats: 0 }, { targets: [{ models: [] }] }, { token: 'x' }, { timeout: 5 }])
    expect(isValid(faulty)).toBe(false);
});

test('each flag of `run` is a field, or is refused with advice, and the docs name each field', () => {
  const help = /^## run\n(.*?)^## /ms.exec(textOf('docs/cli-reference.md'))[1];
  const otherNames = { cwd: 'project', maxIter: 'maxIterations', noNotify: 'notify', noRace: 'race', noReuse: 'reuse' };
  const flags = [...help.matchAll(/^ {2}(?:-\w, )?--([\w-]+)/gm)]
    .map(([, flag]) => flag.replace(/-(.)/g, (_, letter) => letter.toUpperCase()))
    .map((name) => otherNames[name] ?? name);
  const fields = Object.keys(sweepSchema.shape);
  const known = ['help', ...fields, ...Object.keys(NOT_IN_A_FILE)];
  expect(flags.length).toBeGreaterThan(20);
  expect(flags.filter((name) => !known.includes(name) && !known.includes(`${name}s`))).toEqual([]);
  expect(fields.filter((name) => !textOf('docs/sweeps.md').includes(`\`${name}\``))).toEqual([]);
});

const PAIRS = 'suites: [s]\ntargets: [{ agent: a, model: p/1 }, { model: p/2 }, { agent: nop }]';

test.for([
  [{}, { targets: [{ agent: 'a', model: 'p/1' }, { model: 'p/2' }, { agent: 'nop' }] }],
  [{ models: ['p/3'] }, { agents: ['a', 'builtin', 'nop'], models: ['p/3'] }],
  [{ agents: ['b'] }, { agents: ['b'], models: ['p/1', 'p/2'] }],
  [
    { agents: ['b'], models: ['p/3'] },
    { agents: ['b'], models: ['p/3'] },
  ],
  [{ targets: [{ agent: 'b' }] }, { targets: [{ agent: 'b' }] }],
])("%j replaces that side of the file's targets", ([given, expected]) => {
  const { agents, models, targets } = read(PAIRS, given);
  expect({ agents, models, targets }).toEqual(expected);
});

test('without targets, the agents that the file lists or defines run', () => {
  expect(read('{ suites: [s], agents: [a, b], models: [p/1] }')).toMatchObject({ agents: ['a', 'b'], models: ['p/1'] });
  expect(read('{ suites: [s], agents: { a: { extends: direct } } }')).toMatchObject({
    agents: ['a'],
    variants: { a: { extends: 'direct' } },
  });
});

test('options override fields, and the alternatives of those', () => {
  const file =
    '{ suites: [s], repeats: 3, tags: [a], sample: 5, concurrency: 2, redis: "redis://x", env: { A: 1, B: 2 } }';
  const options = read(file, {
    suites: [],
    repeats: undefined,
    tags: ['b'],
    first: 1,
    server: 'http://y',
    env: { B: 'b' },
  });
  expect(options).toMatchObject({ suites: ['s'], repeats: 3, tags: ['b'], first: 1, env: { A: '1', B: 'b' } });
  expect([options.sample, options.redis, options.concurrency]).toEqual([undefined, undefined, undefined]);
  expect(() => read(file, { concurrency: 1 })).toThrow('names a fleet');
});

test("a file's webhook is a URL or a variable, a flag replaces it, and no error shows it", () => {
  const [written, variable, flag] = ['written', 'variable', 'flag'].map((path) => `http://127.0.0.1:9/${path}`);
  const notifyOf = (value, given) => read(`suites: [s]\nnotify: ${value}`, given).notify;
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv('TEAM_HOOK', variable).stubEnv('BROKEN_HOOK', 'host/s3cret');
  expect(notifyOf(written)).toBe(written);
  expect(notifyOf(written, { notify: '' })).toBe(written);
  expect(notifyOf(`\${TEAM_HOOK}`)).toBe(variable);
  expect(notifyOf(`\${UNSET_HOOK}`, { notify: flag })).toBe(flag);
  expect(notifyOf(`\${UNSET_HOOK}`, { notify: false })).toBe(false);
  expect(() => notifyOf(`\${UNSET_HOOK}`)).toThrow('UNSET_HOOK is not set');
  for (const value of ['host/s3cret', `\${BROKEN_HOOK}`])
    expect(() => notifyOf(value)).toThrow(/^(?!.*s3cret).*expected an http/s);
});

test('an empty option overrides its field, but an empty server or Redis does not', () => {
  const options = read('{ suites: [s], install: make, server: "http://x" }', { install: '', server: '', redis: '' });
  expect(options).toMatchObject({ install: '', server: 'http://x' });
});

test.for(['{ ci: "", build: 007, team: a }', '[ci, build=007, team=a]'])('the labels %s are added to', (labels) => {
  const options = read(`{ suites: [s], labels: ${labels} }`, { labels: { team: 'b' } });
  expect(options.labels).toEqual({ ci: '', build: '007', team: 'b' });
});

test('a variable without a value comes from the environment', () => {
  vi.stubEnv('SWEEP_TEST_SET', 'outer');
  onTestFinished(() => vi.unstubAllEnvs());
  expect(read('{ suites: [s], env: [SWEEP_TEST_SET, B=x=y, C=, GIVEN] }', { env: { GIVEN: 'g' } }).env).toEqual({
    SWEEP_TEST_SET: 'outer',
    B: 'x=y',
    C: '',
    GIVEN: 'g',
  });
});

test('paths start at the file, and names stay names', () => {
  const sweep = {
    suites: ['beside', './one.csv', '../top.csv', 'basic', 'outer', 'gone.csv'],
    baseline: 'old.jsonl',
    store: 'kept',
    agents: { v: { extends: 'builtin', files: 'tools' } },
  };
  const cwd = folderWith({
    'ci/n.json': JSON.stringify(sweep),
    'ci/run.yaml': '{ suites: [basic], baseline: nightly }',
    'ci/evals/beside.eval.yaml': '',
    'ci/basic/notes.txt': '',
    'ci/one.csv': '',
    'top.csv': '',
    'gone.csv': '',
    'outer.eval.yaml': '',
  });
  expect(readSweep({ cwd, file: 'ci/n.json' })).toMatchObject({
    suites: ['ci/evals/beside.eval.yaml', 'ci/one.csv', 'top.csv', 'basic', 'outer', 'ci/gone.csv'],
    baseline: 'ci/old.jsonl',
    store: 'ci/kept',
    variants: { v: { files: 'ci/tools' } },
  });
  expect(readSweep({ cwd, file: 'ci/run.yaml' }).baseline).toBe('nightly');
});

test('a file is read as people save it, and what looks like a number stays text', () => {
  const lines = ['\ufeffname: 2026', 'suites: [s]', 'tests: [007]', 'agents:', '  v:', '    version: 1.20'];
  const text = [...lines, '    renamesModel: true', '    instructions: |', '      a', '      b', ''].join('\r\n');
  expect(read(text)).toMatchObject({
    name: '2026',
    tests: ['007'],
    variants: { v: { version: '1.20', renamesModel: true, instructions: 'a\nb\n' } },
  });
});

test.for([
  ['', 'suites: is required'],
  ['- a', 'expected object'],
  ['{ suites: [s], repeat: 2 }', /unknown field "repeat". Known: .*repeats/],
  ['{ suites: [s], timeout: 5 }', 'timeout: expected a duration with its unit'],
  ['{ suites: [s], targets: [] }', 'targets: Too small'],
  ['{ suites: [s], agents: { v: { instruction: x } } }', 'agents.v: unknown field "instruction"'],
  [`${PAIRS}\nmodels: [p/3]`, 'goes with no list'],
  ['{ suites: [s], labels: ["a b"] }', 'labels: a b: expected a key'],
  ['{ suites: [s], name: latest }', 'name: "latest" always means'],
  ['{ suites: [s], first: 1, sample: 1 }', 'only one of first and sample'],
  ['{ suites: [s], env: [SWEEP_TEST_UNSET] }', 'SWEEP_TEST_UNSET is not set'],
  ['{ suites: [s], token: hunter2 }', /^(?!.*hunter2).*Set EVALFARM_TOKEN/],
  ['{ suites: [s], redis: "redis://:hunter2@x" }', /^(?!.*hunter2).*must hold no password/],
  ['suites: [s]\nsuites: [t]', 'at line 2'],
  [Buffer.from('\ufeffsuites: [s]', 'utf16le'), 'Save it as UTF-8'],
])('%j is refused', ([text, message]) => {
  expect(() => read(text)).toThrow(message);
});

test('a missing file and a folder are named', () => {
  expect(() => read('', { file: 'other.yaml' })).toThrow(/There is no sweep file .*other.yaml/);
  expect(() => read('', { file: '' })).toThrow('expected the path');
  expect(() => read('', { file: '.' })).toThrow('is a folder');
});
