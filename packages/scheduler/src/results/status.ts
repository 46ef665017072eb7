import { type Activity, NO_ACTIVITY } from '../queue/run-driver.ts';
import { type Run, savedActivity } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { type RunSummary, summarize } from './summary.ts';

export interface RunStatus extends RunSummary, Activity {
  state: 'running' | 'stopped' | 'cancelled' | 'finished';
}

export function runStatus(store: Store, run: Run, isRunning = store.isRunLocked(run.id)): RunStatus {
  const summary = summarize(store, run);
  const { pending, cancelled } = summary;
  const state = isRunning ? 'running' : pending > 0 ? 'stopped' : cancelled > 0 ? 'cancelled' : 'finished';
  const saved: Partial<Activity> = JSON.parse((isRunning && savedActivity(store, run.id)) || '{}');
  return { state, ...NO_ACTIVITY, ...saved, ...summary };
}
