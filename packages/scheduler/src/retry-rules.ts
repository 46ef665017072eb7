// When a trial is run again, and when it becomes an error. The gateway retries single model calls by itself.

import { type Outcome, timerMs } from '@evalfarm/shared';

/** The delay before a trial's first, second and third attempt. If the last one also fails, the trial is an error. */
export const RETRY_DELAYS_MS = [0, 1000, 5000].map((ms) => timerMs('trialRetry', ms));

/**
 * A trial that kills its worker also kills that worker's other trials, so after losing this many workers it runs alone.
 */
export const LOST_WORKERS_BEFORE_ALONE = 2;
/** After losing this many workers, the trial is an error. */
export const MAX_LOST_WORKERS = 4;

/** `failures` counts the trial's earlier errors. A score is never retried, however low it is. */
export function shouldRetry(outcome: Outcome, failures: number): boolean {
  return outcome.status === 'error' && outcome.retryable && failures + 1 < RETRY_DELAYS_MS.length;
}
