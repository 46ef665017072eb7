// Removing a run's rows. Its row in `runs` goes first, which hides it. The rest is then a draft (see `RunDraft`), and can
// go in many transactions: if the process dies, the next run or `gc` finishes the job.
import type { BlobHash } from '@evalfarm/shared';
import { regradesOf } from './lineage.ts';
import { patchOrigin } from './run-names.ts';
import { hasRun } from './runs.ts';
import { removeSegments } from './segments/pack.ts';
import { allAtOnce, type Steps } from './steps.ts';
import type { Store } from './store.ts';
import { endSubmission } from './submissions.ts';
import { blobsOfResults } from './unused-blobs.ts';

const ROWS_PER_STEP = 1000;

const SOME_TRIALS = `SELECT id FROM trials WHERE run = @run ORDER BY number LIMIT ${ROWS_PER_STEP}`;
const THEIR_ATTEMPTS = `FROM attempts WHERE trial IN (${SOME_TRIALS})`;
const REMOVE_SOME_TRIALS = [
  `DELETE FROM calls WHERE attempt IN (SELECT id ${THEIR_ATTEMPTS})`,
  `DELETE FROM trace_pieces WHERE attempt IN (SELECT id ${THEIR_ATTEMPTS})`,
  `DELETE ${THEIR_ATTEMPTS}`,
  `DELETE FROM given WHERE trial IN (${SOME_TRIALS})`,
  `DELETE FROM trials WHERE id IN (${SOME_TRIALS})`,
];

/** Every run in `plan_blobs` or `targets` that has no row in `runs`. It jumps from run to run in the former. */
const DRAFTS = `
  WITH RECURSIVE holders (id) AS (
    SELECT min(run) FROM plan_blobs
    UNION ALL SELECT (SELECT min(run) FROM plan_blobs WHERE run > id) FROM holders WHERE id IS NOT NULL)
  SELECT id FROM holders WHERE id IS NOT NULL UNION SELECT run FROM targets EXCEPT SELECT id FROM runs`;

export function drafts(store: Store): string[] {
  return store.sql<string>(DRAFTS).pluck().all();
}

/** The drafts that no process is writing. The caller provides the transaction, so that none is published meanwhile. */
export function abandonedDrafts(store: Store): string[] {
  return drafts(store).filter((id) => !store.locks.isRunLocked(id));
}

/** Makes the run a draft. Its regrades stay in its sweep, and keep its date. Foreign keys must be off. */
export function hideRun(store: Store, run: string): void {
  const { parent, startedAt } = store
    .sql<{ parent: string | null; startedAt: number }>(
      `SELECT origin ->> 'regradeOf' AS parent, coalesce(origin ->> 'workStartedAt', created_at) AS startedAt
       FROM runs WHERE id = ?`,
    )
    .get(run) as { parent: string | null; startedAt: number };
  for (const regrade of regradesOf(store, run))
    patchOrigin(store, regrade, { regradeOf: parent ?? run, workStartedAt: startedAt });
  endSubmission(store, run);
  store.sql('DELETE FROM runs WHERE id = ?').run(run);
}

type BlobListeners = Partial<Record<'ofAttempts' | 'ofPlan', (hashes: BlobHash[]) => void>>;

/** Removes a draft and its lock, unless an import has begun to write a run with its id. */
export function* removeAbandoned(store: Store, run: string, onBlobs: BlobListeners, blobsPerStep?: number): Steps {
  using lock = store.locks.tryLockRun(run);
  if (!lock || hasRun(store, run)) return;
  yield* removeRows(store, run, onBlobs, blobsPerStep);
  store.locks.remove(run);
}

/**
 * Removes the rows of a draft. `onBlobs` gets the blobs that they referred to, at most `blobsPerStep` of the plan's at
 * once. The plan's blobs and the targets go last, since a draft is found by them.
 */
export function* removeRows(
  store: Store,
  run: string,
  onBlobs: BlobListeners = {},
  blobsPerStep = ROWS_PER_STEP,
): Steps {
  yield* removeSegments(store, run);
  const blobsOfSome = store.sql<BlobHash>(blobsOfResults(`SELECT result ${THEIR_ATTEMPTS}`)).pluck();
  for (; store.sql('SELECT 1 FROM trials WHERE run = ?').get(run); yield) {
    onBlobs.ofAttempts?.(blobsOfSome.all({ run }));
    for (const source of REMOVE_SOME_TRIALS) store.sql(source).run({ run });
  }
  const removeTests = store.sql(
    `DELETE FROM tests WHERE rowid IN (SELECT rowid FROM tests WHERE run = ? LIMIT ${ROWS_PER_STEP})`,
  );
  while (removeTests.run(run).changes > 0) yield;
  const unpin = store
    .sql<BlobHash>(
      `DELETE FROM plan_blobs WHERE run = @run
       AND hash IN (SELECT hash FROM plan_blobs WHERE run = @run LIMIT @blobsPerStep) RETURNING hash`,
    )
    .pluck();
  for (let hashes = unpin.all({ run, blobsPerStep }); hashes.length > 0; hashes = unpin.all({ run, blobsPerStep })) {
    onBlobs.ofPlan?.(hashes);
    yield;
  }
  store.sql('DELETE FROM targets WHERE run = ?').run(run);
}

/** Makes way for a run with this id, in the caller's transaction. Returns the revision of the run that had it, if any. */
export function removeAtOnce(store: Store, run: string): number | undefined {
  // The rows may be those of a deletion or an import that is still going on.
  using _lock = drafts(store).includes(run) ? store.locks.lockRun(run) : undefined;
  allAtOnce(removeRows(store, run));
  return store.sql<number>('DELETE FROM runs WHERE id = ? RETURNING revision').pluck().get(run);
}
