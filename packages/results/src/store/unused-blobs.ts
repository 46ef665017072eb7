// Finds and removes the blobs that nothing uses, in steps, while results keep arriving.
//
// Blobs that may be unused are put into `unused_blobs`. Then every attempt is read, and takes its own off that list. A
// result that is written meanwhile takes its own off too, by a trigger. Whatever is left, and is in no plan, is unused.
// The caller holds `Locks.lockRemovals`, since there is one list.
import { type BlobHash, START_BLOBS } from '@evalfarm/shared';
import type { Steps } from './steps.ts';
import type { Store } from './store.ts';

const ROWS_PER_STEP = 1000;
/** Fewer, since a blob may be large. */
const BLOBS_PER_STEP = 20;

const START_BLOB_FIELDS = START_BLOBS.map((field) => `'${field}'`).join();

/** The query for the blobs that attempts refer to. `results` is a query for their column `result`. */
export function blobsOfResults(results: string): string {
  return `WITH results AS MATERIALIZED (${results})
    SELECT coalesce(result ->> 'trace', '') AS hash FROM results
    UNION SELECT coalesce(result ->> 'patch', '') FROM results
    UNION SELECT coalesce(result ->> 'checkLogs', '') FROM results
    UNION SELECT value FROM results, json_each(results.result, '$.snapshots')
    UNION SELECT value FROM results, json_each(results.result, '$.collected')
    UNION SELECT value FROM results, json_each(results.result, '$.start') WHERE key IN (${START_BLOB_FIELDS})`;
}

/** Reads every attempt in one step, so it is for the few blobs of a draft. */
export function unusedBlobsAmong(store: Store, hashes: BlobHash[]): BlobHash[] {
  const unplanned = hashes.filter((hash) => !store.sql('SELECT 1 FROM plan_blobs WHERE hash = ?').get(hash));
  if (unplanned.length === 0) return [];
  return store
    .sql<BlobHash>(
      `SELECT value FROM json_each(?) WHERE value NOT IN (${blobsOfResults('SELECT result FROM attempts')})`,
    )
    .pluck()
    .all(JSON.stringify(unplanned));
}

export function* suspectAllBlobs(store: Store): Steps {
  const page = store
    .sql<BlobHash>(`SELECT hash FROM blobs WHERE hash > ? ORDER BY hash LIMIT ${ROWS_PER_STEP}`)
    .pluck();
  for (let hashes = page.all(''); hashes.length > 0; hashes = page.all(hashes.at(-1))) {
    suspectBlobs(store, hashes);
    yield;
  }
}

export function suspectBlobs(store: Store, hashes: BlobHash[]): void {
  store.sql('INSERT OR IGNORE INTO unused_blobs SELECT value FROM json_each(?)').run(JSON.stringify(hashes));
}

export interface Freed {
  artifacts: number;
  bytes: number;
}

/** Removes the suspects that nothing uses. With `ifRemoved`, it only counts those that would go with these runs. */
export function* removeUnusedBlobs(store: Store, ifRemoved?: string[]): Steps<Freed> {
  const removed = JSON.stringify(ifRemoved ?? []);
  const isKept = 'run NOT IN (SELECT value FROM json_each(@removed))';
  const clearUsed = store.sql(
    `DELETE FROM unused_blobs WHERE hash IN (${blobsOfResults(
      `SELECT result FROM attempts a CROSS JOIN trials t ON t.id = a.trial
       WHERE a.rowid >= @first AND a.rowid < @first + ${ROWS_PER_STEP} AND ${isKept}`,
    )})`,
  );
  const firstFrom = store.sql<number | null>('SELECT min(rowid) FROM attempts WHERE rowid >= ?').pluck();
  for (let first = firstFrom.get(0); first; first = firstFrom.get(first + ROWS_PER_STEP)) {
    clearUsed.run({ first, removed });
    yield;
  }

  const freed = { artifacts: 0, bytes: 0 };
  const take = store
    .sql<BlobHash>(
      `DELETE FROM unused_blobs WHERE hash IN (SELECT hash FROM unused_blobs LIMIT ${BLOBS_PER_STEP}) RETURNING hash`,
    )
    .pluck();
  const inPlan = store.sql(`SELECT 1 FROM plan_blobs WHERE hash = @hash AND ${isKept}`);
  for (let hashes = take.all(); hashes.length > 0; hashes = take.all()) {
    for (const hash of hashes.filter((one) => store.hasBlob(one) && !inPlan.get({ hash: one, removed }))) {
      freed.artifacts++;
      freed.bytes += store.blobSize(hash);
      if (!ifRemoved) store.sql('DELETE FROM blobs WHERE hash = ?').run(hash);
    }
    yield;
  }
  return freed;
}
