import { type Activity, NO_ACTIVITY } from '@evalfarm/shared';
import { type Run, savedActivity } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { type RunSummary, summarize } from './summary.ts';
import { type Tally, unfinished } from './tally.ts';

export interface RunStatus extends RunSummary, Activity {
  state: 'running' | 'stopped' | 'cancelled' | 'finished';
}

export function stateOf(
  isRunning: boolean,
  counts: Pick<Tally, 'pending' | 'cancelled' | 'unneeded'>,
): RunStatus['state'] {
  return isRunning ? 'running' : counts.pending > 0 ? 'stopped' : unfinished(counts) > 0 ? 'cancelled' : 'finished';
}

/** The activity that the scheduler last saved. It is only valid while the run is running. */
export function activityOf(store: Store, run: string): Activity {
  return { ...NO_ACTIVITY, ...JSON.parse(savedActivity(store, run) ?? '{}') };
}

export function runStatus(store: Store, run: Run, isRunning = store.locks.isRunLocked(run.id)): RunStatus {
  const summary = summarize(store, run);
  return { state: stateOf(isRunning, summary), ...(isRunning ? activityOf(store, run.id) : NO_ACTIVITY), ...summary };
}
