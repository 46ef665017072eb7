import type { Run, Store } from '@evalfarm/results';
import { AdaptiveRepeats } from './adaptive-repeats.ts';
import { BlockStopper } from './block-stopper.ts';

export interface StopperUpdate {
  /** The trials that were cancelled, by their target. */
  cancelled: Map<number, number>;
  /** Some of them may have jobs. */
  hasStaleJobs?: boolean;
  /** It has more to read, and until then no trial may start. */
  isBehind: boolean;
}

/** Applies a run's stopping rule. Its decisions follow from the stored trials alone, so a new scheduler makes the same ones. */
export interface Stopper {
  /** The trial with this number may have finished. */
  noteFinished(number: number): void;
  /** Reads a batch of what has finished, and cancels the trials that are no longer needed. */
  update(): StopperUpdate;
  /** The number of the last trial that the target may start, on a farm with that many slots. */
  lastAllowed(target: number, slots: number): number;
}

export function stopperFor(store: Store, run: Run): Stopper | undefined {
  const rule = run.origin.stopping;
  if (!rule) return undefined;
  return rule.kind === 'adaptive-repeats' ? new AdaptiveRepeats(store, run) : new BlockStopper(store, run, rule);
}
