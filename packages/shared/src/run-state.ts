// A run's state, and its words for the terminal and the dashboard. It must run in a browser too.
import { plural } from './text.ts';

export type RunState = 'running' | 'stopped' | 'cancelled' | 'finished';

/** `failed` means that the engine, the worker or Redis did. */
export type StopCause = 'budget' | 'interrupted' | 'killed' | 'failed';

export interface StatedRun {
  state: RunState;
  /** Only for a stopped run, and null if nothing recorded it. */
  stopCause?: StopCause | null;
  passed: number;
  failed: number;
  errors: number;
}

const STOP_CAUSES: Record<StopCause, string> = {
  budget: 'its budget',
  interrupted: 'an interrupt',
  killed: 'a kill or a crash',
  failed: 'a failure of the farm',
};

export function formatRunState({ state, stopCause, passed, failed, errors }: StatedRun): string {
  if (state === 'stopped' && stopCause) return `stopped by ${STOP_CAUSES[stopCause]}`;
  if (state !== 'finished' || errors === 0) return state;
  return `finished with ${passed + failed === 0 ? 'only errors' : plural(errors, 'error')}`;
}
