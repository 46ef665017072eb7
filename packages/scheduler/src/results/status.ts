import type { Activity } from '../queue/drive.ts';
import { type Run, savedActivity } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { type RunSummary, summarize } from './summary.ts';

export interface RunStatus extends RunSummary, Activity {
  state: 'running' | 'stopped' | 'finished';
}

export function runStatus(store: Store, run: Run): RunStatus {
  const summary = summarize(store, run);
  const state = store.isRunLocked(run.id) ? 'running' : summary.pending > 0 ? 'stopped' : 'finished';
  const saved = state === 'running' && savedActivity(store, run.id);
  const activity: Activity = saved ? JSON.parse(saved) : { running: 0, waits: [] };
  return { state, ...activity, ...summary };
}
