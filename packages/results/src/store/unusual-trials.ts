// The few trials that a summary must look at one by one. Each query has a partial index.
import type { Ended } from '@evalfarm/shared';
import { TESTS_SET_ASIDE } from './overrides.ts';
import type { Store } from './store.ts';

/** The trials of one target that ended in the same way. */
export interface EndingCount {
  target: number;
  /** Null for trials with no score, and for imported ones whose file did not say. */
  ended: Ended | null;
  scored: number;
  retried: number;
}

/** Leaves out the usual trial, whose agent ended its turn on the first attempt. */
export function unusualEndings(store: Store, run: string): EndingCount[] {
  return store
    .sql<EndingCount>(
      `SELECT target, ended, count(score) AS scored, sum(retried) AS retried FROM trials INDEXED BY unusual_trials
       WHERE run = @run AND (retried OR (status = 'scored' AND ended IS NOT 'end_turn')) AND test NOT IN (${TESTS_SET_ASIDE})
       GROUP BY target, ended`,
    )
    .all({ run });
}

/** The ids of the run's first trials with an integrity flag. */
export function firstFlagged(store: Store, run: string, count: number): string[] {
  return store
    .sql<string>(`SELECT id FROM trials INDEXED BY flagged_trials
       WHERE run = @run AND flagged AND status = 'scored' AND test NOT IN (${TESTS_SET_ASIDE})
       ORDER BY number LIMIT @count`)
    .pluck()
    .all({ run, count });
}
