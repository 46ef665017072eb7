// The runs that were submitted to the scheduler service and that it has yet to finish.
import type { Store } from './store.ts';

export function addSubmission(store: Store, run: string, patienceMs: number): void {
  store.sql('INSERT OR REPLACE INTO submissions VALUES (?, ?)').run(run, patienceMs);
}

export function endSubmission(store: Store, run: string): void {
  store.sql('DELETE FROM submissions WHERE run = ?').run(run);
}

/** Maps each submitted run to its `--patience` in milliseconds, oldest run first. */
export function listSubmissions(store: Store): Map<string, number> {
  const rows = store.sql<{ run: string; ms: number }>('SELECT run, patience_ms AS ms FROM submissions ORDER BY rowid');
  return new Map(rows.all().map(({ run, ms }) => [run, ms]));
}

/** A submitted run is in progress even while its scheduler is down, since the next one carries on with it. */
export function isInProgress(store: Store, run: string): boolean {
  const isSubmitted = store.sql(
    `SELECT 1 FROM submissions s WHERE run = ?
     AND EXISTS (SELECT 1 FROM trials INDEXED BY pending_trials WHERE run = s.run AND status = 'pending')`,
  );
  return isSubmitted.get(run) !== undefined || store.locks.isRunLocked(run);
}
