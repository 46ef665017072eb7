import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BlobSet, DEFAULT_LIMITS, emptyResult, NO_USAGE } from '@evalfarm/shared';
import Sqlite from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { summarize } from '../results/summary.ts';
import { MIGRATIONS, migrate } from './migrations.ts';
import { pruneStore } from './prune.ts';
import { record } from './record.ts';
import { createRun, findRun } from './runs.ts';
import { Store } from './store.ts';
import { findTrial } from './trials.ts';

/** Two tests, with two repeats each. Trials 1 and 3 are the first test's. */
function twoByTwo() {
  const folder = mkdtempSync(join(tmpdir(), 'store-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const store = Store.create(folder);
  const run = createRun(store, {
    tests: ['a', 'b'].map((name) => ({ suite: 's', name, tags: [name], spec: '', limits: DEFAULT_LIMITS })),
    targets: [{ agent: 'nop', model: null, modelSpec: null, spec: { kind: 'nop' } }],
    cells: [0, 1].map((test) => ({ test, target: 0, repeats: 2 })),
    repeats: 2,
    blobs: new BlobSet(),
  });
  const deliver = (number, attempt, outcome, round = 0) => {
    const facts = {
      worker: 'w',
      startedAt: 1,
      durationMs: 1,
      waitedMs: 0,
      notes: [],
      turns: 0,
      usage: NO_USAGE,
      scripted: false,
    };
    const result = { ...facts, attempt, outcome, limits: DEFAULT_LIMITS, snapshots: [], artifactBytes: 0 };
    return record(store, [], [{ trial: `${run.id}.${number}`, round, result, artifacts: [] }]).map(
      ({ effect }) => effect,
    );
  };
  return { store, run, deliver, first: () => findTrial(store, `${run.id}.1`) };
}

const scored = (score) => ({ status: 'scored', ended: 'end_turn', score, passed: score === 1, checks: [] });
const failure = (retryable) => ({ status: 'error', kind: 'sandbox', message: 'm', retryable });

describe('a job that runs twice', () => {
  test('counts once, and both attempts are kept', () => {
    const { deliver, first } = twoByTwo();
    expect([deliver(1, 'x', scored(0.5)), deliver(1, 'x', scored(0.5)), deliver(1, 'y', scored(1))]).toEqual([
      ['settled'],
      [],
      [],
    ]);
    expect(first()).toMatchObject({ attempts: 2, result: { attempt: 'x' } });
  });

  test('uses up one retry, not two', () => {
    const { deliver } = twoByTwo();
    const effects = [0, 0, 1, 2].map((round, index) => deliver(1, `a${index}`, failure(true), round));
    expect(effects).toEqual([['retry'], [], ['retry'], ['settled']]);
  });

  test('is charged once for a call that is delivered twice', () => {
    const { store, run, first } = twoByTwo();
    const call = {
      type: 'call',
      trial: `${run.id}.1`,
      attempt: 'x',
      worker: 'w',
      at: 1,
      seq: 0,
      usage: NO_USAGE,
      costUsd: 2,
    };
    record(store, [call, call, { ...call, seq: 1 }], []);
    expect(first().costUsd).toBe(4);
  });
});

test("the score is the mean of each test's mean, with errors outside it", () => {
  const { store, run, deliver } = twoByTwo();
  deliver(1, 'a', scored(1));
  deliver(3, 'b', scored(0.5));
  deliver(2, 'c', scored(0.25));
  deliver(4, 'd', failure(false));
  expect(summarize(store, run).targets[0]).toMatchObject({
    total: 4,
    passed: 1,
    failed: 2,
    errors: 1,
    passRate: 1 / 3,
    score: (0.75 + 0.25) / 2,
    scoreWithErrorsAsZero: (0.75 + 0.125) / 2,
    passAtK: { 1: 0.25, 2: 1 },
    tags: { a: { score: 0.75 }, b: { score: 0.25 } },
  });
});

describe('migrations', () => {
  const FIRST = "CREATE TABLE t (a); INSERT INTO t VALUES ('kept')";

  test('run once each, and keep the data', () => {
    const db = new Sqlite(':memory:');
    migrate(db, [FIRST]);
    migrate(db, [FIRST, 'ALTER TABLE t ADD b DEFAULT 1']);
    expect(db.prepare('SELECT * FROM t').all()).toEqual([{ a: 'kept', b: 1 }]);
  });

  test('change nothing when one fails, and refuse a newer store', () => {
    const db = new Sqlite(':memory:');
    migrate(db, [FIRST]);
    expect(() => migrate(db, [FIRST, 'DELETE FROM t', 'nonsense'])).toThrow('syntax error');
    expect(db.prepare('SELECT a FROM t').pluck().all()).toEqual(['kept']);
    expect(() => migrate(db, [])).toThrow('Upgrade evalfarm');
  });
});

describe('a trial whose workers fall silent', () => {
  function losing() {
    const { store, run, first } = twoByTwo();
    const trial = `${run.id}.1`;
    const event = (type, attempt) => record(store, [{ type, trial, attempt, worker: 'w', at: 1 }], []);
    const lose = () => record(store, [], [{ trial, round: first().round, result: null, artifacts: [] }])[0].effect;
    return { event, lose, first };
  }

  test('is blamed only for those that had begun it', () => {
    const { event, lose, first } = losing();
    const effects = ['a', undefined, 'b', undefined, 'c', 'd'].map((attempt) => {
      if (attempt) event('started', attempt);
      return lose();
    });
    expect(effects).toEqual([...Array(5).fill('retry'), 'settled']);
    expect(first()).toMatchObject({ status: 'error', attempts: 4 });
  });

  test('is not blamed for those that come back, before or after the loss is seen', () => {
    const { event, lose, first } = losing();
    for (const attempt of ['a', 'b', 'c', 'd', 'e']) {
      event('started', attempt);
      if (attempt === 'a') event('abandoned', attempt);
      lose();
      event('abandoned', attempt);
    }
    expect(first()).toMatchObject({ status: 'pending', losses: 0 });
  });
});

test('pruning keeps the artifacts that a kept run shares, and any run that is under way', () => {
  const { store, run } = twoByTwo();
  const { tests, targets } = run;
  const plan = { tests, targets, cells: [{ test: 0, target: 0, repeats: 1 }], repeats: 1, blobs: new BlobSet() };
  const [old, locked] = [createRun(store, plan), createRun(store, plan)];
  for (const [{ id }, startedAt, trace] of [
    [run, Date.now(), 'new trace'],
    [old, 1, 'old trace'],
  ]) {
    const result = { ...emptyResult('w', DEFAULT_LIMITS, scored(1)), startedAt, trace, snapshots: ['shared'] };
    const artifacts = [trace, 'shared', 'unused'].map((hash) => [hash, Buffer.from(hash)]);
    record(store, [], [{ trial: `${id}.1`, round: 0, result, artifacts }]);
  }
  store.sql('UPDATE runs SET created_at = 1').run();
  const lock = store.locks.holdRun(locked.id);
  expect(pruneStore(store, { ageMs: 3_600_000 })).toEqual({ runs: [old.id], artifacts: 2, bytes: 15 });
  expect(['new trace', 'shared', 'old trace', 'unused'].map((hash) => store.hasBlob(hash))).toEqual([
    true,
    true,
    false,
    false,
  ]);
  lock[Symbol.dispose]();
});

test.each([1, 2, 3])('a store of format %i opens whole', (format) => {
  const folder = mkdtempSync(join(tmpdir(), 'store-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const db = new Sqlite(join(folder, 'evalfarm.db'));
  migrate(db, MIGRATIONS.slice(0, 1));
  const result = { ...emptyResult('w', DEFAULT_LIMITS, scored(0.5)), attempt: 'x', durationMs: 7000, turns: 3 };
  db.exec(`
    INSERT INTO runs VALUES ('r', 1, 2, NULL, NULL);
    INSERT INTO tests VALUES ('r', 0, 's', 't', '[]', '', '${JSON.stringify(DEFAULT_LIMITS)}');
    INSERT INTO targets VALUES ('r', 0, 'nop', NULL, '{"kind":"nop"}', NULL, 0);
    INSERT INTO trials (id, run, number, test, target, repeat, status, attempt, score, passed)
      VALUES ('r.1', 'r', 1, 0, 0, 1, 'scored', 'x', 0.5, 0), ('r.2', 'r', 2, 0, 0, 2, 'pending', NULL, NULL, NULL);
    INSERT INTO attempts VALUES ('x', 'r.1', 'w', 1, '${JSON.stringify(result)}');`);
  migrate(db, MIGRATIONS.slice(0, format));
  db.close();

  const store = Store.open(folder);
  expect(summarize(store, findRun(store))).toMatchObject({
    failed: 1,
    pending: 1,
    score: 0.5,
    meanDurationMs: 7000,
    meanTurns: 3,
  });
  expect(findTrial(store, 'r.1').result).toEqual(result);
});
