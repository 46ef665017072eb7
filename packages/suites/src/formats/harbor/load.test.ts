import { PUBLIC_HOSTS, unpackFiles } from '@evalfarm/shared';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { folderWith } from '../../../test-support/folder.ts';
import { selectTests } from '../../select.ts';

const TASK = { 'task.toml': '', 'instruction.md': 'i', 'environment/Dockerfile': 'FROM x', 'tests/test.sh': 'true' };

/** Each task is the text of its task.toml, or its files. */
async function load(tasks, options = {}) {
  const files = Object.entries(tasks).flatMap(([name, task]) => {
    const own = { ...TASK, ...(typeof task === 'string' ? { 'task.toml': task } : task) };
    return Object.entries(own).map(([path, content]) => [`b/${name}/${path}`, content]);
  });
  const { compile, notes } = await selectTests(['b'], folderWith(Object.fromEntries(files)), options);
  const tests = {};
  for await (const { test, blobs } of compile()) tests[test.spec.name] = { ...test, blobs };
  return { tests, notes };
}

describe('an unknown field', () => {
  test('changes nothing, and has one warning for all tasks', async () => {
    const odd = 'colour = 1\n[agent]\ntimeout = 5\n[environment.gadgets]\nx = 1\n[metadata]\nanything = 1';
    const { tests, notes } = await load({ a: odd, b: odd, c: 'colour = 2', plain: '' });
    expect({ ...tests.a.spec, name: 'plain' }).toEqual(tests.plain.spec);
    expect(tests.a.limits).toEqual(tests.plain.limits);
    expect(notes.notices().sort()).toEqual([
      expect.stringMatching(/field agent\.timeout is ignored.*a\/task\.toml and 1 other task\./),
      expect.stringMatching(/field colour is ignored.* and 2 other tasks\./),
      expect.stringContaining('field environment.gadgets is ignored'),
    ]);
  });

  test('is found in a step', async () => {
    const step = { 'task.toml': '[[steps]]\nname = "s"\n[steps.agent]\nmood = 1', 'steps/s/instruction.md': 'i' };
    expect((await load({ step })).tests.step.ignoredFields).toEqual(['steps.agent.mood']);
  });

  test('is refused only in a later version of the format', async () => {
    const versioned = (version, more = 'colour = 1') => `schema_version = "${version}"\n${more}`;
    const { tests, notes } = await load({ a: versioned('1.4'), b: versioned('1.10'), c: versioned('2.0', '') });
    expect(Object.keys(tests)).toEqual(['a', 'c']);
    expect(notes.cannotRun[0].reason).toContain('colour: is not supported: it may belong to schema_version 1.10');
  });
});

test('what Harbor takes as it is written loads', async () => {
  const lax = '[agent]\ntimeout_sec = 360000\n[environment]\ncpus = "3"\ngpus = 0\ngpu_types = ["T4"]';
  expect((await load({ lax })).tests.lax.limits).toMatchObject({ cpus: 3, timeoutMs: 86_399_000 });
});

describe('a task that cannot run', () => {
  const gpu = '[task]\nname = "org/gpu"\n[environment]\ngpus = 1';

  test.each([
    [gpu, 'task.toml: environment.gpus: is not supported: containers get no accelerators (got 1)'],
    ['[agent]\nallowed_hosts = ["a.test"]', 'task.toml: allowed_hosts needs network_mode = "allowlist"'],
    ['[[steps]]\nname = "s"\n[[steps]]\nname = "S"', 'task.toml: steps: repeats a name'],
    [{ 'trajectory.json': '{}' }, 'trajectory.json is not supported'],
    [{ 'tests/.harborignore': '*.sh' }, 'the task has no tests/test.sh'],
    [{ 'tests/.harborignore/x': '' }, 'tests/.harborignore is not a file of patterns'],
  ])('is left out with its reason: %j', async (bad, reason) => {
    const { tests, notes } = await load({ bad, good: '' });
    expect(Object.keys(tests)).toEqual(['good']);
    expect(notes.cannotRun).toEqual([
      { suite: 'b', test: bad === gpu ? 'org/gpu' : 'bad', reason: expect.any(String) },
    ]);
    expect(notes.cannotRun[0].reason.slice(0, reason.length)).toBe(reason);
  });

  test('is an error if it is all that was selected, and is not mentioned if it was not selected', async () => {
    await expect(load({ gpu, good: '' }, { tests: ['org/*'] })).rejects.toThrow(/No test can run.*org\/gpu: .*gpus/s);
    expect((await load({ gpu, good: '' }, { tests: ['good'] })).notes.notices()).toEqual([]);
  });
});

