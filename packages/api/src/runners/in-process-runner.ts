import { assertPricesKnown } from '@evalfarm/models';
import {
  BackgroundIndexer,
  condensedCells,
  findTrial,
  type Results,
  type Run,
  Store,
  StoreResults,
  summarize,
  trialRecord,
  trialsOf,
  unfinished,
} from '@evalfarm/results';
import {
  assertMayRerun,
  type Regrade,
  type RunObserver,
  RunSubmitter,
  rerunTrial,
  surveyFarm,
  type TrialUpdate,
} from '@evalfarm/scheduler';
import { blobJson, modelsOf, needsContainer, type Plan, testSpecSchema, UserError } from '@evalfarm/shared';
import { type FarmOptions, patienceMsOf, storeFolderOf } from '../options.ts';
import { assertKeysSet } from '../planning.ts';
import { RunLoop } from './run-loop.ts';
import type { Runner, SubmitSettings } from './runner.ts';

const LOST_WORKER = { status: 'error', kind: 'worker', message: 'its worker was lost', retryable: true } as const;

/** A stored run has its blobs in the store. */
type Trials = Pick<Plan, 'tests' | 'targets'> & Partial<Pick<Plan, 'blobs'>>;

/** Schedules a run in this process, with a store on this machine. The trials run on a fleet, or on a private worker. */
export class InProcessRunner implements Runner {
  private readonly patienceMs: number;
  private openStore: Store | undefined;
  private loop: RunLoop | undefined;
  private runLock: Disposable | undefined;
  private readonly listenerError = new AbortController();
  private readonly runningListeners = new Set<Promise<unknown>>();
  private readonly onMessage = this.guarded((message: string) => this.options.onMessage?.(message));

  constructor(private readonly options: FarmOptions) {
    this.patienceMs = patienceMsOf(options);
  }

  get results(): Results {
    return new StoreResults(this.store);
  }

  async submit(plan: Plan, settings: SubmitSettings, configFolder: string): Promise<Run> {
    // A validation submits several runs, each after the one before has ended.
    this.runLock?.[Symbol.dispose]();
    this.runLock = undefined;
    const loop = await this.startLoop(plan, configFolder);
    // The store is created after the farm has started, so that a failed start leaves no empty store behind.
    this.openStore ??= Store.create(storeFolderOf(this.options));
    const submitter = await this.openSubmitter(loop);
    const run = await submitter.submit(plan, plan.blobs, { ...settings, patienceMs: this.patienceMs });
    const { onTrial } = this.options;
    if (onTrial && settings.reuse)
      for (const trial of trialsOf(this.store, run.id)) if (trial.result) await onTrial(trialRecord(run, trial));
    return run;
  }

  async regrade(old: Run, plan: Plan, configFolder: string): Promise<Regrade> {
    const submitter = await this.openSubmitter(await this.startLoop(plan, configFolder));
    return submitter.regrade(old, plan, plan.blobs, { patienceMs: this.patienceMs });
  }

  async resume(run: Run, settings: SubmitSettings, configFolder: string): Promise<Run | undefined> {
    this.runLock = this.store.locks.lockRun(run.id);
    const summary = summarize(this.store, run);
    const retries = settings.retryErrors && summary.errors > 0;
    // Retried errors may change what a stopping rule decides, so its cancelled trials may run after all.
    const targets = summary.targets.flatMap((target, position) =>
      unfinished(target) > 0 || (retries && target.errors + target.unneeded > 0) ? (run.targets[position] ?? []) : [],
    );
    if (targets.length === 0) return undefined;
    const submitter = await this.openSubmitter(await this.startLoop({ ...run, targets }, configFolder));
    return submitter.resume(run, { ...settings, patienceMs: this.patienceMs });
  }

