import { beforeAll, describe, expect, test } from 'vitest';
import { defaultImage } from './services/engine.ts';
import { startFleet } from './support/fleet.ts';
import { harborFiles } from './support/harbor-tasks.ts';
import { Project } from './support/project.ts';

const OFFLINE = '[environment]\nnetwork_mode = "no-network"\n';
const TASKS = {
  plain: {
    'task.toml': `colour = "red"\n${OFFLINE}`,
    'tests/test.sh': '#!/bin/sh\necho 1 > /logs/verifier/reward.txt',
  },
  needy: {
    'task.toml': `colour = "red"\n${OFFLINE}env = { A = "\${TOKEN}" }\n[verifier.env]\nB = "\${REGION:-north}"`,
    'tests/test.sh': '#!/bin/sh\n[ "$A $B" = "a=b south" ] && echo 1 > /logs/verifier/reward.txt',
  },
  gpu: { 'task.toml': `${OFFLINE}gpus = 1` },
};
const GPU = { suite: 'tasks', test: 'gpu', reason: expect.stringContaining('environment.gpus') };

describe('a benchmark with tasks that cannot run', () => {
  const project = new Project(harborFiles(TASKS, defaultImage()));
  project.env.TOKEN = 'a=b';
  let [whole, partial] = [{}, {}];
  beforeAll(async () => {
    const { stdout, stderr } = await project.output('run tasks -a nop --env TOKEN --env REGION=south --json');
    whole = { ...JSON.parse(stdout), stderr };
    partial = await project.json('run tasks -a nop');
  });

  test('runs the rest, with the variables of --env and none of the host', () => {
    expect(whole).toMatchObject({ total: 2, passed: 2, cannotRun: [GPU] });
    expect(whole.stderr.match(/unknown field colour/g)).toHaveLength(1);
    expect(whole.stderr).toMatch(/1 test cannot run, and is left out:\n +gpu: task\.toml: environment\.gpus/);
    expect(partial).toMatchObject({ total: 1, cannotRun: [GPU, { test: 'needy' }] });
  });

  test.each([
    ['report', /2 tests cannot run.*\ngpu: .*gpus.*\nneedy: .*--env TOKEN/],
    ['export --format markdown', /2 tests cannot run.*` gpu `: ` task\.toml: environment\.gpus/s],
    ['export --format html', /2 tests cannot run/],
    ['export --format junit', /skipped="2".*name="gpu"><skipped message="task\.toml/s],
  ])('%s says so later', async (command, pattern) => {
    expect((await project.output(command)).stdout).toMatch(pattern);
  });

  test('gates and comparisons do not pass over them', async () => {
    const gate = async (flags, exitCode) => (await project.json(`report ${flags}`, { exitCode })).gates[0];
    const warnings = expect.arrayContaining(['cannot run, and so not judged: gpu, needy']);
    expect(await gate('--min-score 0.3', 0)).toMatchObject({ verdict: 'pass', warnings });
    expect(await gate('--min-score 0.4', 3)).toMatchObject({ verdict: 'unknown', warnings });
    expect(await gate(`--baseline ${partial.run}`, 0)).toMatchObject({ verdict: 'pass', warnings });
    expect(await gate(`--baseline ${whole.run}`, 3)).toMatchObject({
      message: expect.stringMatching(/cannot run: needy$/),
    });
    expect((await project.json(`compare ${whole.run} ${partial.run}`)).pairs[0].leftOut).toEqual(['needy', 'gpu']);
  });

  test('list names them, and validate fails them', async () => {
    const { stdout, stderr } = await project.output('list tasks --env TOKEN --json');
    expect(JSON.parse(stdout).map(({ test }) => test)).toEqual(['needy', 'plain']);
    expect(stderr).toContain('gpu: task.toml');
    const { tests } = await project.json('validate tasks --static --env TOKEN', { exitCode: 1 });
    expect(tests.filter(({ problems }) => problems.length > 0)).toMatchObject([{ test: 'gpu' }]);
  });

  test.each([
    ['tasks/gpu', /No test can run.*gpus/s],
    ['tasks --env UNSET', /UNSET is not set/],
    ['tasks --env 1=2', /Expected NAME or NAME=VALUE/],
  ])('run %s is refused', async (args, pattern) => {
    expect((await project.output(`run ${args} -a nop --dry-run`, { exitCode: 2 })).stderr).toMatch(pattern);
  });

  test('a server keeps them with the run', async () => {
    const fleet = await startFleet(project);
    await fleet.startScheduler(['--store', 'theirs']);
    await project.output(`run tasks -a nop --env TOKEN --server ${fleet.server} --detach`);
    expect((await project.json(`report --server ${fleet.server}`, { exitCode: 3 })).cannotRun).toEqual([GPU]);
  });
});