test('variables come from --env or their default, and never from the host', async () => {
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv('OF_HOST', 'secret');
  const table = `A = "\${GIVEN}"\nB = "\${OF_HOST:-b}"\nC = "\${EMPTY:-c}"\nD = "d \${GIVEN}"`;
  const { tests, notes } = await load(
    { a: `[environment.env]\n${table}\n[verifier.env]\n${table}`, needy: `[solution.env]\nA = "\${OF_HOST}"` },
    { env: { GIVEN: `\${a}`, EMPTY: '', SPARE: 's' } },
  );
  const filled = { A: `\${a}`, B: 'b', C: '', D: `d \${GIVEN}` };
  expect([tests.a.spec.env, tests.a.spec.steps[0].data.env]).toEqual([filled, filled]);
  expect(notes.notices()).toEqual([
    expect.stringContaining('--env SPARE is not used'),
    expect.stringContaining('needy: task.toml: solution.env.A: needs the variable OF_HOST. Pass --env OF_HOST'),
  ]);
});

test('a task.toml that is not TOML is refused, even if a filter might not select it', async () => {
  await expect(load({ bad: 'not toml', good: '' }, { tests: ['good'] })).rejects.toThrow('task.toml: Invalid TOML');
});

test('.harborignore counts in tests/ and below, and not above', async () => {
  const files = ['a.log', 'keep.log', 'data/x', 'sub/b.log', 'sub/c.txt', 'sub/top', 'top', 'c.txt', 'A.LOG'];
  const { tests } = await load({
    t: {
      ...Object.fromEntries(files.map((path) => [`tests/${path}`, ''])),
      '.harborignore': '*.txt',
      'tests/.harborignore': '*.log\n!keep.log\ndata/\n/top\nout',
      'tests/data/.harborignore': '!x',
      'tests/sub/.harborignore': '!b.log\n*.txt',
      'tests/to-log': { linkTo: 'a.log' },
      'tests/to-data': { linkTo: 'data' },
      'tests/out': { linkTo: '/etc' },
    },
  });
  const { files: hash } = tests.t.spec.steps[0].reveal.find(({ folder }) => folder === '/tests');
  const kept = [...(await unpackFiles(tests.t.blobs.get(hash))).keys()];
  expect(kept.sort()).toEqual(['A.LOG', 'c.txt', 'keep.log', 'sub/b.log', 'sub/top', 'test.sh']);
});

test("services start with the environment's network, even if the agent has none", async () => {
  const { tests } = await load({
    t: {
      'task.toml': '[agent]\nnetwork_mode = "no-network"',
      'environment/docker-compose.yaml': 'services: { db: { image: x } }',
    },
  });
  expect(tests.t.spec).toMatchObject({ network: { agent: [] }, steps: [{ setUpHosts: [PUBLIC_HOSTS] }] });
});

test('slips that would fail every agent get a warning', async () => {
  const separate = '[verifier]\nenvironment_mode = "separate"\n';
  const { tests } = await load({
    yml: { 'environment/docker-compose.yml': 'services: {}' },
    ignore: { '.harborignore': '*.log' },
    misnamed: { 'solution/solution.sh': 'true' },
    nothing: separate,
    mount: { 'environment/docker-compose.yaml': 'services: { main: { volumes: ["./int.sql:/a.sql", "./out:/out"] } }' },
    fine: { 'task.toml': `artifacts = ["/app"]\n${separate}`, 'solution/solve.sh': 'true' },
  });
  const only = (text) => ({ warnings: [expect.stringContaining(text)] });
  expect(tests).toMatchObject({
    yml: only('docker-compose.yml starts no service'),
    ignore: only('.harborignore has no effect'),
    misnamed: only('no solution/solve.sh'),
    nothing: only('the verifier sees only /logs/artifacts'),
    mount: only('there is no ./int.sql'),
    fine: { warnings: [] },
  });
});

test.each(['# canary 1', '# canary 1\n'])('an instruction that is only %j is refused as empty', async (text) => {
  await expect(load({ a: { 'instruction.md': text } })).rejects.toThrow('must not be empty');
});
