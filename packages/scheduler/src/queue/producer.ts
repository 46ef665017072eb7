import { pendingTrials, progressOf, type Run, type Store, type TrialRow } from '@evalfarm/results';
import { judgeOf, waitsForBlocks } from '@evalfarm/shared';
import { Enqueuer } from './enqueue.ts';
import type { Queues } from './queues.ts';
import type { TrialUpdate } from './record.ts';

/** How far one target's trials have got. */
interface TargetProgress {
  target: number;
  /** Null for an agent that calls no model. */
  model: string | null;
  /** Its trials may call a model, if only the judge. */
  spends: boolean;
  jobBytes: number;
  total: number;
  pending: number;
  /** The numbers of the trials that have a job in Redis. */
  enqueued: Set<number>;
  /** The number of the last trial that was read from the store. Infinity once there are no more to read. */
  lastNumber: number;
}

/** What decides how many jobs a run may have in Redis. */
export interface Capacity {
  /** The run's share of the Redis memory for jobs. */
  memoryBytes: number;
  /** How many of the run's trials are running. */
  running: number;
  /** How many workers the farm has. */
  workers: number;
  /** Models that are paused, and models that no worker serves. Under a budget, the others do not wait for them. */
  paused: Set<string | null>;
  unserved: (string | null)[];
  /** For a run with a stopping rule: the number of the last trial that each target may start. */
  lastAllowed?: number[];
}

const JOBS_PER_BATCH = 1000;
const JOB_OVERHEAD_BYTES = 900;
const MIN_JOBS_PER_TARGET = 20;

/**
 * Keeps the queues filled with a run's pending trials, up to the run's share of Redis memory.
 * Under a budget it also keeps each model close to the slowest one. Otherwise a fast model would spend the budget on
 * tests that a slow one never reaches.
 */
export class JobProducer {
  private readonly enqueuer: Enqueuer;
  private targets: TargetProgress[] = [];
  private isBudgetSpent = false;
  private peakRunning = 0;

  constructor(
    private readonly store: Store,
    private readonly queues: Queues,
    private readonly run: Run,
  ) {
    this.enqueuer = new Enqueuer(store, queues, run);
  }

  /** Rebuilds the state from the store. `enqueued` are the trials that have a job in Redis now. */
  reset(enqueued: Pick<TrialRow, 'target' | 'number'>[], isStreamed: boolean): void {
    this.enqueuer.isStreamed = isStreamed;
    const judge = judgeOf(this.run);
    this.targets = this.run.targets.map(({ spec, modelSpec }, target) => ({
      target,
      model: modelSpec?.id ?? null,
      spends: Boolean(modelSpec ?? judge),
      jobBytes: JOB_OVERHEAD_BYTES + JSON.stringify([spec, modelSpec, judge]).length,
      total: 0,
      pending: 0,
      enqueued: new Set(),
      lastNumber: 0,
    }));
    for (const counts of progressOf(this.store, this.run.id)) Object.assign(this.progressOfTarget(counts), counts);
    for (const trial of enqueued) this.progressOfTarget(trial).enqueued.add(trial.number);
  }

  enqueuedNumbers(): number[] {
    return this.targets.flatMap(({ enqueued }) => [...enqueued]);
  }

  /** The model of each target that has jobs in Redis. */
  enqueuedModels(): (string | null)[] {
    return this.targets.filter(({ enqueued }) => enqueued.size > 0).map(({ model }) => model);
  }

  /** The model and the number of pending trials of each target. */
  backlog(): Pick<TargetProgress, 'model' | 'pending'>[] {
    return this.targets;
  }

  /** Enqueues one batch of pending trials. Returns true if more could be enqueued right away. */
  async enqueueBatch(capacity: Capacity): Promise<boolean> {
    const allowanceOf = this.allowances(capacity);
    const belowLimit = this.targets.filter((progress) => allowanceOf(progress) > 0);
    const trials = belowLimit.flatMap((progress) => {
      const count = Math.min(allowanceOf(progress), Math.ceil(JOBS_PER_BATCH / belowLimit.length));
      const read = pendingTrials(this.store, this.run.id, progress.target, progress.lastNumber, count);
      const lastAllowed = capacity.lastAllowed?.[progress.target] ?? Number.POSITIVE_INFINITY;
      const fresh = read.filter(({ number }) => number <= lastAllowed && !progress.enqueued.has(number));
      for (const { number } of fresh) progress.enqueued.add(number);
      progress.lastNumber = Math.min(lastAllowed, read.at(-1)?.number ?? Number.POSITIVE_INFINITY);
      return fresh;
    });
    // Someone is waiting for a trial that they have rerun.
    const isRerun = ({ round, firstRound }: TrialRow): boolean => firstRound > 0 && round === firstRound;
    await this.enqueuer.addAtFront(trials.filter(isRerun));
    await this.enqueuer.addInterleaved(trials.filter((trial) => !isRerun(trial)));
    return this.targets.some((progress) => allowanceOf(progress) > 0);
  }

