import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BlobSet, DEFAULT_LIMITS, emptyResult } from '@evalfarm/shared';
import Sqlite from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { summarize } from '../reports/summary.ts';
import { finishTrial, saveAttempt } from './attempts.ts';
import { MIGRATIONS, migrate } from './migrations.ts';
import { pruneStore } from './prune.ts';
import { createRun, findRun } from './runs.ts';
import { Store } from './store.ts';
import { findTrial } from './trials.ts';

/** Two tests, with two repeats each. Trials 1 and 3 are the first test's. */
function twoTestsTwoRepeats() {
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
  const finish = (trial, result) => {
    saveAttempt(store, trial, result);
    finishTrial(store, trial, result);
  };
  return { store, run, finish };
}

const scored = (score) => ({ status: 'scored', ended: 'end_turn', score, passed: score === 1, checks: [] });
const failure = (retryable) => ({ status: 'error', kind: 'sandbox', message: 'm', retryable });

test("the score is the mean of each test's mean, and leaves out errors", () => {
  const { store, run, finish } = twoTestsTwoRepeats();
  const end = (number, outcome) => finish(`${run.id}.${number}`, emptyResult('w', DEFAULT_LIMITS, outcome));
  end(1, scored(1));
  end(3, scored(0.5));
  end(2, scored(0.25));
  end(4, failure(false));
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

test('pruning keeps the artifacts that a kept run shares, and any run that is in progress', async () => {
  const { store, run, finish } = twoTestsTwoRepeats();
  const { tests, targets } = run;
  const plan = { tests, targets, cells: [{ test: 0, target: 0, repeats: 1 }], repeats: 1, blobs: new BlobSet() };
  const [old, locked] = [createRun(store, plan), createRun(store, plan)];
  for (const [{ id }, startedAt, trace] of [
    [run, Date.now(), 'new trace'],
    [old, 1, 'old trace'],
  ]) {
    const result = { ...emptyResult('w', DEFAULT_LIMITS, scored(1)), startedAt, trace, snapshots: ['shared'] };
    const artifacts = [trace, 'shared', 'unused'].map((hash) => [hash, Buffer.from(hash)]);
    store.putBlobs(artifacts);
    finish(`${id}.1`, result);
  }
  store.sql('UPDATE runs SET created_at = 1').run();
  const lock = store.locks.lockRun(locked.id);
  expect(await pruneStore(store, { ageMs: 3_600_000 })).toEqual({ runs: [old.id], artifacts: 2, bytes: 15 });
  expect(['new trace', 'shared', 'old trace', 'unused'].map((hash) => store.hasBlob(hash))).toEqual([
    true,
    true,
    false,
    false,
  ]);
  lock[Symbol.dispose]();
});

test.each([1, 2, 3, 4])('a store of format %i is migrated with all its data', (format) => {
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

describe('a store of format 4', () => {
  const fieldsByKind = { solution: { name: 'reference' }, command: { command: 'true' }, imported: { version: null } };

  /** Each run is `[id, origin, targets]`, and a target `[agent, kind, repeats, model]`. All have the one test "t". */
  function migrated(runs, moreSql = '') {
    const folder = mkdtempSync(join(tmpdir(), 'store-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const db = new Sqlite(join(folder, 'evalfarm.db'));
    migrate(db, MIGRATIONS.slice(0, 4));
    const insert = (table, ...values) =>
      db.prepare(`INSERT INTO ${table} VALUES (${values.map(() => '?')})`).run(values);
    for (const [id, origin, targets] of runs) {
      const repeats = Math.max(...targets.map((target) => target[2]));
      insert('runs (id, created_at, repeats, origin)', id, 1, repeats, JSON.stringify(origin));
      insert('tests', id, 0, 's', 't', '[]', '', JSON.stringify(DEFAULT_LIMITS), null);
      let number = 0;
      for (const [position, [agent, kind, count, model = null]] of targets.entries()) {
        insert('targets', id, position, agent, model, JSON.stringify({ kind, ...fieldsByKind[kind] }), null, 0);
        for (let repeat = 1; repeat <= count; repeat++)
          insert(
            'trials (id, run, number, test, target, repeat)',
            `${id}.${++number}`,
            id,
            number,
            0,
            position,
            repeat,
          );
      }
    }
    db.exec(moreSql);
    db.close();
    return Store.open(folder);
  }

  test('gets its validations marked, and no sweep', () => {
    const solutions = (repeats) => [
      ['reference', 'solution', repeats],
      ['nop', 'nop', 1],
    ];
    const runs = [
      [
        'same-agents',
        {},
        [
          ['reference', 'solution', 2],
          ['nop', 'nop', 2],
        ],
      ],
      ['regrade-of-a-part', { regradeOf: 'same-agents' }, solutions(2)],
      ['sweep', {}, solutions(1)],
      ['validation', {}, solutions(2)],
      ['with-history', {}, [...solutions(1), ['git-history', 'command', 1]]],
      ['its-regrade', { regradeOf: 'validation' }, solutions(2)],
    ];
    const store = migrated(runs);
    expect(runs.map(([id]) => findRun(store, id).origin.validation)).toEqual([
      undefined,
      undefined,
      undefined,
      true,
      true,
      true,
    ]);
    expect(findRun(store).id).toBe('sweep');
  });

  test("gets its regrades' costs and links, and its trials' endings and retries", () => {
    const targets = [['a', 'builtin', 2]];
    const result = JSON.stringify(emptyResult('w', DEFAULT_LIMITS, { ...scored(0), ended: 'timeout' }));
    const store = migrated(
      [
        ['old', {}, targets],
        ['once', { regradeOf: 'old' }, targets],
        ['twice', { regradeOf: 'once' }, targets],
        ['orphan', { regradeOf: 'pruned' }, targets],
      ],
      `UPDATE trials SET cost_usd = repeat WHERE run = 'old';
       UPDATE trials SET status = 'scored', score = 0, passed = 0, attempt = 'y' WHERE id = 'old.2';
       INSERT INTO attempts VALUES ('x', 'old.2', 'w', 1, NULL, 'lost'), ('y', 'old.2', 'w', 2, '${result}', NULL);`,
    );
    expect(['old', 'once', 'twice', 'orphan'].map((id) => summarize(store, findRun(store, id)))).toMatchObject([
      { costUsd: 3, workCostUsd: 3, trust: { retried: 1, limits: { timeout: 1 } } },
      { costUsd: 0, workCostUsd: 3, trust: { retried: 1 } },
      { costUsd: 0, workCostUsd: 3 },
      { costUsd: 0, workCostUsd: null, trust: { retried: 0 } },
    ]);
    expect(findTrial(store, 'twice.2')).toMatchObject({ regradeOf: 'once.2', workCostUsd: 2 });
  });

  test("gets gptme's tool formats moved from the model to the agent", () => {
    const store = migrated([
      [
        'r',
        {},
        [
          ['gptme', 'imported', 1, 'm@xml'],
          ['gptme', 'imported', 1, 'm@2026'],
          ['gptme', 'command', 1, 'm@tool'],
        ],
      ],
    ]);
    expect(findRun(store).targets.map(({ agent, model }) => `${agent} ${model}`)).toEqual([
      'gptme:xml m',
      'gptme m@2026',
      'gptme m@tool',
    ]);
  });
});
