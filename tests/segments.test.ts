// The figures that the store keeps as results arrive are those that its rows give, whatever was written.
import assert from 'node:assert';
import { join } from 'node:path';
import * as api from '@evalfarm/api';
import { cancelRun, createRun, findRun, reopenRun, Store, trialRow } from '@evalfarm/results';
import {
  BlobSet,
  DEFAULT_LIMITS,
  emptyResult,
  hashOf,
  NO_USAGE,
  NOT_REACHED,
  STORE_FILE,
  trialId,
} from '@evalfarm/shared';
import Sqlite from 'better-sqlite3';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cellsOf } from '../packages/results/src/store/cells.ts';
import { fillInCosts } from '../packages/results/src/store/late-prices.ts';
import { MIGRATIONS, migrate } from '../packages/results/src/store/migrations.ts';
import { trialOutcomes } from '../packages/results/src/store/outcomes.ts';
import { saveOverrides, saveSetAside } from '../packages/results/src/store/overrides.ts';
import { removeAtOnce } from '../packages/results/src/store/run-removal.ts';
import { copyRun } from '../packages/results/src/store/run-rows.ts';
import { totalsOf } from '../packages/results/src/store/run-totals.ts';
import { checksWithOutputs, forEachGraded } from '../packages/results/src/store/segments/gradings.ts';
import { MAX_CHANGED_TRIALS, packChanges } from '../packages/results/src/store/segments/pack.ts';
import { cancelTarget, setWeight } from '../packages/results/src/store/stopping.ts';
import { cancelTrial, reopenTrial } from '../packages/results/src/store/trial-control.ts';
import { findTrial } from '../packages/results/src/store/trials.ts';
import { recordResults } from '../packages/scheduler/src/queue/record.ts';
import { Project } from './support/project.ts';
import { error, ScriptedStore, scored, target } from './support/scripted-store.ts';

const [TESTS, TARGETS, REPEATS] = [20, 3, 10];
const TRIALS = TESTS * TARGETS * REPEATS;
const DECISION = { reason: 'why', by: 'someone', at: '2026-01-01T00:00:00.000Z' };

function addRun(store, repeats = REPEATS) {
  const tests = [...Array(TESTS).keys()];
  const targets = [...Array(TARGETS).keys()];
  return createRun(store, {
    tests: tests.map((test) => ({ suite: 's', name: `t${test}`, tags: [], spec: '', limits: DEFAULT_LIMITS })),
    targets: targets.map((index) => target(`m${index}`)),
    cells: tests.flatMap((test) => targets.map((target) => ({ test, target, repeats }))),
    repeats,
    blobs: new BlobSet(),
  }).id;
}

const known = (cost) => `iif(count(${cost}) = count(*), total(${cost}), NULL)`;
const COUNTS = 'FILTER (WHERE counts)';
const weighted = (value, among = 'counts') =>
  `total(${value} * weight) FILTER (WHERE ${among}) * coalesce(count(score) / total(weight) FILTER (WHERE score IS NOT NULL), 0)`;
const SHARED_COLUMNS = `total(counts OR status = 'pending') AS total, total(status = 'pending') AS pending,
  total(passed = 1) ${COUNTS} AS passed, total(status = 'error') ${COUNTS} AS errors,
  total(status = 'cancelled') ${COUNTS} AS cancelled, total(unneeded AND status = 'cancelled') ${COUNTS} AS unneeded,
  ${known('cost_usd')} AS costUsd, total(cost_usd) AS knownCostUsd, ${known('judge_cost_usd')} AS judgeCostUsd,
  ${known('cost_usd + earlier_cost_usd')} AS workCostUsd`;
const ROWS = `FROM (SELECT trials.*, set_aside IS NULL AS counts FROM trials
  JOIN tests ON tests.run = trials.run AND position = test WHERE trials.run = ?)`;
const TOTALS = `SELECT ${SHARED_COLUMNS}, total(passed = 0) ${COUNTS} AS failed ${ROWS}`;
const CELLS = `SELECT test, target, ${SHARED_COLUMNS}, count(score) ${COUNTS} AS scored,
  ${weighted('score')} AS scoreSum, ${weighted('passed')} AS passSum, count(score) FILTER (WHERE flagged AND counts) AS flagged,
  ${weighted('score', 'flagged AND counts')} AS flaggedScoreSum, ${weighted('passed', 'flagged AND counts')} AS flaggedPassSum,
  count(duration_ms) ${COUNTS} AS durationsKnown, total(duration_ms) ${COUNTS} AS durationMs,
  count(turns) ${COUNTS} AS turnsKnown, total(turns) ${COUNTS} AS turns, max(called_tool) ${COUNTS} AS calledTool,
  total(cost_usd + earlier_cost_usd) FILTER (WHERE score IS NOT NULL AND counts) AS scoredCostUsd,
  sum(input_tokens) AS inputTokens, sum(output_tokens) AS outputTokens, sum(cache_read_tokens) AS cacheReadTokens,
  sum(cache_write_tokens) AS cacheWriteTokens, max(estimated) AS estimated ${ROWS} GROUP BY target, test`;

