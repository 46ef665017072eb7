import { isCancelled, type Run, type Store, saveActivity, type TrialRow, trialEditsOf } from '@evalfarm/results';
import { type Activity, type ModelWait, NO_ACTIVITY } from '@evalfarm/shared';
import { type Stopper, stopperFor } from '../stopping/stopper.ts';
import type { FarmStats } from './farm-stats.ts';
import type { MemoryBudget } from './memory-budget.ts';
import { ModelMonitor } from './model-monitor.ts';
import { JobProducer } from './producer.ts';
import { publishRun } from './publish.ts';
import type { Queues } from './queues.ts';
import type { TrialUpdate } from './record.ts';

export interface RunObserver {
  onTrialUpdate(update: TrialUpdate): void;
  onActivity(activity: Activity): void;
  onMessage(message: string): void;
}

const SAVE_ACTIVITY_MS = 500;
const MAX_LISTED_TRIALS = 100;
const THROUGHPUT_WINDOW_MS = 10 * 60_000;
const THROUGHPUT_SAMPLE_MS = 1000;
const WAITING_FOR_MEMORY: ModelWait = {
  model: null,
  reason: "room in Redis, which other runs' files take up",
  paused: false,
};

/** The scheduler's state for one run. */
export class RunDriver {
  readonly producer: JobProducer;
  /** True once workers can get the run's blobs, and may take its trials. */
  isPublished = false;
  private readonly models: ModelMonitor;
  private stopper: Stopper | undefined;
  private trialEdits: number;
  private readonly throughput = new ThroughputMeter();
  private activity = NO_ACTIVITY;
  private savedAt = Number.NEGATIVE_INFINITY;

  /** `patienceMs` is how long to wait for a paused model when nothing else is left to do. */
  constructor(
    private readonly store: Store,
    private readonly queues: Queues,
    readonly run: Run,
    private readonly observer: RunObserver,
    private readonly patienceMs: number,
  ) {
    this.producer = new JobProducer(store, queues, run);
    this.trialEdits = trialEditsOf(store, run.id);
    this.stopper = stopperFor(store, run);
    this.models = new ModelMonitor(queues, run, patienceMs, (message) => observer.onMessage(message));
  }

  /** Publishes the run, and carries on from the jobs that Redis already has for it, which may be none. */
  async syncWithRedis(enqueued: Pick<TrialRow, 'target' | 'number'>[], memoryBudget: MemoryBudget): Promise<void> {
    await (this.isPublished ? this.models.publishGivenUp() : this.models.clearPauses());
    const delivery = await publishRun(this.store, this.queues, this.run, memoryBudget, this.patienceMs);
    this.isPublished = delivery !== undefined;
    if (this.stopper) {
      // A step that failed may have stored a result without reporting it.
      const numbers = new Set(enqueued.map(({ number }) => number));
      for (const number of this.producer.enqueuedNumbers()) if (!numbers.has(number)) this.stopper.noteFinished(number);
    }
    this.producer.reset(enqueued, delivery === 'streamed');
  }

  async applyUpdates(updates: TrialUpdate[]): Promise<void> {
    for (const update of updates) {
      this.observer.onTrialUpdate(update);
      if (update.effect === 'finished') this.stopper?.noteFinished(update.trial.number);
    }
    if (this.isPublished) await this.producer.applyUpdates(updates);
  }

  /**
   * Enqueues one batch. Returns `more` if another could follow right away, and `over` once every trial is finished,
   * cancelled, or cut off by the budget. Returns `stale` if the stopping rule or the user has changed which jobs Redis
   * should have.
   */
  async enqueueBatch(memoryBytes: number): Promise<'more' | 'waiting' | 'stale' | 'over'> {
    if (isCancelled(this.store, this.run.id)) return 'over';
    const trialEdits = trialEditsOf(this.store, this.run.id);
    if (trialEdits !== this.trialEdits) {
      // The trial that was cancelled or rerun may be one that the rule has passed.
      [this.trialEdits, this.stopper] = [trialEdits, stopperFor(this.store, this.run)];
      return 'stale';
    }
    if (!this.isPublished) return 'waiting';
    const { stopper } = this;
    if (stopper) {
      const { cancelled, hasStaleJobs, isBehind } = stopper.update();
      this.producer.noteCancelled(cancelled);
      if (hasStaleJobs) return 'stale';
      if (isBehind) return 'more';
    }
    const { running, waits, workers } = this.activity;
    const slots = workers.reduce((sum, worker) => sum + worker.slots, 0);
    const paused = new Set(waits.filter((wait) => wait.paused).map(({ model }) => model));
    if (
      await this.producer.enqueueBatch({
        memoryBytes,
        running,
        workers: workers.length,
        paused,
        unserved: this.models.unserved,
        lastAllowed: stopper && this.run.targets.map((_, target) => stopper.lastAllowed(target, slots)),
      })
    )
      return 'more';
    return this.producer.enqueuedModels().length > 0 ? 'waiting' : 'over';
  }

  /** Tells the observer what the run is doing, and now and then saves that in the store for `status` to read. */
  async reportActivity({ workers, queues, running }: FarmStats): Promise<void> {
    const waits = this.isPublished
      ? await this.models.poll(this.producer.enqueuedModels(), workers)
      : [WAITING_FOR_MEMORY];
    const throughput = this.throughput.measure(this.producer.backlog().reduce((sum, { pending }) => sum + pending, 0));
    const numbers = (running.get(this.run.id) ?? []).map((trial) => Number(trial.slice(this.run.id.length + 1)));
    const runningTrials = [...new Set(numbers)].sort((a, b) => a - b).slice(0, MAX_LISTED_TRIALS);
    this.activity = { running: numbers.length, runningTrials, waits, ...throughput, workers, queues };
    this.observer.onActivity(this.activity);
    if (performance.now() - this.savedAt < SAVE_ACTIVITY_MS) return;
    saveActivity(this.store, this.run.id, JSON.stringify(this.activity));
    this.savedAt = performance.now();
  }
}

/** Measures how fast a run's trials have finished lately, and from that estimates the time left. */
class ThroughputMeter {
  private readonly samples: { at: number; pending: number }[] = [];

  measure(pending: number): { trialsPerMinute: number; etaMs: number | null } {
    const now = { at: performance.now(), pending };
    // An old sample is dropped only if a trial has finished since the next one, because a trial may outlast the window.
    while (now.at - (this.samples[1]?.at ?? now.at) > THROUGHPUT_WINDOW_MS && (this.samples[1]?.pending ?? 0) > pending)
      this.samples.shift();
    const last = this.samples.at(-1);
    if (!last || (now.at - last.at >= THROUGHPUT_SAMPLE_MS && last.pending !== pending)) this.samples.push(now);
    const [first = now] = this.samples;
    const perMs = Math.max(0, first.pending - pending) / Math.max(1, now.at - first.at);
    return { trialsPerMinute: perMs * 60_000, etaMs: perMs > 0 ? Math.ceil(pending / perMs / 1000) * 1000 : null };
  }
}
