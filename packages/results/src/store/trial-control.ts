// Cancelling and reopening one trial. Like the same for a run, both only write to the store. They also count an edit on the
// run, which makes the process that schedules it look at its trials again.
import { dropReusedWork } from './reuse.ts';
import type { Store } from './store.ts';
import type { TrialRow } from './trials.ts';

/** The trial's jobs so far are stopped, and their results do not count. */
const DISOWN_JOBS = 'round = round + 1, first_round = round + 1';

/** Returns false if the trial is not pending. */
export function cancelTrial(store: Store, { id, run }: Pick<TrialRow, 'id' | 'run'>): boolean {
  return store.transaction(() => {
    const { changes } = store
      .sql(
        `UPDATE trials SET status = 'cancelled', cancelled_alone = 1, ${DISOWN_JOBS} WHERE id = ? AND status = 'pending'`,
      )
      .run(id);
    if (changes > 0) store.sql('UPDATE runs SET trial_edits = trial_edits + 1 WHERE id = ?').run(run);
    return changes > 0;
  });
}

/** Makes the trial pending, whatever it was. It keeps its attempts and their cost. The caller provides the transaction. */
export function reopenTrial(store: Store, { id, run }: Pick<TrialRow, 'id' | 'run'>, budget?: number): void {
  dropReusedWork(store, id);
  store
    .sql(
      `UPDATE trials SET status = 'pending', cancelled_alone = 0, failures = 0, losses = 0, ${DISOWN_JOBS},
         (attempt, score, passed, duration_ms, turns, ended, called_tool) = (NULL, NULL, NULL, NULL, NULL, NULL, NULL)
       WHERE id = ?`,
    )
    .run(id);
  store
    .sql(
      'UPDATE runs SET cancelled = 0, trial_edits = trial_edits + 1, budget_usd = coalesce(?, budget_usd) WHERE id = ?',
    )
    .run(budget ?? null, run);
}

export function trialEditsOf(store: Store, run: string): number {
  return store.sql<number>('SELECT trial_edits FROM runs WHERE id = ?').pluck().get(run) ?? 0;
}

/** The run's other trials that are pending, and those that were cancelled with the whole run. */
export function countOtherUnfinished(
  store: Store,
  { id, run }: Pick<TrialRow, 'id' | 'run'>,
): Record<'pending' | 'cancelled', number> {
  const query = store.sql<Record<'pending' | 'cancelled', number>>(
    `SELECT total(status = 'pending') AS pending, total(status = 'cancelled' AND NOT unneeded AND NOT cancelled_alone) AS cancelled
     FROM trials WHERE run = ? AND id != ?`,
  );
  return query.get(run, id) ?? { pending: 0, cancelled: 0 };
}
