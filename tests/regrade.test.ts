import { runsCommands } from '@evalfarm/models/mock';
import { evalPython } from '@evalfarm/suites/authoring';
import { expect, test } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { commands, Project, scores } from './support/project.ts';

const ANSWERS = { 'o/one': '11.7', 'o/two': '11.7', 'o/wrong': '12' };

function meanTest(mean) {
  const checks = { mean, 'called a tool': ({ trace }) => trace[0].toolCalls.length === 1 };
  return { name: 'mean', prompt: 'Print the mean of 10, 11 and 14.', run: 'sh mean.sh', checks };
}

test('a check that rejects 11.7 is flagged by audit, fixed, and regraded with no provider request', async () => {
  const project = new Project().suite(meanTest(({ stdout }) => stdout.trim() === '11.67'));
  await project.provider((request) =>
    runsCommands([`echo 'echo ${ANSWERS[`o/${request.model}`]}' > mean.sh`])(request),
  );
  const old = await project.json('run s -m o/one -m o/two -m o/wrong -n 2');
  expect(old).toMatchObject({ passed: 0, score: 0.5 });

  const agreed = { targets: ['builtin o/one', 'builtin o/two'], trials: 4, examples: [`${old.run}.1`, `${old.run}.2`] };
  expect((await project.json('audit')).findings).toMatchObject([
    { kind: 'agreed-output', test: 'mean', check: 'mean', output: '11.7', ...agreed },
    { kind: 'always-fails', check: 'mean', trials: 6 },
    { kind: 'never-fails', check: 'called a tool' },
  ]);
  expect((await project.output('audit')).stdout).toMatch(
    /agree on an output.*mean: mean +4 trials of 2 targets.*output: 11.7/s,
  );

  project.suite(meanTest(({ stdout }) => Math.abs(Number(stdout) - 35 / 3) < 0.05));
  const requests = project.requests.length;
  const { code, stdout } = await project.cli('regrade', { MOCK_KEY: '' });
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /What changed\nbuiltin o\/one: from 0.50 to 1.00\n.*mean: mean +0\/2 +2\/2.*total=6 passed=4 failed=2/s,
  );
  expect(project.requests).toHaveLength(requests);
  const regraded = await project.json('report');
  expect(regraded).toMatchObject({
    regradeOf: old.run,
    costUsd: 0,
    meanTurns: 2,
    targets: [{ model: 'o/one', scripted: true }, {}, {}],
  });
  expect(await project.json(`report ${old.run}`)).toEqual({ ...old, regrades: [regraded.run] });
  expect(await project.json('show 1')).toMatchObject({ trace: [{}, {}], acts: [{ run: { stdout: '11.7\n' } }] });
  expect((await project.cli('show 1 --workspace w.tgz')).code).toBe(0);
  expect((await project.json('report --trend')).targets[0].runs).toMatchObject([{ run: regraded.run, score: 1 }]);
  expect((await project.json(`compare ${old.run} ${regraded.run}`)).pairs[0].changed).toEqual([
    { test: 'mean', changes: ['its checks, or the file that holds them'] },
  ]);
});

test("what a call into the agent's code gave is kept as it came, so that targets can agree on it", async () => {
  const checks = { two: async (context) => (await evalPython(context, '1 + 2')) === 2 };
  const { t } = await new Project().suite({ name: 't', prompt: 'p', checks }).sweep('s -a nop');
  expect(JSON.parse(t.checks[0].output)).toEqual({ value: 3 });
});

test('targets that differ do not seem to agree because a check also reads what it expects', async () => {
  const checks = { same: async ({ read }) => (await read('out')) === (await read('wanted')) };
  const solutions = { wrong: { five: 'echo 5 > out', six: 'echo 6 > out' } };
  const project = new Project().suite({ name: 't', prompt: 'p', hidden: { wanted: '7\n' }, solutions, checks });
  await project.output('run s -a solution:five -a solution:six');
  expect((await project.json('audit')).findings).toMatchObject([{ kind: 'always-fails', output: '5\n7' }]);
});