  async rerun(run: Run, trial: string, settings: SubmitSettings, configFolder: string): Promise<Run | undefined> {
    const { store } = this;
    this.runLock = store.locks.tryLockRun(run.id);
    const request = { trial, budget: settings.budget, isRunGoingOn: !this.runLock };
    if (request.isRunGoingOn) {
      if (settings.budget) throw new UserError(`--budget: run ${run.id} is going on, so its budget cannot be changed.`);
      store.transaction(() => rerunTrial(store, run, request));
      return undefined;
    }
    // A request that will be refused need not wait for a farm to start.
    assertMayRerun(store, run, request);
    const { target } = findTrial(store, trial);
    const targets = run.targets.filter((_, position) => position === target || run.origin.stopping);
    const submitter = await this.openSubmitter(await this.startLoop({ ...run, targets }, configFolder));
    return submitter.rerun(run, request, { ...settings, patienceMs: this.patienceMs });
  }

  async wait(run: Run): Promise<void> {
    const { onEvent, signal } = this.options;
    const { listenerError } = this;
    const observer: RunObserver = {
      onTrialUpdate: this.guarded((update) => this.report(run, update)),
      onActivity: this.guarded((activity) => onEvent?.({ type: 'activity', activity })),
      onMessage: this.onMessage,
    };
    onEvent?.({
      type: 'started',
      run,
      summary: summarize(this.store, run, undefined, condensedCells(this.store, run)),
    });
    await using _indexer = new BackgroundIndexer(this.store, this.onMessage);
    await this.loop?.runToEnd(
      this.store,
      run,
      observer,
      AbortSignal.any([listenerError.signal, ...(signal ? [signal] : [])]),
    );
    await Promise.all(this.runningListeners);
    onEvent?.({ type: 'ended' });
    listenerError.signal.throwIfAborted();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.runLock?.[Symbol.dispose]();
    await this.loop?.[Symbol.asyncDispose]();
    this.openStore?.[Symbol.dispose]();
  }

  get store(): Store {
    this.openStore ??= Store.open(storeFolderOf(this.options));
    return this.openStore;
  }

  /**
   * An error from a caller's listener stops the run, and `wait` throws it.
   * If it reached the scheduler, that would take it for a Redis failure and try again.
   */
  private guarded<Value>(listener: (value: Value) => unknown): (value: Value) => void {
    return (value) => {
      const running: Promise<unknown> = new Promise((resolve) => resolve(listener(value)))
        .catch((error) => this.listenerError.abort(error))
        .finally(() => this.runningListeners.delete(running));
      this.runningListeners.add(running);
    };
  }

  private async startLoop(trials: Trials, configFolder: string): Promise<RunLoop> {
    if (!this.options.redis) assertKeysSet(modelsOf(trials), configFolder);
    this.loop ??= new RunLoop({
      ...this.options,
      onMessage: this.onMessage,
      patienceMs: this.patienceMs,
      configFolder,
      needsContainers: !this.options.redis && this.needsContainers(trials),
    });
    await this.loop.ready();
    return this.loop;
  }

  private needsContainers({ tests, targets, blobs }: Trials): boolean {
    return tests.some(({ spec }) => {
      const blob = blobs ? blobs.get(spec) : this.store.blob(spec);
      const test = blob && testSpecSchema.safeParse(blobJson(blob)).data;
      return !test || targets.some((target) => needsContainer(target.spec, test));
    });
  }

  private async openSubmitter(loop: RunLoop): Promise<RunSubmitter> {
    await loop.openScheduler(this.store);
    return new RunSubmitter(this.store, {
      assertPrices: assertPricesKnown,
      surveyor: async (survey) => surveyFarm(await loop.ready(), survey),
      onAccepted: (run) => {
        this.runLock ??= this.store.locks.lockRun(run);
      },
    });
  }

  private report(run: Run, { effect, trial: { id, test, target }, result }: TrialUpdate): unknown {
    if (effect === 'cut-off') return undefined;
    const { onEvent, onTrial } = this.options;
    const { outcome, durationMs } = result ?? { outcome: LOST_WORKER, durationMs: 0 };
    onEvent?.({ type: 'attempt', trial: id, test, target, outcome, durationMs, retried: effect === 'retry' });
    return effect === 'finished' && onTrial?.(trialRecord(run, findTrial(this.store, id)));
  }
}
