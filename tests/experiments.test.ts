// Reading an experiment whose targets, runs and prices are spread out.
import { finishTrial, saveAttempt, saveEvent } from '@evalfarm/results';
import { DEFAULT_LIMITS, emptyResult, NO_USAGE } from '@evalfarm/shared';
import * as api from 'evalfarm/api';
import { describe, expect, test } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { error, ScriptedStore, scored, target } from './support/scripted-store.ts';

const testsNamed = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`t${index + 1}`, {}]));

describe('two agents with several models', () => {
  const SCORES = { 'terse x': 0.2, 'terse y': 0.4, 'terse z': 1, 'care x': 0.6, 'care y': 1 };
  async function sweep() {
    const project = new ScriptedStore();
    const targets = Object.keys(SCORES).map((name) => target(...name.split(' ').reverse()));
    const plan = await project.plan(testsNamed(12), targets);
    const run = project.run(plan, ({ agent, model, test }) =>
      test === 't1' && `${agent} ${model}` === 'care y' ? error('provider') : SCORES[`${agent} ${model}`],
    );
    return { project, plan, run, options: { cwd: project.dir } };
  }

  test('are compared model by model, and models agent by agent', async () => {
    const { project, options } = await sweep();
    expect(await api.compare('terse', 'care', options)).toMatchObject({
      pairs: [
        { a: { agent: 'terse', model: 'x' }, b: { agent: 'care', model: 'x' }, tests: 12 },
        { a: { model: 'y' }, b: { model: 'y' }, tests: 11 },
      ],
      unpaired: [{ agent: 'terse', model: 'z' }],
      overall: { across: 'model', tests: 12, difference: expect.closeTo((0.4 + 11 * 0.5) / 12), better: 'b' },
    });
    expect((await api.compare('x', 'latest:y', options)).pairs.map(({ a, b }) => [a.agent, b.agent])).toEqual([
      ['terse', 'terse'],
      ['care', 'care'],
    ]);
    expect((await api.compare('x', 'z', options)).pairs).toMatchObject([{ difference: expect.closeTo(0.8) }]);
    await expect(api.compare('terse', 'x', options)).rejects.toThrow('Several targets go by terse');
    expect((await project.output('compare terse care')).stdout).toMatch(
      /Over all 2 models\n.*on 12 tests.*\n +b is better/,
    );
  });

  test('keep their names when a run has the same one', async () => {
    const { project, plan, run, options } = await sweep();
    await api.editRun(run.id, { ...options, name: 'terse' });
    expect((await api.compare('terse', 'care', options)).pairs).toHaveLength(2);
    const later = project.run(plan, () => 1);
    await expect(api.compare('terse', 'care', options)).rejects.toThrow(`Write ${run.id} or "${later.id}:terse"`);
  });

  test('are broken down by agent and by model, on the tests that all of a row have', async () => {
    const { project, options } = await sweep();
    const rows = async (by) => (await api.report({ ...options, by })).breakdown;
    expect(await rows('agent')).toMatchObject([
      { name: 'care', score: expect.closeTo(0.8), tests: 11, passed: 11, failed: 11, targets: ['care x', 'care y'] },
      { name: 'terse', score: expect.closeTo(1.6 / 3), tests: 12 },
    ]);
    expect((await rows('model')).map(({ name, score }) => [name, score.toFixed(2)])).toEqual([
      ['z', '1.00'],
      ['y', '0.70'],
      ['x', '0.40'],
    ]);
    expect((await project.output('report --by agent', { exitCode: 3 })).stdout).toMatch(
      /care +0.80 .* 11 +11\/22 +x, y\n.*\nThese agents ran with different models/,
    );
  });
});