const rounded = (key, value) => (typeof value === 'number' && key.endsWith('Usd') ? value.toFixed(9) : value);
const plain = (value) => JSON.parse(JSON.stringify(value, rounded));

function expectKeptFigures(store, run) {
  assert.deepStrictEqual(cellsOf(store, run), store.sql(CELLS).all(run));
  expect(plain(totalsOf(store, run))).toEqual(plain(store.sql(TOTALS).get(run)));
  const kept = [];
  forEachGraded(store, run, (trial) => {
    const { number, test, target, grading } = trial;
    const checks = checksWithOutputs(trial).map(({ name, score, reason, output }) => [name, score, reason, output]);
    kept.push([number, test, target, grading.score, grading.calledTool, grading.limits, checks]);
  });
  const stored = [...trialOutcomes(store, run, 'finished')].map((one) => [
    ...[one.number, one.test, one.target, one.score, one.calledTool, one.limits],
    one.checks.map(({ name, score, reason, output }) => [
      name,
      Math.floor(score),
      reason === NOT_REACHED ? reason : null,
      output === undefined ? output : hashOf(output).slice(0, 16),
    ]),
  ]);
  expect(JSON.stringify(kept)).toBe(JSON.stringify(stored));
}

function resultOf(seed) {
  const failure = [{ reason: 'no', output: `out ${seed % 3}` }, { reason: NOT_REACHED }, { output: '' }][seed % 3];
  const score = [1, 1, 0, 0.1, 0.7][seed % 5];
  const outcome =
    seed % 11 === 0
      ? { ...error('provider'), retryable: seed % 2 === 0 }
      : scored(score, {}, score < 1 ? failure : undefined);
  return {
    ...emptyResult('w', { ...DEFAULT_LIMITS, turns: 5 + (seed % 2) }, outcome),
    ...{ durationMs: seed / 7, turns: seed % 4, calledTool: [true, false, undefined][seed % 3] },
    flags: seed % 13 === 0 ? [{ kind: 'edited-tests', message: 'm' }] : [],
  };
}

/** Each is given the store, the run, some of its trials and a number to vary by. */
const WRITES = {
  results(store, _run, trials, seed) {
    const results = trials.map(({ id, round, number }) => ({
      ...{ trial: id, round, artifacts: [] },
      result: resultOf(seed + number),
    }));
    recordResults(store, [], results);
  },
  calls(store, _run, trials, seed) {
    const calls = trials.map(({ id, number }) => ({
      ...{ type: 'call', trial: id, attempt: `${id} ${seed}`, worker: 'w', at: 1, seq: 0, isJudge: number % 4 === 0 },
      usage: { ...NO_USAGE, inputTokens: number, outputTokens: 2, cacheReadTokens: 3, estimated: number % 50 === 0 },
      costUsd: (seed + number) % 97 === 0 ? null : number / 1000,
    }));
    recordResults(store, calls, []);
  },
  reprice: (store, run, _trials, seed) =>
    fillInCosts(store, run, { targets: Array(TARGETS).fill({ input: seed / 100, output: 1 }) }),
  cancel: (store, run) => cancelRun(store, run),
  resume: (store, run) => reopenRun(store, findRun(store, run), { retryErrors: true }),
  cancelOne: (store, _run, [trial]) => cancelTrial(store, trial),
  rerun: (store, _run, trials) => store.transaction(() => trials.map((trial) => reopenTrial(store, trial))),
  dropTarget: (store, run, _trials, seed) => cancelTarget(store, run, seed % TARGETS),
  weights: (store, run, trials, seed) =>
    store.transaction(() => trials.map(({ number }) => setWeight(store, run, number, ((seed + number) % 4) / 3))),
  override(store, _run, trials, seed) {
    store.transaction(() => {
      for (const { id } of trials.filter(({ status }) => status === 'scored').slice(0, 20)) {
        const overrides = seed % 3 === 0 ? [] : [{ check: 'works', score: seed % 2, ...DECISION }];
        saveOverrides(store, id, findTrial(store, id).result.outcome.checks, overrides);
      }
    });
  },
  setAside: (store, run, _trials, seed) => saveSetAside(store, run, seed % 3, seed % 4 === 0 ? null : DECISION),
  pack: (store) => store.transaction(() => packChanges(store)),
  rollBack(store, run, trials, seed) {
    const failing = () => {
      WRITES.results(store, run, trials, seed);
      packChanges(store);
      throw new Error('rolled back');
    };
    expect(() => store.transaction(failing)).toThrow('rolled back');
  },
};

