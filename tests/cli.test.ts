import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { productPath } from '@evalfarm/shared';
import { describe, expect, test } from 'vitest';
import { docker, redisImage } from './support/docker.ts';
import { Project } from './support/project.ts';

const PASSES = { name: 't', prompt: 'p', checks: { c: () => true } };

describe('bad input gets exit 2 and one message', () => {
  const project = new Project({
    'syntax.eval.ts': 'export default {\n  name: "x" tests: [] }',
    'field.eval.ts': "export default { name: 'x', tests: [{ name: 't', prompt: 'p', chekcs: {} }] }",
    'escape.eval.ts':
      "export default { name: 'x', tests: [{ name: 't', prompt: 'p', files: { '../x': '' }, checks: { c: () => true } }] }",
    'proto.eval.yaml': 'name: x\ntests: [{ name: t, prompt: p, checks: { __proto__: { succeeds: exit 1 } } }]',
    'empty/.keep': '',
  }).suite(PASSES);

  test.each(
    [
      ['run syntax.eval.ts -a nop', 'syntax.eval.ts:2:13: Expected "}"'],
      ['run field -a nop', 'field.eval.ts, test 1 ("t"): unknown field "chekcs". Known: name,'],
      ['run escape -a nop', 'files.../x: expected the path of a file inside the workspace'],
      ['run practicle -a nop', 'Unknown suite "practicle". Known: basic,'],
      ['run s -a smith', 'Unknown agent "smith". Known: builtin, direct, reference, nop'],
      ['run s -a solution:none', 'Unknown solution "none"'],
      ['run s', 'needs a model. Add -m'],
      ['run s -m gpt', 'Model "gpt" is not provider/name'],
      ['run s -m acme/x', 'Unknown provider "acme". Known: anthropic,'],
      ['run s -m openai/x', 'Set OPENAI_API_KEY'],
      ['run s -a nop -n 0', "'0' is invalid. Expected a whole number"],
      ['run s -a nop -n 2000000', 'at most 1000000'],
      ['run s -a nop --timeout 5', '--timeout: expected a duration with its unit'],
      ['run s -a nop --test u*', 'Unknown test "u*". Known: t'],
      ['run s -a nop --tag x', 'Unknown tag "x"'],
      ['run s -m openai/x,openai/y --dry-run', 'holds a comma. Name one model at a time'],
      ['run s -m openai/x?temperature=0,openai/y --dry-run', 'holds a comma'],
      ['run s -a nop --concurrency 999999999', 'concurrency: expected at most 10000 trials at once'],
      ['worker --redis /none --slots 999999999', 'slots: expected at most 10000'],
      ['run s -a nop --dry-run --patience abc', '--patience: expected a duration'],
      ['run s -a nop --dry-run --image-cache abc', '--image-cache: expected'],
      ['run s -a nop --dry-run --server abc', '--server: expected a URL'],
      ['run s -a nop --dry-run --detach', '--detach needs --server'],
      ['list proto', 'a check cannot be named "__proto__"'],
      ['list s.eval.ts/x', 'Unknown suite "s.eval.ts/x"'],
      ['report', 'There are no runs in'],
      ['export --format xml', 'Unknown format "xml"'],
      ['run s -a nop', 'No Docker engine answers at unix:///', { DOCKER_HOST: `unix://${project.dir}/none.sock` }],
      [
        'run s -a nop',
        'Neither redis-server nor valkey-server is on PATH',
        { PATH: join(project.dir, 'empty'), EVALFARM_REDIS_IMAGE: 'evalfarm-none' },
      ],
    ].map(([args, message, env]) => ({ args, message, env })),
  )('$args: $message', async ({ args, message, env }) => {
    const { code, stdout, stderr } = await project.cli(args, env);
    expect(stderr).toContain(message);
    expect(stderr.match(/^error: /gm)).toHaveLength(1);
    expect(stderr).not.toMatch(/^\s+at /m);
    expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
    expect(existsSync(join(project.dir, '.evalfarm'))).toBe(false);
  });
});