test('a regrade leaves out what it cannot grade, with the reason, and fixes the errors of a broken check', async () => {
  const prompt = commands('echo 1 > n');
  const one = { one: async ({ read }) => (await read('n')) === '1\n' };
  const tests = (now) => [
    { name: 'prompt', prompt: now ? commands('true') : prompt, checks: one },
    { name: 'files', prompt, files: { given: String(now) }, checks: one },
    { name: 'in-place', prompt, grading: 'in-place', checks: one },
    { name: 'feedback', prompt, feedback: { maxIterations: 2 }, checks: one },
    ...(now ? [] : [{ name: 'removed', prompt, checks: one }]),
    {
      name: 'hidden',
      prompt,
      hidden: { h: String(now) },
      checks: { h: async ({ read }) => (await read('h')) === 'true' },
    },
    { name: 'broken', prompt, checks: now ? one : { one: () => 'yes' } },
    { name: 'stopped', prompt: commands('echo 1 > n', 'true', 'true'), limits: { maxTurns: now ? 9 : 1 }, checks: one },
    {
      name: 'memory',
      prompt,
      limits: { memory: now ? '1g' : '128m' },
      run: 'python3 -c "n = 300 << 20; b\'x\' * n"',
      checks: { fits: ({ exitCode }) => exitCode === 0 },
    },
    { name: 'no-image', prompt, image: 'evalfarm-test-none', checks: one },
    {
      name: 'steps',
      steps: [
        { prompt, checks: { ...one, turns: ({ trace }) => trace.length === 2 } },
        { prompt: commands('echo 2 > n'), checks: { two: async ({ read }) => (await read('n')) === '2\n' } },
      ],
    },
  ];
  const project = new Project().suite(...tests(false)).shortenTimers('trialRetry');
  await project.provider();
  const before = await project.sweep('s -m o/m', { exitCode: 3 });
  expect([before.hidden.score, before.memory.score, before.broken.error.kind, before.steps.score]).toEqual([
    0,
    0,
    'check',
    1,
  ]);

  project.suite(...tests(true));
  expect((await project.json('regrade', { exitCode: 3 })).leftOut).toEqual([
    { test: 'prompt', reason: 'its prompt changed' },
    { test: 'files', reason: 'its starting files or its environment changed' },
    { test: 'in-place', reason: 'it is graded in place, in a container that is gone' },
    { test: 'feedback', reason: 'its checks were fed back to the agent' },
    { test: 'removed', reason: 'it is not among the tests that were loaded' },
  ]);
  const trials = await project.trials();
  expect(trials).toMatchObject([
    { test: 'hidden', score: 1 },
    { test: 'broken', score: 1, ended: 'end_turn' },
    { test: 'stopped', score: 1, ended: 'max_turns', limits: { maxTurns: 1 } },
    { test: 'memory', score: 1 },
    { test: 'steps' },
    // Trials are grouped by their image.
    { test: 'no-image', error: before['no-image'].error },
  ]);
  expect(scores(trials[4])).toEqual(scores(before.steps));
  const { stdout } = await project.output(`regrade ${before.prompt.run} --test broken`);
  expect([stdout.includes('From an error to a score: 1 trial.'), stdout.includes('left out')]).toEqual([true, false]);
  // Each test counts as it was last graded.
  expect((await project.json('report --trend')).targets[0].runs).toMatchObject([{ score: 1, scoredTests: 10 }]);
  expect(await project.cli(`regrade ${before.prompt.run} --test prompt`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Nothing in run'),
  });
});

test('regrade, compare, audit, a trend and a gate work through a server', async () => {
  const suite = (wanted) => ({
    name: 't',
    prompt: 'p',
    solutions: { reference: 'echo 7 > n' },
    hidden: { wanted },
    run: 'cmp n wanted',
    checks: { same: ({ exitCode }) => exitCode === 0 },
  });
  const project = new Project().suite(suite('7\n'));
  const fleet = await startFleet(project);
  await Promise.all([fleet.startScheduler(['--store', 'theirs']), fleet.startWorker()]);
  project.env.EVALFARM_SERVER = fleet.server;
  const { run } = await project.json('run s -a reference -n 4');

  project.suite(suite('8\n'));
  expect(await project.json('regrade')).toMatchObject({ regradeOf: run, failed: 4, changes: [{ difference: -1 }] });
  expect((await project.json('audit')).findings).toMatchObject([{ kind: 'always-fails' }]);
  expect(await project.cli(`run s -a reference -n 4 --baseline ${run}`)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/it fell from 1.00 to 0.00.*the definition or the limits differ/s),
  });
  for (const command of [
    `compare ${run} reference`,
    'report --trend',
    'report --by check',
    'export --format atif',
    'export --format markdown',
  ])
    expect(await project.output(command)).toEqual(
      await project.output(`${command} --store theirs`, { env: { EVALFARM_SERVER: '' } }),
    );
});
