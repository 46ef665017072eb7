import { runsCommands } from '@evalfarm/models/mock';
import { expect, onTestFinished, test } from 'vitest';
import { docker } from './support/docker.ts';
import { pick, startFleet } from './support/fleet.ts';
import { Project } from './support/project.ts';

const PRICE = { price: { input: 1_000_000, output: 0 } };
const CONFIG = { models: { 'o/one': PRICE, 'o/two': PRICE } };
const USAGE = { input: 1, output: 0 };

const answerTest = (name, more = {}) => ({
  name,
  prompt: name,
  checks: { done: ({ answer }) => answer === 'done' },
  ...more,
});

/** Each trial makes one call, which costs $1. */
async function answering(tests, mockOptions) {
  const project = new Project().suite(...tests);
  await project.provider(() => ({ text: 'done', usage: USAGE }), CONFIG, mockOptions);
  const takeCalls = () =>
    project.requests
      .splice(0)
      .map(({ model, prompt }) => `${model} ${prompt}`)
      .sort();
  return { project, takeCalls };
}

test('adding a model and a repeat to a finished sweep costs exactly the new trials', async () => {
  const { project, takeCalls } = await answering([answerTest('a'), answerTest('b')]);
  const first = await project.json('run s -m o/one');
  expect(takeCalls()).toEqual(['one a', 'one b']);

  const args = 'run s -m o/one -m o/two -n 2 --reuse';
  expect((await project.output(`${args} --dry-run`)).stdout).toMatch(
    /Would run 6 of 8 trials.*o\/one +4 +2 +0 +2 +\$2.00.*o\/one +2 +the repeat is new +a, b.*o\/two +4 +the target is new.*save \$2.00/s,
  );
  // The budget would not cover the reused trials too.
  const second = await project.json(`${args} --budget 7`);
  expect(takeCalls()).toEqual(['one a', 'one b', 'two a', 'two a', 'two b', 'two b']);
  expect(second).toMatchObject({
    ...{ total: 8, passed: 8, costUsd: 6, workCostUsd: 8, usage: { inputTokens: 8 }, trust: { retried: 0 } },
    reuse: { reused: 2, regraded: 0, savedUsd: 2, from: [{ run: first.run, trials: 2 }] },
  });
  const reused = (await project.trials()).filter((trial) => trial.reused);
  expect(pick(reused, 'test', 'repeat', 'workOf', 'costUsd', 'workCostUsd')).toEqual([
    ['a', 1, `${first.run}.1`, 0, 1],
    ['b', 1, `${first.run}.2`, 0, 1],
  ]);
  expect((await project.output('report')).stdout).toMatch(
    new RegExp(`Reused 2 of 8 trials from run ${first.run} \\(\\d{4}-\\d\\d-\\d\\d\\).\nThat saved \\$2.00`),
  );

  // A copy outlives its source, and is a source itself.
  await project.output(`delete ${first.run}`);
  await project.output('gc');
  const third = await project.json(args);
  expect(takeCalls()).toEqual([]);
  expect(third).toMatchObject({ passed: 8, costUsd: 0, reuse: { reused: 8, savedUsd: 8, reasons: [] } });
  expect(third.targets).toMatchObject([{ scripted: true }, { scripted: true }]);
  expect(await project.trial(1)).toMatchObject({ workOf: `${first.run}.1`, trace: [{ text: 'done' }] });
  expect((await project.output('show 1')).stdout).toMatch(`reused from  ${first.run}.1`);
});

test('where only the checks changed, stored work is graded again, and other work is done again', async () => {
  const suite = (check) => [
    { name: 'fresh', prompt: 'fresh', checks: { check } },
    { name: 'in-place', prompt: 'in-place', grading: 'in-place', checks: { check } },
  ];
  const project = new Project().suite(...suite(async ({ read }) => (await read('out')) === '8\n'));
  await project.provider(runsCommands(['echo 7 > out']));
  const first = await project.json('run s -m o/one');
  project.requests.length = 0;

  project.suite(...suite(async ({ read }) => (await read('out')) === '7\n'));
  const second = await project.json('run s -m o/one --reuse');
  expect(new Set(project.requests.splice(0).map(({ prompt }) => prompt))).toEqual(new Set(['in-place']));
  expect([first.passed, second.passed]).toEqual([0, 2]);
  expect(second.reuse).toMatchObject({
    ...{ reused: 0, regraded: 1 },
    reasons: [{ reason: expect.stringContaining('graded in place'), tests: ['in-place'] }],
  });
  expect(await project.json('run s -m o/one --reuse')).toMatchObject({ passed: 2, reuse: { reused: 2, regraded: 0 } });
  expect(project.requests).toEqual([]);
  expect(await project.trial(1)).toMatchObject({ workOf: `${first.run}.1`, turns: 2 });
});

