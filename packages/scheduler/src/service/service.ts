import { type BlobHash, type Logger, messageOf, UserError } from '@evalfarm/shared';
import { demandFewTrials } from '../plan.ts';
import type { RunObserver } from '../queue/run-driver.ts';
import type { Scheduler } from '../queue/scheduler.ts';
import { insertRegrade, type Regrade } from '../regrade.ts';
import type { Status } from '../results/results.ts';
import { runStatus } from '../results/status.ts';
import { findRun, insertRun, planBlobBytes, type Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { endSubmission, submissions, submit } from '../store/submissions.ts';
import { reopenRun } from '../store/wishes.ts';
import { demandPrices } from '../targets/targets.ts';
import { SchedulerMetrics } from './metrics.ts';
import type { Resumption, Submission } from './requests.ts';

const STALLED_MS = 30_000;

/** The long-lived scheduler. It finishes the runs that were submitted to its store, before a restart too. */
export class Service {
  readonly metrics: SchedulerMetrics;
  private readonly locks = new Map<string, Disposable>();
  /** Runs to be read from the store, or read again, before the next step. */
  private readonly changed: Set<string>;

  constructor(
    readonly store: Store,
    private readonly scheduler: Scheduler,
    private readonly log: Logger,
  ) {
    this.metrics = new SchedulerMetrics(scheduler);
    this.changed = new Set(submissions(store).keys());
  }

  /** Returns only by throwing: when the store cannot be written, or the farm has become another's. */
  async serve(): Promise<never> {
    for (;;) {
      for (const run of this.changed) this.begin(run);
      await this.scheduler.step();
      for (const run of this.locks.keys()) if (!this.scheduler.drives(run) && !this.changed.has(run)) this.end(run);
    }
  }

  trouble(): string | undefined {
    return this.scheduler.stalledMs > STALLED_MS ? 'Redis does not answer' : undefined;
  }

  submit(submission: Submission): Run {
    const { cells, budget, patienceMs } = submission;
    demandFewTrials(cells.reduce((sum, { repeats }) => sum + repeats, 0));
    return this.store.transaction(() => {
      const run = insertRun(this.store, submission, this.blobsOf(submission), budget);
      this.accept(run.id, patienceMs);
      return run;
    });
  }

  regrade(id: string | undefined, submission: Submission): Regrade {
    return this.store.transaction(() => {
      const regrade = insertRegrade(this.store, findRun(this.store, id), submission, this.blobsOf(submission));
      this.accept(regrade.run.id, submission.patienceMs);
      return regrade;
    });
  }

  async resume(id: string | undefined, resumption: Resumption): Promise<Run> {
    const { store } = this;
    const run = findRun(store, id);
    if (resumption.budget) await demandPrices(run.targets, '--budget');
    // Throws if another process drives it.
    if (!this.locks.has(run.id)) store.locks.holdRun(run.id)[Symbol.dispose]();
    store.transaction(() => {
      reopenRun(store, run, resumption);
      this.accept(run.id, resumption.patienceMs);
    });
    return findRun(store, run.id);
  }

  status(id: string | undefined): Status {
    const { store } = this;
    const { workers, queues } = this.scheduler.survey;
    if (id === undefined && !store.sql('SELECT 1 FROM runs').get()) return { run: null, workers, queues };
    const run = findRun(store, id);
    const status = runStatus(store, run, submissions(store).has(run.id) || store.locks.isRunHeld(run.id));
    const trouble = status.state === 'running' && this.trouble();
    const waits = trouble ? [{ model: null, reason: `the scheduler, since ${trouble}`, paused: false }] : status.waits;
    return { ...status, waits, workers, queues };
  }

  private blobsOf({ blobs, tests }: Submission): BlobHash[] {
    const needed = [...blobs, ...tests.map(({ spec }) => spec)];
    const missing = needed.find((hash) => !this.store.hasBlob(hash));
    if (missing) throw new UserError(`The server lacks the blob ${missing}, which "gc" may have removed. Try again.`);
    return needed;
  }

  private accept(run: string, patienceMs: number): void {
    this.scheduler.demandRoom(planBlobBytes(this.store, run));
    submit(this.store, run, patienceMs);
    this.changed.add(run);
  }

  private begin(id: string): void {
    const { store, locks } = this;
    const log = this.log.child({ run: id });
    this.changed.delete(id);
    const patienceMs = submissions(store).get(id);
    // Its submission was not committed.
    if (patienceMs === undefined) return;
    try {
      if (!locks.has(id)) locks.set(id, store.locks.holdRun(id));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      log.warn(messageOf(error));
      endSubmission(store, id);
      return;
    }
    const run = findRun(store, id);
    this.scheduler.add(run, this.observerOf(run, log), patienceMs);
    log.info('run begun');
  }

  private end(run: string): void {
    endSubmission(this.store, run);
    this.locks.get(run)?.[Symbol.dispose]();
    this.locks.delete(run);
    this.log.info({ run }, 'run ended');
  }

  private observerOf(run: Run, log: Logger): RunObserver {
    return {
      onRecorded: ({ effect, trial, result }) => {
        const facts = { trial: trial.id, worker: result?.worker, ...result?.outcome, checks: undefined };
        log.info(facts, result ? effect : 'its worker was lost');
        if (effect === 'settled') this.metrics.countTrial(run.targets[trial.target]?.modelSpec?.id, trial.status);
      },
      onActivity() {},
      say: (message) => log.warn(message),
    };
  }
}
