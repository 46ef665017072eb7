import { type BlobHash, START_BLOBS } from '@evalfarm/shared';
import type { Store } from './store.ts';

export interface PruneResult {
  runs: string[];
  artifacts: number;
  bytes: number;
}

const ATTEMPTS_OF_RUN = 'SELECT a.id FROM trials t JOIN attempts a ON a.trial = t.id WHERE t.run = @run';
const REMOVE_RUN = [
  `DELETE FROM calls WHERE attempt IN (${ATTEMPTS_OF_RUN})`,
  `DELETE FROM attempts WHERE id IN (${ATTEMPTS_OF_RUN})`,
  'DELETE FROM given WHERE trial IN (SELECT id FROM trials WHERE run = @run)',
  ...['trials', 'tests', 'targets', 'plan_blobs'].map((table) => `DELETE FROM ${table} WHERE run = @run`),
  'DELETE FROM runs WHERE id = @run',
];

const START_BLOB_FIELDS = START_BLOBS.map((field) => `'${field}'`).join();

/** The blobs that nothing refers to once the runs in the JSON array `@removed` are deleted. */
const UNUSED_BLOBS = `
  WITH removed AS (SELECT value FROM json_each(@removed)),
    kept AS (SELECT a.result FROM trials t JOIN attempts a ON a.trial = t.id WHERE t.run NOT IN removed)
  SELECT hash, length(bytes) AS bytes FROM blobs WHERE hash NOT IN (
    SELECT hash FROM plan_blobs WHERE run NOT IN removed
    UNION SELECT coalesce(result ->> 'trace', '') FROM kept
    UNION SELECT coalesce(result ->> 'patch', '') FROM kept
    UNION SELECT value FROM kept, json_each(kept.result, '$.snapshots')
    UNION SELECT value FROM kept, json_each(kept.result, '$.collected')
    UNION SELECT value FROM kept, json_each(kept.result, '$.start') WHERE key IN (${START_BLOB_FIELDS}))`;

/** Every run in `plan_blobs` that has no row in `runs`. It jumps from run to run, and so reads one row of each. */
const DRAFTS = `
  WITH RECURSIVE holders (id) AS (
    SELECT min(run) FROM plan_blobs
    UNION ALL SELECT (SELECT min(run) FROM plan_blobs WHERE run > id) FROM holders WHERE id IS NOT NULL)
  SELECT id FROM holders WHERE id IS NOT NULL AND id NOT IN (SELECT id FROM runs)`;

function drafts(store: Store): string[] {
  return store.sql<string>(DRAFTS).pluck().all();
}

/** The drafts that no process is writing. The caller provides the transaction, so that none is published meanwhile. */
export function abandonedDrafts(store: Store): string[] {
  return drafts(store).filter((id) => !store.locks.isRunLocked(id));
}

export function unusedBlobsAmong(store: Store, hashes: BlobHash[]): BlobHash[] {
  const unplanned = hashes.filter((hash) => !store.sql('SELECT 1 FROM plan_blobs WHERE hash = ?').get(hash));
  if (unplanned.length === 0) return [];
  return store
    .sql<BlobHash>(`${UNUSED_BLOBS} AND hash IN (SELECT value FROM json_each(@among))`)
    .pluck()
    .all({ removed: '[]', among: JSON.stringify(unplanned) });
}

/**
 * Removes the runs with no activity in the last `ageMs`, and the artifacts that no run uses. A run in progress is kept.
 */
export function pruneStore(store: Store, { ageMs, dryRun }: { ageMs?: number; dryRun?: boolean }): PruneResult {
  const all = store.sql<{ id: string }>('SELECT id FROM runs').all();
  const busy = new Set(all.map(({ id }) => id).filter((id) => store.locks.isRunLocked(id)));
  let abandoned: string[] = [];
  const pruned = store.transaction(() => {
    abandoned = abandonedDrafts(store);
    const runs = ageMs === undefined ? [] : runsIdleSince(store, Date.now() - ageMs).filter((id) => !busy.has(id));
    const removed = [...runs, ...abandoned];
    const unused = store.sql<{ hash: string; bytes: number }>(UNUSED_BLOBS).all({ removed: JSON.stringify(removed) });
    if (!dryRun) {
      for (const run of removed) removeRun(store, run);
      for (const { hash } of unused) store.sql('DELETE FROM blobs WHERE hash = ?').run(hash);
    }
    return { runs, artifacts: unused.length, bytes: unused.reduce((sum, { bytes }) => sum + bytes, 0) };
  });
  if (dryRun) return pruned;
  for (const run of [...pruned.runs, ...abandoned]) store.locks.remove(run);
  // Compacting blocks all writers, so it is skipped while a run is in progress. Later runs then reuse the freed pages.
  if (pruned.artifacts > 0 && busy.size === 0 && drafts(store).length === 0) store.compact();
  return pruned;
}

/** Returns the revision that the run had. The caller provides the transaction. */
export function removeRun(store: Store, run: string): number {
  const revision = store.sql<number>('SELECT revision FROM runs WHERE id = ?').pluck().get(run) as number;
  for (const source of REMOVE_RUN) store.sql(source).run({ run });
  return revision;
}

function runsIdleSince(store: Store, sinceMs: number): string[] {
  return store
    .sql<{ id: string }>(
      `SELECT id FROM runs WHERE created_at < @sinceMs AND id NOT IN (SELECT run FROM submissions) AND NOT EXISTS (
         SELECT 1 FROM trials t JOIN attempts a ON a.trial = t.id WHERE t.run = runs.id AND a.started_at >= @sinceMs)`,
    )
    .all({ sinceMs })
    .map(({ id }) => id);
}
