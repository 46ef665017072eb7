// Cancelling and reopening a run. Both only write to the store; the process that schedules the run sees the change
// there.
import { UserError } from '@evalfarm/shared';
import { TESTS_SET_ASIDE } from './overrides.ts';
import type { Run } from './runs.ts';
import { restartStoppingRule } from './stopping.ts';
import type { Store } from './store.ts';

const IS_ERROR_TO_RETRY = `@retryErrors AND status = 'error' AND test NOT IN (${TESTS_SET_ASIDE})`;

export interface ReopenOptions {
  retryErrors?: boolean;
  /** The run's new total budget, in USD. */
  budget?: number;
}

/**
 * Cancels the run's pending trials and returns how many there were. Jobs that are already running may still report.
 * Their scores are kept; anything else is ignored, because the trial's round has moved on.
 */
export function cancelRun(store: Store, run: string): number {
  return store.transaction(() => {
    const { changes } = store
      .sql("UPDATE trials SET status = 'cancelled', round = round + 1 WHERE run = ? AND status = 'pending'")
      .run(run);
    if (changes > 0) store.sql('UPDATE runs SET cancelled = 1 WHERE id = ?').run(run);
    return changes;
  });
}

export function isCancelled(store: Store, run: string): boolean {
  return store.sql('SELECT 1 FROM runs WHERE id = ? AND cancelled').get(run) !== undefined;
}

/**
 * Makes the cancelled trials pending again, and the errors too if asked. A stopping rule's cancellations stand, unless errors
 * are retried or a trial was cancelled alone: the rule went on without their scores, so it starts again.
 */
export function reopenRun(
  store: Store,
  { id: run, origin }: Run,
  { retryErrors = false, budget }: ReopenOptions,
): void {
  if (origin.importedFrom) throw new UserError(`Run ${run} was imported, without its tests, so it cannot be resumed.`);
  store.transaction(() => {
    store
      .sql('UPDATE runs SET cancelled = 0, budget_usd = coalesce(?, budget_usd) WHERE id = ?')
      .run(budget ?? null, run);
    const given = { run, retryErrors: Number(retryErrors) };
    const skipped = store.sql(`SELECT 1 FROM trials WHERE run = @run AND (cancelled_alone OR ${IS_ERROR_TO_RETRY})`);
    if (skipped.get(given)) restartStoppingRule(store, run);
    store
      .sql(
        `UPDATE trials SET status = 'pending', attempt = NULL, round = round + 1, failures = 0, losses = 0, cancelled_alone = 0
         WHERE run = @run AND (status = 'cancelled' AND NOT unneeded OR ${IS_ERROR_TO_RETRY})`,
      )
      .run(given);
  });
}