test('init, list, run, report, show and export work together', async () => {
  const project = new Project({ 'evalfarm.yaml': '# mine\n' });
  expect(await project.json('init')).toEqual({ created: ['evals/example.eval.ts'], kept: ['evalfarm.yaml'] });
  expect(await project.json('list example')).toMatchObject([{ suite: 'example', test: 'count-words' }]);

  const summary = await project.json('run example -a reference -a solution:single-spaces -a nop -m ollama/unused -n 2');
  expect(summary).toMatchObject({
    total: 6,
    passed: 2,
    failed: 4,
    errors: 0,
    cancelled: 0,
    pending: 0,
    passRate: 1 / 3,
    costUsd: 0,
  });
  expect(summary.targets).toMatchObject([
    { agent: 'reference', model: null, score: 1, passAtK: { 1: 1, 2: 1 }, passHatK: { 1: 1, 2: 1 }, interval: [0, 1] },
    { agent: 'solution:single-spaces', score: 2 / 3 },
    { agent: 'nop', score: 0 },
  ]);
  expect(await project.json(`report ${summary.run}`)).toEqual(summary);
  expect((await project.output('report')).stdout).toContain('✗ counts an empty file (×2): expected 0, got "1"');
  expect((await project.output('show 2')).stdout).toMatch(/score +0.67, failed/);

  await project.output('export --out all.jsonl');
  const lines = readFileSync(join(project.dir, 'all.jsonl'), 'utf8').trim().split('\n');
  expect(lines).toHaveLength(6);
  expect(JSON.parse(lines[3])).toMatchObject({
    run: summary.run,
    suite: 'example',
    agent: 'reference',
    repeat: 2,
    status: 'scored',
    ended: 'end_turn',
    passed: true,
    error: null,
    turns: 0,
    attempts: 1,
  });
});

test("what a suite logs stays off stdout, and an agent's escapes do not reach the terminal", async () => {
  const check = '({ answer }) => { console.log("noise"); return { score: 0, reason: answer }; }';
  const suite = `{ name: 's', tests: [{ name: 't', prompt: 'p', checks: { c: ${check} }, solutions: { reference: "printf '\\\\033[2Jgone'" } }] }`;
  const project = new Project({ 's.eval.ts': `console.log('loading');\nexport default ${suite};` });
  expect((await project.json('run s -a reference')).failed).toBe(1);
  for (const command of ['report', 'show 1']) {
    const { stdout } = await project.output(command);
    expect(stdout).toContain('\\u001b[2Jgone');
    expect(stdout).not.toContain('\u001b');
  }
});

test('in a terminal, progress is redrawn with an ETA', () => {
  const project = new Project().suite({ ...PASSES, solutions: { reference: 'sleep 1' } });
  const command = `stty cols 120 rows 40; ${productPath('bin/evalfarm')} run s -a reference -n 2 --concurrency 1`;
  const screen = execFileSync('script', ['-qec', command, '/dev/null'], {
    cwd: project.dir,
    env: { ...project.env, TERM: 'xterm' },
    encoding: 'utf8',
  });
  expect(screen).toMatch(/1\/2 done, \d running, .* elapsed, ETA \d/);
  expect(screen).not.toContain('[1/2]');
});

test('without Redis on PATH, it runs in a container', async () => {
  const project = new Project().suite(PASSES);
  mkdirSync(join(project.dir, 'bin'));
  symlinkSync(process.execPath, join(project.dir, 'bin/node'));
  const env = { PATH: join(project.dir, 'bin'), EVALFARM_REDIS_IMAGE: redisImage() };
  expect(await project.json('run s -a nop -n 3', { env })).toMatchObject({ passed: 3 });
  expect(
    docker('ps', '-aq', '--filter', `ancestor=${env.EVALFARM_REDIS_IMAGE}`, '--filter', 'label=evalfarm.worker'),
  ).toBe('');
});

test('doctor tries each part, and exits with 2 when one is broken', async () => {
  const project = new Project();
  expect(await project.json('doctor')).toMatchObject({
    ok: true,
    checks: ['config', 'sandbox', 'redis', 'docker'].map((name) => ({ name, ok: true })),
  });
  project.write({ 'evalfarm.yaml': 'providers: { lab: { baseUrl: "http://127.0.0.1:1", apiKeyEnv: sk-secret } }' });
  const refusal = async (yaml, env) =>
    (await new Project({ 'evalfarm.yaml': yaml }).output('run basic -m openai/m', { exitCode: 2, env })).stderr;
  expect(await refusal(`providers: { openai: { apiKeyEnv: gsk_${'aB3'.repeat(12)} } }`)).toContain(
    'not the key itself',
  );
  expect(await refusal('{}', { OPENAI_BASE_URL: 'localhost:1', OPENAI_API_KEY: 'k' })).toContain(
    'an http or https URL',
  );
  const { code, stdout } = await project.cli('doctor');
  expect(code).toBe(2);
  expect(stdout).toContain('providers.lab.apiKeyEnv: expected the name of a variable');
  expect(stdout).not.toContain('sk-secret');
});
