import { findRun, insertRun, type Run, reopenRun, type Store } from '@evalfarm/results';
import { type BlobHash, type ModelSpec, modelsOf, type PlanOutline, UserError } from '@evalfarm/shared';
import { assertTrialCountAllowed } from './plan.ts';
import { insertRegrade, type Regrade } from './regrade.ts';

/** A run's settings that are not part of its plan. */
export interface RunSettings {
  /** The most that the whole run may spend, in USD. */
  budget?: number;
  /** How long to wait for a paused model when nothing else is left to do. */
  patienceMs: number;
  /** When resuming, also run the trials that ended in an error again. */
  retryErrors?: boolean;
}

export interface SubmitterHooks {
  /** Throws if a model's price is unknown. `limit` names the cost limit that needs the price, for the message. */
  assertPrices(models: ModelSpec[], limit: string): Promise<void>;
  /** Called inside the transaction that stores the run, so that the caller can take charge of scheduling it. */
  onAccepted(run: string, settings: RunSettings): void;
}

/**
 * Checks and stores new runs, regrades and resumes, both for the HTTP service and for a process that schedules its run.
 * A request that is refused leaves the store unchanged. `blobs` must already be in the store.
 */
export class RunSubmitter {
  constructor(
    private readonly store: Store,
    private readonly hooks: SubmitterHooks,
  ) {}

  submit(plan: PlanOutline, blobs: BlobHash[], settings: RunSettings): Run {
    assertTrialCountAllowed(plan.cells.reduce((sum, { repeats }) => sum + repeats, 0));
    return this.store.transaction(() => {
      const run = insertRun(this.store, plan, this.storedBlobs(plan, blobs), settings.budget);
      this.hooks.onAccepted(run.id, settings);
      return run;
    });
  }

  /** Uses only the plan's tests. The targets and trials come from `old`. */
  regrade(old: Run, plan: PlanOutline, blobs: BlobHash[], settings: RunSettings): Regrade {
    return this.store.transaction(() => {
      const regrade = insertRegrade(this.store, old, plan, this.storedBlobs(plan, blobs));
      this.hooks.onAccepted(regrade.run.id, settings);
      return regrade;
    });
  }

  async resume(run: Run, settings: RunSettings): Promise<Run> {
    if (settings.budget) await this.hooks.assertPrices(modelsOf(run), '--budget');
    this.store.transaction(() => {
      reopenRun(this.store, run, settings);
      this.hooks.onAccepted(run.id, settings);
    });
    return findRun(this.store, run.id);
  }

  private storedBlobs({ tests }: PlanOutline, blobs: BlobHash[]): BlobHash[] {
    const needed = [...blobs, ...tests.map(({ spec }) => spec)];
    const missing = needed.find((hash) => !this.store.hasBlob(hash));
    if (missing) throw new UserError(`The server lacks the blob ${missing}, which "gc" may have removed. Try again.`);
    return needed;
  }
}
