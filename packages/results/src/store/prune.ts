// What `gc` and `delete` remove. Both work in short transactions, so that the runs in progress go on meanwhile.
import { shortList, UserError } from '@evalfarm/shared';
import { runsThatNeed } from './lineage.ts';
import { resolveRunStrictly } from './run-names.ts';
import { abandonedDrafts, drafts, hideRun, removeAbandoned } from './run-removal.ts';
import { allRunIds } from './run-rows.ts';
import { removeIndex, removeOrphanedIndexes, runRevision } from './search-index/files.ts';
import { inBackground, type Steps } from './steps.ts';
import type { Store } from './store.ts';
import { isInProgress } from './submissions.ts';
import { type Freed, removeUnusedBlobs, suspectAllBlobs, suspectBlobs } from './unused-blobs.ts';

export interface PruneResult extends Freed {
  runs: string[];
}

export interface PruneRules {
  ageMs?: number;
  dryRun?: boolean;
}

/**
 * Removes the runs with no activity in the last `ageMs`, and the artifacts that no run uses. It keeps a run that is in
 * progress, or that a kept regrade needs.
 */
export async function pruneStore(store: Store, { ageMs, dryRun }: PruneRules): Promise<PruneResult> {
  using _lock = await store.locks.lockRemovals();
  function* steps(): Steps<PruneResult> {
    const runs = ageMs === undefined ? [] : yield* removableSince(store, Date.now() - ageMs);
    const removed = [...runs, ...abandonedDrafts(store)];
    if (!dryRun) {
      for (const run of runs) hideRun(store, run);
      for (const run of removed) yield* removeDraft(store, run);
      removeOrphanedIndexes(store);
    }
    yield* suspectAllBlobs(store);
    return { runs, ...(yield* removeUnusedBlobs(store, dryRun ? removed : undefined)) };
  }
  return await inBackground(store, steps());
}

/** Compacting blocks all writers, so it is skipped while a run is in progress. Later runs then reuse the freed pages. */
export function compactIfIdle(store: Store, { artifacts }: Freed): void {
  const isSparse = store.sql(
    'SELECT 1 FROM pragma_freelist_count, pragma_page_count WHERE freelist_count > page_count / 10',
  );
  if ((artifacts === 0 && !isSparse.get()) || drafts(store).length > 0) return;
  if (!allRunIds(store).some((id) => store.locks.isRunLocked(id))) store.compact();
}

/** Removes these runs, with the artifacts that only they use. If one of them must stay, it removes none. */
export async function deleteRuns(store: Store, given: string[]): Promise<PruneResult> {
  using _lock = await store.locks.lockRemovals();
  function* steps(): Steps<PruneResult> {
    const runs = [...new Set(given.map((one) => resolveRunStrictly(store, one)))];
    for (const run of runs) assertRemovable(store, run, new Set(runs));
    for (const run of runs) hideRun(store, run);
    for (const run of runs) yield* removeDraft(store, run);
    return { runs, ...(yield* removeUnusedBlobs(store)) };
  }
  return await inBackground(store, steps());
}

function assertRemovable(store: Store, run: string, removed: Set<string>): void {
  if (isInProgress(store, run))
    throw new UserError(`Run ${run} is going on, so nothing was deleted. Wait for it, or "cancel" it first.`);
  const needing = runsThatNeed(store, run).filter((other) => !removed.has(other));
  if (needing.length === 0) return;
  throw new UserError(
    `Nothing was deleted, since run ${run} has the scores of the tests that its regrade ${shortList(needing, 10)} left out. Delete them together.`,
  );
}

function* removeDraft(store: Store, run: string): Steps {
  const suspect = (hashes: string[]): void => suspectBlobs(store, hashes);
  removeIndex(store, run);
  yield* removeAbandoned(store, run, { ofAttempts: suspect, ofPlan: suspect });
}

/** Oldest first. What it returns holds until the caller's next `yield`. */
function* removableSince(store: Store, sinceMs: number): Steps<string[]> {
  const hasRecentAttempt = store.sql(
    'SELECT 1 FROM trials t JOIN attempts a ON a.trial = t.id WHERE t.run = ? AND a.started_at >= ?',
  );
  const old = store.sql<string>('SELECT id FROM runs WHERE created_at < ? ORDER BY created_at, rowid').pluck();
  const idle = new Map<string, number | undefined>();
  for (const run of old.all(sinceMs)) {
    if (!hasRecentAttempt.get(run, sinceMs)) idle.set(run, runRevision(store, run));
    yield;
  }
  const removable = new Set<string>();
  // Newest first, since a regrade that stays may need the runs before it.
  for (const [run, revision] of [...idle].reverse()) {
    if (revision === undefined || runRevision(store, run) !== revision || isInProgress(store, run)) continue;
    if (runsThatNeed(store, run).every((other) => removable.has(other))) removable.add(run);
  }
  return [...removable].reverse();
}