  /** `cancelled` has, for each target, how many of its trials are no longer pending. */
  noteCancelled(cancelled: Map<number, number>): void {
    for (const [target, count] of cancelled) this.progressOfTarget({ target }).pending -= count;
  }

  /** Counts the trials that have finished, and enqueues again those that were cut off or need a retry. */
  async applyUpdates(updates: TrialUpdate[]): Promise<void> {
    const isCutOff = ({ effect }: TrialUpdate): boolean => effect === 'cut-off';
    // A cut-off does not show that the budget is spent: a worker may have handed the trial back, or the budget may
    // have been raised since. So the spend is read from Redis.
    if (updates.some(isCutOff) && this.run.budgetUsd !== null) {
      const spent = await this.queues.redis.hget(this.queues.keys.runState(this.run.id), 'spent');
      this.isBudgetSpent ||= Number(spent) >= this.run.budgetUsd;
    }
    const requeued: TrialRow[] = [];
    for (const { effect, trial } of updates) {
      const progress = this.progressOfTarget(trial);
      const shouldRequeue = effect === 'retry' || (effect === 'cut-off' && !(this.isBudgetSpent && progress.spends));
      // A trial that a stopping rule has cancelled may still report a score.
      if (effect === 'finished') progress.pending = Math.max(0, progress.pending - 1);
      if (shouldRequeue) requeued.push(trial);
      progress.enqueued[shouldRequeue ? 'add' : 'delete'](trial.number);
    }
    await this.enqueuer.addAtFront(requeued);
  }

  /** Returns a function that says how many more jobs a target may enqueue now. */
  private allowances({
    memoryBytes,
    running,
    workers,
    paused,
    unserved,
    lastAllowed,
  }: Capacity): (progress: TargetProgress) => number {
    this.peakRunning = Math.max(this.peakRunning, running);
    const unfinished = this.targets.filter(({ pending }) => pending > 0);
    const unpaused = unfinished.filter(({ model }) => model && !paused.has(model));
    const served = unpaused.filter(({ model }) => !unserved.includes(model));
    // Until a worker has joined, every model counts, so that none gets ahead of the others.
    const inLockstep = served.length > 0 ? served : unpaused;
    // A model may lead the slowest by its share of the running trials, plus one. The extra one lets the lead grow until
    // the workers are full, and no further.
    const maxLead = 1 + Math.ceil(this.peakRunning / Math.max(1, inLockstep.length));
    // Workers can choose by image only if the queue holds one for each to work on, and one for each to fetch.
    const imageLead = this.enqueuer.hasSeveralImages ? 2 * workers * this.run.repeats : 0;
    const maxStarted = Math.min(...inLockstep.map(({ total, pending }) => total - pending)) + maxLead + imageLead;
    // A rule that waits for blocks keeps the targets in step itself, and two ways of waiting could block each other.
    const needsLockstep = this.run.budgetUsd !== null && !waitsForBlocks(this.run.origin.stopping);
    return ({ target, model, spends, jobBytes, total, pending, enqueued, lastNumber }) => {
      if (pending <= enqueued.size || lastNumber === Number.POSITIVE_INFINITY) return 0;
      if (spends && this.isBudgetSpent) return 0;
      const maxJobs = Math.max(MIN_JOBS_PER_TARGET, Math.floor(memoryBytes / unfinished.length / jobBytes));
      const room =
        (model && needsLockstep ? Math.min(maxJobs, maxStarted - (total - pending)) : maxJobs) - enqueued.size;
      return Math.min(room, (lastAllowed?.[target] ?? Number.POSITIVE_INFINITY) - lastNumber);
    };
  }

  private progressOfTarget({ target }: { target: number }): TargetProgress {
    return this.targets[target] as TargetProgress;
  }
}
