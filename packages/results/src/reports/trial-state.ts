// The store calls every trial without a result "pending". This tells those that are running, or were cut off.
import type { AttemptState } from '@evalfarm/shared';
import type { Store } from '../store/store.ts';
import { isInProgress } from '../store/submissions.ts';
import type { StoredAttempt, TrialRow, TrialStatus } from '../store/trials.ts';
import { activityOf } from './status.ts';

export type TrialState = TrialStatus | 'running' | 'cut-off';

export interface TrialProgress {
  state: TrialState;
  /** Its run is going on, and has more to do for it. */
  inProgress: boolean;
  /** Every attempt, oldest first. */
  history: (Omit<StoredAttempt, 'fate'> & { state: AttemptState })[];
}

/** The saved list of a run's workers may lack one that has only just joined. */
const NEW_WORKER_MS = 5000;

export function trialProgress(store: Store, { run, status }: TrialRow, attempts: StoredAttempt[]): TrialProgress {
  const last = attempts.at(-1);
  // A cancelled trial's attempt goes on until its worker notices.
  const isOpen = status === 'pending' || (status === 'cancelled' && last !== undefined && !last.result);
  const isScheduled = isOpen && isInProgress(store, run);
  const isRunning = isScheduled && last !== undefined && !last.result && !last.fate && hasLiveWorker(store, run, last);
  const history = attempts.map(({ fate, ...attempt }): TrialProgress['history'][number] => ({
    ...attempt,
    state: attempt.result ? 'ended' : (fate ?? (isRunning && attempt.id === last.id ? 'running' : 'interrupted')),
  }));
  if (status !== 'pending') return { state: status, inProgress: isRunning, history };
  const wasCutOff = last !== undefined && (last.result?.outcome.status ?? 'cut-off') === 'cut-off';
  return { state: isRunning ? 'running' : wasCutOff ? 'cut-off' : status, inProgress: isScheduled, history };
}

/** Nothing marks an attempt as lost if its worker dies together with Redis and the scheduler. */
function hasLiveWorker(store: Store, run: string, { worker, startedAt }: StoredAttempt): boolean {
  return Date.now() - startedAt < NEW_WORKER_MS || activityOf(store, run).workers.some(({ id }) => id === worker);
}