test("a leaderboard takes each target's latest work from any run, once, and says what it left out", async () => {
  const project = new ScriptedStore();
  const options = { cwd: project.dir };
  const tests = testsNamed(5);
  const planOf = (model, own = tests, spec = {}) => project.plan(own, [target(model, 'a', spec)]);
  project.run(await planOf('twice'), () => 0);
  const again = project.run(await planOf('twice'), ({ test }) => (test === 't1' ? error('provider') : 1));
  const graded = project.run(await planOf('regraded'), () => 0);
  const regrade = project.regrade(graded, await planOf('regraded', { t1: {} }), () => 1);
  project.run(await planOf('stale', { ...tests, t5: { prompt: 'old' } }), () => 0.5);
  project.run(await planOf('edited'), () => 0);
  project.run(await planOf('edited', { t1: {} }, { command: 'new' }), () => 1);
  const plan = await planOf('new');
  const latest = project.run({ ...plan, origin: { labels: { team: 'a' } } }, () => 0.6);

  const board = await api.leaderboard(options);
  expect(board).toMatchObject({ run: latest.id, tests: 5, sharedTests: 4 });
  expect(board.targets).toMatchObject([
    {
      model: 'twice',
      score: 0.8,
      passed: 4,
      failed: 1,
      runs: [again.id, expect.any(String)],
      shared: { rank: 1, score: 0.75 },
    },
    { model: 'new', scoredTests: 5, shared: { rank: 2 } },
    { model: 'stale', scoredTests: 4, changedTests: 1, shared: { rank: 3 } },
    { model: 'regraded', score: 0.2, passed: 1, failed: 4, shared: { rank: 4 } },
    { model: 'edited', score: 1, scoredTests: 1, changedAgent: 4, shared: null },
  ]);
  expect(board.targets[3].runs.toSorted()).toEqual([graded.id, regrade.id].sort());
  expect(await api.leaderboard({ ...options, includeChanged: true })).toMatchObject({ sharedTests: 5 });
  expect((await api.leaderboard({ ...options, labels: { team: 'a' } })).targets).toMatchObject([{ model: 'new' }]);
  const { stdout } = await project.output('leaderboard');
  expect(stdout).toContain('a stale: 1 test with another prompt, checks or limits, left out.');
  expect(stdout).toMatch(/\n- +a edited +1.00 .* 1\/5/);

  const fleet = await startFleet(project);
  await fleet.startScheduler();
  expect(await api.leaderboard({ server: fleet.server })).toEqual(board);
});

test('a trend follows an agent from version to version, and marks the change', async () => {
  const project = new ScriptedStore();
  const at = (version) => target('m', `a@${version}`, { version });
  const runs = [];
  for (const versions of [['1'], ['2', '1'], ['2'], ['2']])
    runs.push(
      project.run(await project.plan({ t: {} }, versions.map(at), 4), ({ agent }) => (agent === 'a@1' ? 1 : 0)),
    );
  const { targets } = await api.trend({ cwd: project.dir, run: 'latest' });
  expect(targets.map(({ agent, runs }) => [agent, runs.map(({ agentVersion }) => agentVersion).join()])).toEqual([
    ['a', '1,1,2,2'],
    ['a@2', '2'],
  ]);
  const changes = ["the agent's version, from 1 to 2"];
  expect(targets[0].runs.map((point) => point.changes)).toEqual([[], [], changes, []]);
  expect(targets[0].tests).toMatchObject([{ since: runs[2].id, changes }]);
  expect((await project.output('report --trend')).stdout).toContain('██|▁▁');
  expect(await project.view(`runs/${runs[2].id}/test?test=t&target=a m`)).not.toHaveProperty('error');
});

