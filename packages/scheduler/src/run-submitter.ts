import { type BlobSource, findRun, type Run, reopenRun, type Store, storeRun, writePlan } from '@evalfarm/results';
import { type ModelSpec, modelsOf, type PlanOutline, UserError } from '@evalfarm/shared';
import { assertTrialCountAllowed } from './plan.ts';
import { readFacts } from './queue/test-facts.ts';
import { assertWorkspacesKept, type Regrade, regradeOrigin, writeRegrade } from './regrade.ts';
import { type RerunRequest, rerunTrial } from './rerun.ts';
import { mergeReasons } from './reuse/choices.ts';
import { findReusable } from './reuse/find-reusable.ts';
import type { Surveyor } from './reuse/survey.ts';
import { writeReused } from './reuse/write-reused.ts';

/** A run's settings that are not part of its plan. */
export interface RunSettings {
  /** The most that the whole run may spend, in USD. */
  budget?: number;
  /** How long to wait for a paused model when nothing else is left to do. */
  patienceMs: number;
  /** For a new run: take the matching trials from the store. */
  reuse?: boolean;
  /** When resuming, also run the trials that ended in an error again. */
  retryErrors?: boolean;
  /** When resuming, run the tests and agents even if they came in a bundle. */
  trust?: boolean;
  /** For the service: the URL of the run's webhook. It is a secret, and never enters the store. */
  notify?: string;
}

export function assertMayResume({ id, origin }: Run, { trust }: Pick<RunSettings, 'trust'>): void {
  if (origin.receivedFrom === undefined || trust) return;
  throw new UserError(
    `Run ${id} came in the bundle ${origin.receivedFrom}. Resuming it runs its sender's checks outside the sandbox, and its agents with your keys. If you trust the sender, add --trust.`,
  );
}

export interface SubmitterHooks {
  /** Throws if a model's price is unknown. `limit` names the cost limit that needs the price, for the message. */
  assertPrices(models: ModelSpec[], limit: string): Promise<void>;
  surveyor: Surveyor;
  /** Called inside the transaction that stores the run, so that the caller can take charge of scheduling it. */
  onAccepted(run: string, settings: RunSettings): void;
}

/**
 * Checks and stores new runs, regrades, resumes and reruns, both for the HTTP service and for a process that schedules its run.
 * A request that is refused leaves the store unchanged.
 */
export class RunSubmitter {
  constructor(
    private readonly store: Store,
    private readonly hooks: SubmitterHooks,
  ) {}

  async submit(plan: PlanOutline, blobs: BlobSource, settings: RunSettings): Promise<Run> {
    assertTrialCountAllowed(plan.cells.reduce((sum, { repeats }) => sum + repeats, 0));
    const { store } = this;
    const choices = settings.reuse
      ? await findReusable(store, plan, { surveyor: this.hooks.surveyor, blobs })
      : undefined;
    const reasons = choices && mergeReasons(choices.byTarget().flatMap((target) => target.reasons));
    const id = await storeRun(store, {
      origin: reasons ? { ...plan.origin, reuse: { reasons } } : plan.origin,
      budgetUsd: settings.budget,
      blobs,
      *write(writer) {
        yield* writePlan(writer, plan, ({ spec }) => readFacts(store, spec).imageKey);
        if (choices) yield* writeReused(store, writer, choices);
        return writer.id;
      },
      onPublish: (run) => this.hooks.onAccepted(run, settings),
    });
    return findRun(this.store, id, plan.tests);
  }

  /** Uses only the plan's tests. The targets and trials come from `old`. */
  async regrade(old: Run, plan: PlanOutline, blobs: BlobSource, settings: RunSettings): Promise<Regrade> {
    assertWorkspacesKept(old);
    const { id, ...rest } = await storeRun(this.store, {
      origin: regradeOrigin(old, plan),
      blobs,
      write: (writer) => writeRegrade(this.store, writer, old, plan),
      onPublish: (run) => this.hooks.onAccepted(run, settings),
    });
    return { run: findRun(this.store, id), ...rest };
  }

  resume(run: Run, settings: RunSettings): Promise<Run> {
    return this.reopen(run, settings, () => reopenRun(this.store, run, settings));
  }

  rerun(run: Run, request: Omit<RerunRequest, 'budget'>, settings: RunSettings): Promise<Run> {
    return this.reopen(run, settings, () => rerunTrial(this.store, run, { ...request, budget: settings.budget }));
  }

  private async reopen(run: Run, settings: RunSettings, makeTrialsPending: () => void): Promise<Run> {
    assertMayResume(run, settings);
    if (settings.budget) await this.hooks.assertPrices(modelsOf(run), '--budget');
    this.store.transaction(() => {
      makeTrialsPending();
      this.hooks.onAccepted(run.id, settings);
    });
    return findRun(this.store, run.id);
  }
}