test('nothing is reused once an alias answers as another model, or a tag names another image', async () => {
  const image = `reuse-test:${process.pid}`;
  const models = { one: { id: 'one-january' } };
  const { project, takeCalls } = await answering([answerTest('plain')], { models });
  await project.output('run s -m o/one');
  const [{ image: base }] = await project.trials();
  const commitImage = () => {
    const container = docker('create', base, 'true');
    const id = docker('commit', container, image);
    docker('rm', container);
    onTestFinished(() => void docker('rmi', '--force', id));
  };
  commitImage();
  project.suite(answerTest('plain'), answerTest('tagged', { image }));
  await project.output('run s -m o/one --reuse');
  expect(takeCalls()).toEqual(['one plain', 'one tagged']);

  commitImage();
  expect((await project.json('run s -m o/one --reuse')).reuse.reasons).toEqual([
    { reason: "the image's name now stands for another image", trials: 1, tests: ['tagged'] },
  ]);
  expect(takeCalls()).toEqual(['one tagged']);

  models.one.id = 'one-february';
  expect((await project.output('run s -m o/one --reuse')).stdout).toContain(
    '2 trials not reused: o/one now answers as one-february, and not as one-january.',
  );
  expect(takeCalls()).toEqual(['one plain', 'one tagged']);
  const { targets } = await project.json('report --trend');
  expect(targets[0].runs.at(-1).changes).toEqual(['the model that answered, from one-january to one-february']);
  const [before, after] = targets[0].runs.slice(-2).map(({ run }) => run);
  expect((await project.output(`compare ${before} ${after}`)).stdout).toContain('from one-january to one-february');
});

test('a fleet reuses through a server and with --redis, and says so if no worker can be asked', async () => {
  const { project, takeCalls } = await answering([answerTest('a')]);
  const fleet = await startFleet(project);
  const [scheduler, worker] = await Promise.all([fleet.startScheduler(['--store', 'theirs']), fleet.startWorker()]);
  const args = `run s -m o/one --reuse --server ${fleet.server}`;
  expect(await project.json(args)).toMatchObject({ reuse: { reused: 0, reasons: [{ reason: 'the target is new' }] } });
  expect(await project.json(`${args} -n 2 --dry-run`)).toMatchObject({
    costUsd: 1,
    targets: [{ reuse: { reused: 1 } }],
  });
  expect(await project.json(`${args} -n 2`)).toMatchObject({ passed: 2, costUsd: 1, reuse: { reused: 1 } });

  await scheduler.kill('SIGTERM');
  const direct = `run s -m o/one -n 3 --reuse --store theirs --redis ${fleet.redisUrl()}`;
  expect(await project.json(direct)).toMatchObject({ passed: 3, costUsd: 1, reuse: { reused: 2 } });
  expect(takeCalls()).toHaveLength(3);

  await worker.kill('SIGTERM');
  const { stderr } = await project.shortenTimers('workerJoin').output(direct, { exitCode: 2 });
  expect(stderr).toContain('--reuse must ask a worker');
  expect(await fleet.redisCli('keys', '*survey*')).toBe('');
});

test('another judge grades the stored work, and the same judge is not paid twice', async () => {
  const tests = [{ name: 't', prompt: 'p', checks: { facts: { answer: true, rubric: 'is right' } } }];
  const project = new Project({ 's.eval.json': JSON.stringify({ tests }) });
  await project.provider(({ model }) => ({
    text: model === 'one' ? 'Paris' : JSON.stringify({ reason: 'So.', met: model === 'kind' }),
  }));
  const run = (judge) => project.json(`run s -a direct -m o/one --judge o/${judge} --reuse`);
  expect(await run('harsh')).toMatchObject({ score: 0 });
  expect(await run('kind')).toMatchObject({ score: 1, reuse: { regraded: 1 } });
  expect(await run('kind')).toMatchObject({ score: 1, reuse: { reused: 1 } });
  expect(project.requests.map(({ model }) => model)).toEqual(['one', 'harsh', 'kind']);
});

test('a race takes reused trials as they stand, and runs only what it still needs', async () => {
  const checks = { right: { answer: true, equals: 'good' } };
  const tests = Array.from({ length: 12 }, (_, index) => ({ name: `t${index}`, prompt: `t${index}`, checks }));
  const project = new Project({ 's.eval.json': JSON.stringify({ tests }) });
  await project.provider(({ model }) => ({ text: model }));
  await project.output('run s -a direct -m o/good');
  const race = 'run s -a direct -m o/good -m o/poor --race --reuse --concurrency 1';
  const won = { race: { winner: { model: 'o/good' } }, pending: 0 };
  const first = await project.json(race);
  expect(first).toMatchObject({ ...won, reuse: { reused: 12 } });
  expect(first.cancelled).toBeGreaterThan(0);
  expect(project.requests.splice(0).filter(({ model }) => model === 'good')).toHaveLength(12);
  expect(await project.json(race)).toMatchObject({ ...won, cancelled: first.cancelled });
  expect(project.requests).toEqual([]);
});

test('an agent that is a command, and a solution, are reused in an image that evalfarm made', async () => {
  const checks = { done: async ({ read }) => (await read('out')) === 'done\n' };
  const solutions = { reference: 'echo done > out' };
  const project = new Project().suite({ name: 't', prompt: 'p', install: 'true', solutions, checks });
  await project.provider(undefined, { agents: { mine: { command: solutions.reference, env: { N: 1 } } } });
  const args = 'run s -a mine -a reference -m o/one --reuse';
  await project.output(args);
  expect((await project.json(args)).reuse).toMatchObject({ reasons: [], reused: 2 });
});
