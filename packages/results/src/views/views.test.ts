import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BlobSet, DEFAULT_LIMITS, emptyResult, NO_USAGE } from '@evalfarm/shared';
import { expect, onTestFinished, test } from 'vitest';
import { finishTrial, saveAttempt, saveEvent } from '../store/attempts.ts';
import { createRun } from '../store/runs.ts';
import { Store } from '../store/store.ts';
import { viewRoutes } from './routes.ts';

function newViews() {
  const folder = mkdtempSync(join(tmpdir(), 'views-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const store = Store.create(folder);
  const routes = viewRoutes(store);
  const addRun = (agent, repeats = 1) =>
    createRun(store, {
      tests: [{ suite: 'Übung', name: 't', tags: [], spec: '', limits: DEFAULT_LIMITS }],
      targets: [{ agent, model: 'o/m', modelSpec: null, spec: { kind: 'builtin' } }],
      cells: [{ test: 0, target: 0, repeats }],
      repeats,
      blobs: new BlobSet(),
    }).id;
  const finish = (trial, outcome) => {
    const result = emptyResult('w', DEFAULT_LIMITS, outcome);
    saveAttempt(store, trial, result);
    finishTrial(store, trial, result);
  };
  const spend = (trial, costUsd) =>
    saveEvent(store, { type: 'call', trial, attempt: trial, worker: 'w', at: 1, seq: 0, usage: NO_USAGE, costUsd });
  return { addRun, finish, spend, view: async (path) => (await routes.request(`/api/view/${path}`)).json() };
}

const scored = (score) => ({ status: 'scored', ended: 'end_turn', score, passed: score === 1, checks: [] });

test('the cost per trial counts only scored trials', async () => {
  const { addRun, finish, spend, view } = newViews();
  const run = addRun('a', 3);
  spend(`${run}.1`, 1);
  finish(`${run}.1`, scored(1));
  finish(`${run}.2`, { status: 'error', kind: 'provider', message: 'm', retryable: false });
  spend(`${run}.3`, 7);
  expect((await view(`runs/${run}/overview`)).board.rows).toMatchObject([{ costUsd: 8, costPerTrialUsd: 1 }]);
});

test("a target is compared with its last run at any version of its agent, never with another agent's", async () => {
  const { addRun, finish, view } = newViews();
  const runs = ['code@1', 'codex', 'code@2'].map((agent) => addRun(agent));
  for (const [index, run] of runs.entries()) finish(`${run}.1`, scored(index / 2));
  expect(await view(`runs/${runs[2]}/changes`)).toMatchObject([{ a: { run: runs[0] }, difference: 1 }]);
});

test('the run list finds a suite with a non-ASCII name, and shows a late change to a finished run', async () => {
  const { addRun, finish, spend, view } = newViews();
  const run = addRun('a');
  finish(`${run}.1`, scored(1));
  expect((await view('runs?search=ÜBUNG')).items).toMatchObject([{ id: run, costUsd: 0 }]);
  spend(`${run}.1`, 2);
  expect((await view('runs')).items).toMatchObject([{ costUsd: 2 }]);
});

test('a view finds the trials at both ends of a segment', async () => {
  const { addRun, finish, view } = newViews();
  const run = addRun('a', 4001);
  const checks = [{ name: 'c', weight: 1, score: 0, reason: null }];
  for (const number of [1, 255, 256, 4001]) finish(`${run}.${number}`, { ...scored(0), checks });
  expect(await view(`runs/${run}/failing-checks`)).toEqual([{ name: 'c', trials: 4 }]);
  expect((await view(`runs/${run}/audit`)).findings.items).toMatchObject([{ kind: 'always-fails', trials: 4 }]);
});