const writes = fc.array(
  fc.record({
    name: fc.oneof(fc.constantFrom('results', 'results', 'calls', 'pack'), fc.constantFrom(...Object.keys(WRITES))),
    first: fc.integer({ min: 1, max: TRIALS }),
    count: fc.constantFrom(1, 30, 300),
    seed: fc.nat(1000),
  }),
  { minLength: 15, maxLength: 15 },
);

test('kept figures equal recomputed ones after any writes, and in a copy that is packed at every step', async () => {
  const [{ store }, { store: other }] = [new ScriptedStore(), new ScriptedStore()];
  const property = fc.asyncProperty(writes, async (sequence) => {
    const run = addRun(store);
    for (const { name, first, count, seed } of sequence) {
      const trials = Array.from({ length: count }, (_, index) => trialRow(store, trialId(run, first + index)) ?? []);
      await WRITES[name](store, run, trials.flat(), seed);
      expectKeptFigures(store, run);
    }
    other.uncheckedTransaction(() => {
      for (const _ of copyRun(store, other, run, {})) packChanges(other);
    });
    expectKeptFigures(other, run);
  });
  await fc.assert(property, { seed: 20, numRuns: 8, endOnFailure: true });
});

const rowCounts = (store) =>
  ['segments', 'segment_gradings', 'changed_trials'].map((table) =>
    store.sql(`SELECT count(*) FROM ${table}`).pluck().get(),
  );

test('a commit leaves few trials unpacked, and a removed run leaves nothing', () => {
  const { store } = new ScriptedStore();
  const run = addRun(store);
  expect(rowCounts(store)).toEqual([3, 3, 0]);
  const finish = (number) => WRITES.results(store, run, [trialRow(store, trialId(run, number))], 1);
  store.transaction(() => Array.from({ length: MAX_CHANGED_TRIALS - 1 }, (_, index) => finish(index + 1)));
  expect(rowCounts(store)).toEqual([3, 3, MAX_CHANGED_TRIALS - 1]);
  finish(TRIALS);
  expect(rowCounts(store)).toEqual([3, 3, 0]);
  finish(TRIALS - 1);
  store.transaction(() => removeAtOnce(store, run));
  expect(rowCounts(store)).toEqual([0, 0, 0]);
});

test('imported and regraded trials are kept too', async () => {
  const project = new ScriptedStore();
  const plan = await project.plan({ a: {}, b: {} }, [target('m'), target('n')], 150);
  const run = project.run(plan, ({ repeat }) => [1, 0, error('provider')][repeat % 3], 0.01);
  const regrade = project.regrade(run, plan, ({ repeat }) => repeat % 2);
  const receiver = new ScriptedStore();
  await api.exportRun({ cwd: project.dir, run: run.id, out: 'r.jsonl' });
  await api.importResults(join(project.dir, 'r.jsonl'), { cwd: receiver.dir });
  expect(rowCounts(receiver.store)).toEqual([3, 3, 0]);
  for (const id of [run.id, regrade.id]) expectKeptFigures(project.store, id);
  expectKeptFigures(receiver.store, run.id);
});

test('a store of an earlier format gets its segments when it is opened', () => {
  const { dir } = new Project();
  const db = new Sqlite(join(dir, STORE_FILE));
  migrate(db, MIGRATIONS.slice(0, 7));
  db.exec(`INSERT INTO runs (id, created_at, repeats) VALUES ('r', 1, ${TRIALS});
    INSERT INTO tests (run, position, suite, name, tags, spec, limits) VALUES ('r', 0, 's', 't', '[]', '', '{}');
    WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${TRIALS})
    INSERT INTO trials (id, run, number, test, target, repeat, status, attempt, score, passed)
      SELECT 'r.' || n, 'r', n, 0, 0, n, 'scored', 'r.' || n, 0, 0 FROM numbers;
    INSERT INTO attempts SELECT id, id, 'w', 1, '${JSON.stringify(resultOf(2))}', NULL FROM trials;`);
  db.close();
  using store = Store.open(dir);
  expect(rowCounts(store)).toEqual([3, 3, 0]);
  expect(totalsOf(store, 'r')).toMatchObject({ total: TRIALS, failed: TRIALS });
  expectKeptFigures(store, 'r');
});