describe('a model with no price', () => {
  const modelSpec = (id, sideModels = []) => ({ id, settings: {}, sideModels, prices: {} });
  const usage = { ...NO_USAGE, inputTokens: 2e6, cacheReadTokens: 1e6, outputTokens: 1e6 };
  const config = (prices) => ({
    'evalfarm.yaml': JSON.stringify({
      models: Object.fromEntries(
        Object.entries(prices).map(([id, usd]) => [id, { price: { input: usd, output: usd, cacheRead: 0 } }]),
      ),
    }),
  });

  /** Each target makes one trial, of the calls that `calls` has for its model. */
  async function sweep(calls, { sideModels, judge } = {}) {
    const project = new ScriptedStore();
    const targets = Object.keys(calls).map((id) => ({ ...target(id), modelSpec: modelSpec(id, sideModels) }));
    const plan = await project.plan({ t: {} }, targets);
    const run = project.run({ ...plan, tests: plan.tests.map((one) => ({ ...one, judge })) }, () => undefined);
    for (const [index, own] of Object.values(calls).entries()) {
      const [trial, result] = [`${run.id}.${index + 1}`, emptyResult('w', DEFAULT_LIMITS, scored(1))];
      for (const [seq, call] of own.entries())
        saveEvent(project.store, {
          type: 'call',
          trial,
          attempt: result.attempt,
          worker: 'w',
          at: 1,
          seq,
          usage,
          ...call,
        });
      saveAttempt(project.store, trial, result);
      finishTrial(project.store, trial, result);
    }
    return { project, plan, run, options: { cwd: project.dir } };
  }

  test('gives a least cost, and its own once the config has a price, which can be corrected', async () => {
    const { project, plan, run, options } = await sweep({
      'lab/known': [{ costUsd: 0.46 }],
      'lab/new': [{ costUsd: null }, { costUsd: null }, { costUsd: 1 }],
    });
    const regrade = project.regrade(run, plan, () => 1);
    expect(await api.report({ ...options, run: run.id })).toMatchObject({ costUsd: null, knownCostUsd: 0.46 });
    expect((await project.output(`status ${run.id}`)).stdout).toContain('cost at least $0.46');

    project.write(config({ 'lab/new': 30, 'lab/known': 99 }));
    const { stdout, stderr } = await project.output(`report ${regrade.id} --json`);
    expect(JSON.parse(stdout)).toMatchObject({ costUsd: 0, workCostUsd: 121.46 });
    expect(stderr).toContain(`Filled in the costs of 1 trial of run ${run.id}`);
    project.write(config({ 'lab/new': 3 }));
    expect(await api.report({ ...options, run: run.id })).toMatchObject({ costUsd: 13.46, knownCostUsd: 13.46 });
    expect(await api.report(options)).toMatchObject({ run: regrade.id, workCostUsd: 13.46 });
    expect(await api.reprice(options)).toEqual({ runs: [] });

    project.write({ 'evalfarm.yaml': 'models: [' });
    expect((await api.report(options)).workCostUsd).toBe(13.46);
  });

  test('is priced apart from the judge, and at a scheduler only when that is asked for', async () => {
    const calls = { 'lab/new': [{ costUsd: null }, { costUsd: null, isJudge: true }] };
    const { project, run, options } = await sweep(calls, { judge: modelSpec('lab/judge') });
    const fleet = await startFleet(project);
    await fleet.startScheduler();
    const remote = { ...options, server: fleet.server };
    project.write(config({ 'lab/new': 1 }));
    expect((await api.report(remote)).costUsd).toBeNull();
    expect(await api.reprice(remote)).toEqual({ runs: [{ run: run.id, trials: 1 }] });
    expect(await api.report(remote)).toMatchObject({ costUsd: 2, judgeCostUsd: null });
    project.write(config({ 'lab/new': 1, 'lab/judge': 5 }));
    await api.reprice({ ...remote, run: 'latest' });
    expect(await api.report(remote)).toMatchObject({ costUsd: 2, judgeCostUsd: 10 });
  });

  test('stays unknown where its calls cannot be told from those of an unpriced side model', async () => {
    const { project, options } = await sweep({ 'lab/new': [{ costUsd: null }] }, { sideModels: ['side'] });
    project.write(config({ 'lab/new': 1 }));
    expect((await api.report(options)).costUsd).toBeNull();
  });
});
