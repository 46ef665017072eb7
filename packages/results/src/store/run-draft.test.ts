import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BlobSet, DEFAULT_LIMITS, emptyResult, NOP } from '@evalfarm/shared';
import { expect, onTestFinished, test, vi } from 'vitest';
import { saveAttempt } from './attempts.ts';
import { BlobSpool } from './blob-spool.ts';
import { pruneStore } from './prune.ts';
import { RunDraft, storeRun } from './run-draft.ts';
import { findRun, hasRun } from './runs.ts';
import { inShortTransactions } from './steps.ts';
import { Store } from './store.ts';

const TABLES = ['runs', 'tests', 'targets', 'trials', 'plan_blobs', 'blobs'];

/** Two connections to one store. A second passes between any two steps, so each is committed by itself. */
function openTwice() {
  const folder = mkdtempSync(join(tmpdir(), 'store-'));
  const stores = [Store.create(folder), Store.create(folder)];
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 1000));
  onTestFinished(() => {
    clock.mockRestore();
    for (const store of stores) store[Symbol.dispose]();
    rmSync(folder, { recursive: true });
  });
  return stores;
}

function rowCounts(store) {
  return TABLES.map((table) => store.sql(`SELECT count(*) FROM ${table}`).pluck().get());
}

function blobsOf(...texts) {
  const blobs = new BlobSet();
  for (const text of texts) blobs.addText(text);
  return blobs;
}

function runOf(blobs, onPublish = () => {}) {
  return {
    blobs,
    onPublish,
    *write(writer) {
      writer.addTarget(NOP);
      for (const spec of blobs.keys()) {
        const position = writer.addTest({ suite: 's', name: spec, tags: [], spec, limits: DEFAULT_LIMITS });
        for (const repeat of [1, 2]) writer.addTrial(position, 0, repeat);
        yield;
      }
      return writer.id;
    },
  };
}

test('while a run is written, others can write, do not see it, and gc takes nothing of it', async () => {
  const [store, other] = openTwice();
  const [seen, gcs] = [[], new Map()];
  const timer = setInterval(() => {
    const trials = rowCounts(other)[3];
    seen.push({ hasRun: hasRun(other), trials });
    if (!gcs.has(trials)) gcs.set(trials, pruneStore(other, {}));
  }, 40);
  const id = await storeRun(store, runOf(blobsOf('a', 'b', 'c'))).finally(() => clearInterval(timer));

  expect([...gcs.keys()]).toEqual([0, 2, 4, 6]);
  expect(seen.filter(({ hasRun }) => hasRun)).toEqual([]);
  expect((await Promise.all(gcs.values())).map(({ artifacts }) => artifacts)).toEqual([0, 0, 0, 0]);
  expect(findRun(other)).toMatchObject({ id, trials: 6, repeats: 2 });
  expect(rowCounts(other)).toEqual([1, 3, 1, 6, 3, 3]);
  expect(store.sql('PRAGMA foreign_key_check').all()).toEqual([]);
  expect(() => store.sql("INSERT INTO plan_blobs VALUES ('no', 'no')").run()).toThrow('FOREIGN KEY');
});

test('a run that is refused at the last moment leaves nothing, and takes no blob of another', async () => {
  const [store] = openTwice();
  const first = await storeRun(store, runOf(blobsOf('planned')));
  const [snapshot] = blobsOf('snapshot');
  store.putBlobs([snapshot]);
  const outcome = { status: 'error', kind: 'worker', message: '', retryable: true };
  saveAttempt(store, `${first}.1`, { ...emptyResult('w', DEFAULT_LIMITS, outcome), snapshots: [snapshot[0]] });
  const before = rowCounts(store);

  const refuse = () => {
    throw new Error('refused');
  };
  await expect(storeRun(store, runOf(blobsOf('planned', 'snapshot', 'new'), refuse))).rejects.toThrow('refused');
  expect(rowCounts(store)).toEqual(before);
  expect(readdirSync(join(store.folder, 'locks'))).toEqual([first]);
});

test.each([
  ['gc', (store) => pruneStore(store, {}), [0, 0, 0, 0, 0, 0]],
  ['the next run', (store) => storeRun(store, runOf(blobsOf('a'))), [1, 1, 1, 2, 1, 1]],
])('what a process left when it died is removed by %s', async (_by, clean, counts) => {
  const [store, other] = openTwice();
  {
    using draft = new RunDraft(store);
    await inShortTransactions(store, draft.addBlobs(blobsOf('a', 'b')));
    const insert = store.sql("INSERT INTO trials (id, run, number, test, target, repeat) VALUES ('t', ?, 1, 0, 0, 1)");
    store.uncheckedTransaction(() => insert.run(draft.id));
  }
  await clean(other);
  expect(rowCounts(store)).toEqual(counts);
  expect(readdirSync(join(store.folder, 'locks'))).toHaveLength(counts[0]);
});

test('a spool gives back each blob once, over several pages', () => {
  using spool = new BlobSpool();
  const blobs = blobsOf(...Array.from({ length: 2500 }, (_, index) => String(index)));
  for (const [hash, bytes] of [...blobs, ...blobs]) spool.set(hash, bytes);
  expect([...spool.keys()].map((hash) => [hash, spool.get(hash)])).toEqual([...blobs].sort());
});
