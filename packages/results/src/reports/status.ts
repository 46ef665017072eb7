import { type Activity, NO_ACTIVITY } from '@evalfarm/shared';
import type { RunState, StopCause } from '@evalfarm/shared/run-state';
import { type Run, savedActivity } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { isBudgetSpent, type RunProgress } from './next-steps.ts';
import { type RunSummary, summarize } from './summary.ts';
import { unfinished } from './tally.ts';

export interface StateAndCause {
  state: RunState;
  /** Null unless the run is stopped, and for one that an earlier version left. */
  stopCause: StopCause | null;
}

export interface RunStatus extends RunSummary, Activity, StateAndCause {}

/** Some process is working on the run's pending trials. */
export function isUnderWay(store: Store, { run, pending }: Pick<RunProgress, 'run' | 'pending'>): boolean {
  return pending > 0 && store.locks.isRunLocked(run);
}

export function stateOf(store: Store, progress: RunProgress, isRunning = isUnderWay(store, progress)): StateAndCause {
  if (isRunning) return { state: 'running', stopCause: null };
  if (progress.pending === 0) return { state: unfinished(progress) > 0 ? 'cancelled' : 'finished', stopCause: null };
  const saved = JSON.parse(savedActivity(store, progress.run) ?? '{}').stopCause ?? null;
  return { state: 'stopped', stopCause: isBudgetSpent(progress) ? 'budget' : saved };
}

/** The activity that the scheduler last saved. It is only valid while the run is running. */
export function activityOf(store: Store, run: string): Activity {
  const { stopCause: _, ...activity } = JSON.parse(savedActivity(store, run) ?? '{}');
  return { ...NO_ACTIVITY, ...activity };
}

export function runStatus(store: Store, run: Run, isRunning = store.locks.isRunLocked(run.id)): RunStatus {
  const summary = summarize(store, run);
  return {
    ...stateOf(store, summary, isRunning),
    ...(isRunning ? activityOf(store, run.id) : NO_ACTIVITY),
    ...summary,
  };
}
