import { findRun, findTrial, reuseScore, scoredResult, trialDetail } from '@evalfarm/results';
import { rerunTrial } from '@evalfarm/scheduler';
import { DEFAULT_LIMITS, emptyResult } from '@evalfarm/shared';
import * as api from 'evalfarm/api';
import { expect, onTestFinished, test } from 'vitest';
import { recordResults } from '../packages/scheduler/src/queue/record.ts';
import { until } from './services/process.ts';
import { latch, Project } from './support/project.ts';
import { error, ScriptedStore, scored } from './support/scripted-store.ts';

function reopen({ store }, run, number, more = {}) {
  const request = { trial: `${run.id}.${number}`, isRunGoingOn: false, ...more };
  store.transaction(() => rerunTrial(store, findRun(store, run.id), request));
  return findTrial(store, request.trial);
}

function deliver({ store }, trial, round, score) {
  const result = emptyResult('w', DEFAULT_LIMITS, scored(score));
  recordResults(store, [], [{ trial, round, result, artifacts: [] }]);
  return trialDetail(store, trial).detail;
}

test('after a trial is cancelled or rerun, no earlier job gives it a score', async () => {
  const project = new ScriptedStore();
  const run = project.run(await project.plan({ a: {}, b: {} }), ({ test }) => (test === 'a' ? 0 : undefined));
  const [first, second] = [`${run.id}.1`, `${run.id}.2`];
  const options = { cwd: project.dir };
  expect(await api.cancelTrial(1, options)).toEqual({ run: run.id, trial: first, cancelled: 0 });
  expect(await api.cancelTrial(2, options)).toEqual({ run: run.id, trial: second, cancelled: 1 });
  expect(deliver(project, second, 0, 1)).toMatchObject({ status: 'cancelled', score: null });

  const { round } = reopen(project, run, 1);
  expect(deliver(project, first, round - 1, 0.5)).toMatchObject({ status: 'pending', score: null });
  expect(deliver(project, first, round, 1)).toMatchObject({ status: 'scored', score: 1, attempts: 3 });
  expect(await api.report(options)).toMatchObject({ passed: 1, cancelled: 1, trust: { retried: 1 } });
  await expect(api.cancel({ ...options, trial: 1 })).rejects.toThrow('Call cancelTrial instead');
});

test('a rerun that would spoil a result, or run more than was asked for, is refused', async () => {
  const project = new ScriptedStore();
  const plan = await project.plan({ a: {}, b: {} });
  const stopped = project.run(plan, ({ test }) => (test === 'a' ? 0 : undefined));
  expect(() => reopen(project, stopped, 1)).toThrow('stopped with 1 other trial pending');
  expect(reopen(project, stopped, 1, { isRunGoingOn: true }).status).toBe('pending');

  const original = project.run(plan, () => 0);
  const regrade = project.regrade(original, plan, () => 1);
  expect(() => reopen(project, original, 1)).toThrow(`its work was regraded as ${regrade.id}.1`);
  expect(reopen(project, regrade, 1)).toMatchObject({ status: 'pending', regradeOf: `${original.id}.1` });

  const origin = { ...plan.origin, stopping: { kind: 'width', width: 0.1, seed: 0 } };
  const ruled = project.run({ ...plan, origin }, ({ test }) => (test === 'a' ? 0 : error('provider')));
  const [withScore, withError] = findTrial(project.store, `${ruled.id}.1`).status === 'scored' ? [1, 2] : [2, 1];
  expect(() => reopen(project, ruled, withScore)).toThrow('would bias what the rule decides');
  expect(reopen(project, ruled, withError).status).toBe('pending');

  const paid = project.run(plan, () => 0, 1);
  const withModel = { ...paid, budgetUsd: 2, targets: [{ ...paid.targets[0], modelSpec: { id: 'o/m' } }] };
  const request = { trial: `${paid.id}.1`, isRunGoingOn: false };
  expect(() => rerunTrial(project.store, withModel, request)).toThrow('spent $2.00 of a budget of $2.00');
  rerunTrial(project.store, withModel, { ...request, budget: 3 });
  expect(findRun(project.store, paid.id).budgetUsd).toBe(3);
});

test('a reused trial that is rerun does its own work', async () => {
  const project = new ScriptedStore();
  const plan = await project.plan({ a: {} });
  const [source, run] = [project.run(plan, () => 1, 5), project.run(plan, () => 1)];
  reuseScore(project.store, `${run.id}.1`, `${source.id}.1`, scoredResult(project.store, `${source.id}.1`));
  expect(findTrial(project.store, `${run.id}.1`)).toMatchObject({ reuse: 'score', workCostUsd: 5 });
  expect(reopen(project, run, 1)).toMatchObject({ status: 'pending', reuse: null, workOf: null, workCostUsd: 0 });
});

test('a race goes on past a trial that is cancelled, and decides again when that is rerun', async () => {
  const tests = Array.from({ length: 14 }, (_, index) => ({
    name: `t${index}`,
    prompt: `t${index}`,
    checks: { right: { answer: true, equals: 'good' } },
  }));
  const project = new Project({ 's.eval.json': JSON.stringify({ tests }) });
  const stuck = { ...latch(), test: undefined };
  onTestFinished(stuck.open);
  await project.provider(async ({ model, prompt }) => {
    if (model === 'poor' && /^t\d/.test(prompt) && !stuck.test) {
      stuck.test = /^t\d+/.exec(prompt)[0];
      await stuck.opened;
    }
    return { text: model };
  });
  const race = project.start('run s -a direct -m o/good -m o/poor --race --concurrency 1 --json');
  await until(() => stuck.test);
  const { trial } = (await project.trials()).find(({ test, model }) => test === stuck.test && model === 'o/poor');
  await project.output(`cancel --trial ${trial}`);
  const before = JSON.parse((await race.exitsWith(3)).stdout);
  expect(before).toMatchObject({ pending: 0, cancelled: before.unneeded + 1, race: { winner: { model: 'o/good' } } });

  const unneeded = (await project.trials()).findLast((one) => one.unneeded);
  expect((await project.output(`rerun ${unneeded.trial}`, { exitCode: 2 })).stderr).toContain('does not need it');
  expect((await project.output(`rerun ${trial}`)).stdout).toMatch(/status +scored.*the trial was cancelled/s);
  const after = await project.json('status');
  expect(after).toMatchObject({ state: 'finished', race: { winner: { model: 'o/good' } } });
  expect(after.race.blocks).toBe(before.race.blocks - 1);
});
