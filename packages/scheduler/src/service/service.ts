import type { BlobSource, Status, Store, TargetEstimate } from '@evalfarm/results';
import {
  addSubmission,
  endSubmission,
  findAttempt,
  findRun,
  hasRun,
  listSubmissions,
  type Run,
  runStatus,
} from '@evalfarm/results';
import { type Activity, type Logger, messageOf, UserError } from '@evalfarm/shared';
import type { RunObserver } from '../queue/run-driver.ts';
import type { Scheduler } from '../queue/scheduler.ts';
import type { Regrade } from '../regrade.ts';
import { previewReuse } from '../reuse/find-reusable.ts';
import { type RunSettings, RunSubmitter, type SubmitterHooks } from '../run-submitter.ts';
import { SchedulerMetrics } from './metrics.ts';
import type { Submission } from './requests.ts';
import { Uploads } from './uploads.ts';

const UNHEALTHY_AFTER_MS = 30_000;
/** What is logged for each effect of a result. Users search their logs for these words. */
const LOG_MESSAGES = { finished: 'settled', retry: 'retry', 'cut-off': 'cut-off' };

/** Learns what becomes of the service's runs. Its methods must not throw. */
export interface RunListener {
  /** A run was submitted, resumed or had a trial rerun. `notify` is that request's URL. */
  onAccepted(run: string, notify: string | undefined): void;
  onActivity(run: Run, activity: Activity): void;
  onEnded(run: string): void;
  /** An accepted run is not scheduled here after all. */
  onDropped(run: string): void;
}

/** What `evalfarm scheduler` runs. It finishes every run that was submitted to its store, even before a restart. */
export class SchedulerService {
  readonly metrics: SchedulerMetrics;
  readonly uploads: Uploads;
  private readonly submitter: RunSubmitter;
  private readonly locks = new Map<string, Disposable>();
  /** Runs that are new or were resumed, and so must be loaded from the store before the next step. */
  private readonly runsToLoad: Set<string>;
  private isDisposed = false;

  constructor(
    readonly store: Store,
    private readonly scheduler: Scheduler,
    private readonly log: Logger,
    private readonly listener: RunListener,
    private readonly hooks: Omit<SubmitterHooks, 'onAccepted'>,
  ) {
    this.submitter = new RunSubmitter(store, {
      ...hooks,
      onAccepted: (run, { patienceMs, notify }) => {
        addSubmission(store, run, patienceMs);
        this.runsToLoad.add(run);
        listener.onAccepted(run, notify);
      },
    });
    this.uploads = new Uploads(store, log);
    this.metrics = new SchedulerMetrics(scheduler);
    this.runsToLoad = new Set(listSubmissions(store).keys());
  }

  /**
   * Schedules until the service is disposed.
   * Throws when the store cannot be written, or another store has taken the farm.
   */
  async serve(): Promise<void> {
    while (!this.isDisposed) {
      for (const run of this.runsToLoad) this.startRun(run);
      await this.scheduler.step();
      for (const run of this.locks.keys())
        if (!this.scheduler.drives(run) && !this.runsToLoad.has(run)) this.endRun(run);
    }
  }

  /** The runs stay marked as submitted in the store, so the next service carries on with them. */
  [Symbol.dispose](): void {
    this.isDisposed = true;
    this.uploads[Symbol.dispose]();
    for (const lock of this.locks.values()) lock[Symbol.dispose]();
    this.locks.clear();
  }

  unhealthyReason(): string | undefined {
    return this.scheduler.msSinceLastStep > UNHEALTHY_AFTER_MS ? 'Redis does not answer' : undefined;
  }

  submit(submission: Submission): Promise<Run> {
    return this.withBlobsOf(submission, (blobs) => this.submitter.submit(submission, blobs, submission));
  }

  async previewReuse(submission: Submission): Promise<{ targets: TargetEstimate[] }> {
    return { targets: await previewReuse(this.store, submission, { surveyor: this.hooks.surveyor }) };
  }

  regrade(id: string | undefined, submission: Submission): Promise<Regrade> {
    const old = findRun(this.store, id);
    return this.withBlobsOf(submission, (blobs) => this.submitter.regrade(old, submission, blobs, submission));
  }

  resume(id: string | undefined, settings: RunSettings): Promise<Run> {
    const run = findRun(this.store, id);
    this.assertNotScheduledElsewhere(run.id);
    return this.submitter.resume(run, settings);
  }

  async rerun(id: string, settings: RunSettings): Promise<{ run: string; trial: string }> {
    const { id: trial, run } = findAttempt(this.store, id).trial;
    this.assertNotScheduledElsewhere(run);
    const isRunGoingOn = listSubmissions(this.store).has(run);
    await this.submitter.rerun(findRun(this.store, run), { trial, isRunGoingOn }, settings);
    return { run, trial };
  }

  status(id: string | undefined): Status {
    const { store } = this;
    const { workers, queues } = this.scheduler.stats;
    if (id === undefined && !hasRun(store)) return { run: null, workers, queues };
    const run = findRun(store, id);
    const status = runStatus(store, run, listSubmissions(store).has(run.id) || store.locks.isRunLocked(run.id));
    const problem = status.state === 'running' && this.unhealthyReason();
    const waits = problem ? [{ model: null, reason: `the scheduler, since ${problem}`, paused: false }] : status.waits;
    return { ...status, waits, workers, queues };
  }

  /** Taking the run's lock for a moment throws if another process is scheduling the run. */
  private assertNotScheduledElsewhere(run: string): void {
    if (!this.locks.has(run)) this.store.locks.lockRun(run)[Symbol.dispose]();
  }

  private async withBlobsOf<Result>(
    { blobs, tests }: Submission,
    submit: (uploaded: BlobSource) => Promise<Result>,
  ): Promise<Result> {
    const hashes = new Set(blobs);
    for (const { spec } of tests) hashes.add(spec);
    const result = await submit({ keys: () => hashes, get: () => undefined });
    // The run is accepted. A client that is told otherwise would submit it again.
    await this.uploads.release(hashes).catch((error) => this.log.warn(messageOf(error)));
    return result;
  }

  private startRun(id: string): void {
    const { store, locks } = this;
    const log = this.log.child({ run: id });
    this.runsToLoad.delete(id);
    const patienceMs = listSubmissions(store).get(id);
    // The transaction that submitted the run was rolled back.
    if (patienceMs === undefined) {
      this.listener.onDropped(id);
      return;
    }
    try {
      if (!locks.has(id)) locks.set(id, store.locks.lockRun(id));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      log.warn(messageOf(error));
      endSubmission(store, id);
      this.listener.onDropped(id);
      return;
    }
    const run = findRun(store, id);
    this.scheduler.add(run, this.observerOf(run, log), patienceMs);
    log.info('run begun');
  }

  private endRun(run: string): void {
    endSubmission(this.store, run);
    this.locks.get(run)?.[Symbol.dispose]();
    this.locks.delete(run);
    this.log.info({ run }, 'run ended');
    this.listener.onEnded(run);
  }

  private observerOf(run: Run, log: Logger): RunObserver {
    return {
      onTrialUpdate: ({ effect, trial, result }) => {
        const fields = { trial: trial.id, worker: result?.worker, ...result?.outcome, checks: undefined };
        log.info(fields, result ? LOG_MESSAGES[effect] : 'its worker was lost');
        if (effect === 'finished') this.metrics.countTrial(run.targets[trial.target]?.modelSpec?.id, trial.status);
      },
      onActivity: (activity) => this.listener.onActivity(run, activity),
      onMessage: (message) => log.warn(message),
    };
  }
}
