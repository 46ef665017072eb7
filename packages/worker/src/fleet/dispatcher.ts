import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@evalfarm/shared';
import type { Job, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import { type ConsumerOptions, openConsumer } from './consumer.ts';
import { JobLock } from './job-lock.ts';
import type { JobPicker } from './job-picker.ts';
import { QueueWatcher } from './queue-watcher.ts';
import { StartLimiter } from './start-limiter.ts';

/** A running job's handle on the dispatcher. */
export interface Slot {
  /** Aborts when the result is no longer wanted. */
  signal: AbortSignal;
  lockRef: JobLock['ref'];
  /** Reports that start-up is over, so that the worker may start another trial. */
  markStarted(): void;
  /** Frees the slot for good. Call it when all that is left is to hand in the result, which only waits on the network. */
  free(): void;
  /** Frees the slot for another job while this one waits, as for its model or a registry's rate limit. */
  freeSlotDuring(waiting: Promise<void>): Promise<void>;
  /** Waits for the worker's other jobs to end. New jobs are then taken only while this one waits for its model. */
  waitUntilAlone(): Promise<void>;
  /** Throws if the job is no longer this worker's. A job that is not completed goes back on its queue. */
  complete(result: unknown): Promise<void>;
}

export interface DispatcherOptions extends ConsumerOptions {
  /** A connection on which the dispatcher waits for jobs. It closes it when it is drained. */
  blockingRedis: Redis;
  slots: number;
  /** How many of the slots may be used now. */
  usableSlots(): number;
  /** Without one, jobs are taken in the order of their queue. */
  picker?: JobPicker;
  /** Whether the worker can run this queue's jobs now. Called before each job is taken. */
  acceptsQueue(queue: string): boolean;
  process(job: Job, slot: Slot): Promise<void>;
}

interface RunningJob {
  queue: string;
  /** The queue whose turn it took. That is its own, unless it was picked for its image. */
  turn: string;
  run: string;
  abort: AbortController;
  /** How many waits, as for its model or a registry, are in progress. While there is one, the job uses no slot. */
  waits: number;
  hasFreedSlot: boolean;
  isAlone: boolean;
  done?: Promise<void>;
}

/** How often an idle worker looks again at its own slots and health. That sends nothing to Redis while the queues are empty. */
const IDLE_POLL_MS = 50;
const FAILURE_PAUSE_MS = 1000;
/** The wait has a limit because the other jobs may be stuck behind a paused model. */
const MAX_WAIT_UNTIL_ALONE_MS = 15 * 60_000;
/**
 * A trial that waits for its model frees its slot, but its container still uses memory, so jobs are capped too. The cap
 * holds back only the models that are keeping a trial waiting, or they would shut out the others.
 */
const MAX_JOBS_PER_SLOT = 3;

/** One pool of slots over all the queues that this worker can serve. */
export class Dispatcher {
  /** A BullMQ worker for each queue, by the queue's name. */
  private readonly consumers = new Map<string, Worker>();
  /** Not keyed by job id, because after a long outage one worker can hold the same job twice. */
  private readonly running = new Set<RunningJob>();
  /** The queues whose last fetch returned as many jobs as were asked for. */
  private readonly backlogged = new Set<string>();
  private readonly startLimiter: StartLimiter;
  private readonly watcher: QueueWatcher;
  private readonly loop: Promise<void>;
  private isTakingJobs = true;
  private wake = (): void => {};

  constructor(private readonly options: DispatcherOptions) {
    this.startLimiter = new StartLimiter(options.slots, () => this.wake());
    this.watcher = new QueueWatcher(options.blockingRedis, options.keys, options.log, {
      hasFreeSlot: () => this.freeCapacity() > 0,
      wake: () => this.wake(),
    });
    this.loop = this.dispatch();
  }

  get runningCount(): number {
    return this.running.size;
  }

  /** The names of the farm's queues. */
  get queues(): ReadonlySet<string> {
    return this.watcher.inUse;
  }

  /** Takes no more jobs, and returns when those under way have ended. */
  async drain(): Promise<void> {
    this.isTakingJobs = false;
    this.watcher.close();
    await this.loop;
    await Promise.all([...this.running].map(({ done }) => done));
    await Promise.all([...this.consumers.values()].map((consumer) => consumer.close(true)));
  }

  /** Abandons the jobs under way, which puts them back on their queues. */
  requeueAll(): void {
    for (const { abort } of this.running) abort.abort();
  }

  private async dispatch(): Promise<void> {
    while (this.isTakingJobs) {
      try {
        if (await this.takeJobs()) continue;
      } catch (error) {
        if (this.isTakingJobs) this.options.log.warn(`could not take a job: ${messageOf(error)}`);
        await sleep(FAILURE_PAUSE_MS);
      }
      await new Promise<void>((resolve) => {
        this.wake = resolve;
        setTimeout(resolve, IDLE_POLL_MS);
      });
    }
  }

  /** How many more jobs the worker may take now. */
  private freeCapacity(): number {
    if (!this.mayTakeJobs()) return 0;
    const working = this.slotHolders().filter(({ waits }) => waits === 0).length;
    return Math.min(this.options.usableSlots() - working, this.startLimiter.available);
  }

  private mayTakeJobs(): boolean {
    return this.isTakingJobs && ![...this.running].some(({ isAlone, waits }) => isAlone && waits === 0);
  }

  /**
   * The queues to fetch from, those whose turns have the fewest running jobs first, so that a slow model holds only its share of
   * the slots. A queue is skipped when many of its trials are waiting for the model, since a few are enough to keep it
   * busy.
   */
  private queuesByPriority(): string[] {
    const { slots, acceptsQueue } = this.options;
    const maxWaiting = this.running.size < MAX_JOBS_PER_SLOT * slots ? slots / 2 : 1;
    return [...this.consumers.keys()]
      .filter((queue) => this.watcher.mayHaveJobs(queue) && acceptsQueue(queue))
      .map((queue) => ({
        queue,
        jobs: this.jobsOf(queue),
        turns: this.slotHolders().filter(({ turn }) => turn === queue).length,
      }))
      .filter(({ jobs }) => jobs.length < slots && jobs.filter(({ waits }) => waits > 0).length < maxWaiting)
      .sort((a, b) => a.turns - b.turns)
      .map(({ queue }) => queue);
  }

  private async takeJobs(): Promise<boolean> {
    if (this.freeCapacity() <= 0) return false;
    await this.syncConsumers();
    const queues = this.queuesByPriority();
    for (const queue of queues) {
      // A backlogged queue is asked for several jobs in one round trip, up to its share. Any other is asked for one.
      const share = Math.min(this.freeCapacity() / queues.length, this.options.slots - this.jobsOf(queue).length);
      const isBulk = this.backlogged.has(queue) && !this.options.picker?.hasImageJobs(queue);
      const count = isBulk ? Math.max(1, Math.floor(share)) : 1;
      const taken = await Promise.all(Array.from({ length: count }, () => this.takeJob(queue, queues)));
      this.backlogged[taken.every(Boolean) ? 'add' : 'delete'](queue);
      if (taken.includes(true)) return true;
      this.watcher.reportEmpty(queue);
    }
    return false;
  }

  private async takeJob(turn: string, queues: string[]): Promise<boolean> {
    const { picker } = this.options;
    const consumer = this.consumers.get(turn) as Worker;
    const token = randomUUID();
    const runs = [...this.running].map(({ run }) => run);
    const job = await (picker?.take(turn, this.consumersOf(queues), token, runs) ??
      consumer.getNextJob(token, { block: false }));
    if (!job) return false;
    // Move the queue to the end of the map, so that equally busy queues take turns.
    this.consumers.delete(turn);
    this.consumers.set(turn, consumer);
    const { queueName: queue, data } = job;
    const running: RunningJob = {
      queue,
      turn,
      run: data.run,
      abort: new AbortController(),
      waits: 0,
      hasFreedSlot: false,
      isAlone: false,
    };
    if (!this.mayTakeJobs()) running.abort.abort();
    this.running.add(running);
    running.done = this.runJob(this.consumers.get(queue) as Worker, job, token, running);
    return true;
  }

  private consumersOf(queues: string[]): Map<string, Worker> {
    return new Map(queues.map((queue) => [queue, this.consumers.get(queue) as Worker]));
  }

  /** The running jobs, without those that are only handing in their results. */
  private slotHolders(): RunningJob[] {
    return [...this.running].filter(({ hasFreedSlot }) => !hasFreedSlot);
  }

  private jobsOf(queue: string): RunningJob[] {
    return this.slotHolders().filter((job) => job.queue === queue);
  }

  /** Opens a consumer for each accepted queue that has jobs, and closes those of queues that are no longer in use. */
  private async syncConsumers(): Promise<void> {
    const { watcher, consumers, options } = this;
    for (const [queue, consumer] of consumers) {
      if (watcher.inUse.has(queue) || [...this.running].some((job) => job.queue === queue)) continue;
      consumers.delete(queue);
      this.backlogged.delete(queue);
      await consumer.close(true);
    }
    for (const queue of watcher.inUse) {
      if (!consumers.has(queue) && watcher.mayHaveJobs(queue) && options.acceptsQueue(queue))
        consumers.set(queue, openConsumer(queue, options));
    }
  }

  private async runJob(consumer: Worker, job: Job, token: string, running: RunningJob): Promise<void> {
    const { redis, lockMs, log, picker, acceptsQueue, process } = this.options;
    using lock = new JobLock(redis, consumer, job, token, lockMs, () => running.abort.abort());
    try {
      using _image = picker?.onStarted(job, () => this.consumersOf([...this.consumers.keys()].filter(acceptsQueue)));
      using start = this.startLimiter.begin();
      if (!running.abort.signal.aborted) await process(job, this.createSlot(running, lock, start.markStarted));
      if (!job.finishedOn) await lock.requeue();
    } catch (error) {
      // The job's lock has expired or soon will, and then another worker gets the trial.
      log.warn({ run: job.data.run, trial: job.data.trial }, `could not finish a job: ${messageOf(error)}`);
    } finally {
      this.running.delete(running);
      this.wake();
    }
  }

  private createSlot(running: RunningJob, lock: JobLock, markStarted: () => void): Slot {
    const { abort } = running;
    return {
      markStarted,
      lockRef: lock.ref,
      signal: abort.signal,
      complete: (result) => lock.complete(result),
      free: () => {
        running.hasFreedSlot = true;
        this.wake();
      },
      freeSlotDuring: (waiting) => {
        running.waits++;
        this.wake();
        return waiting.finally(() => running.waits--);
      },
      waitUntilAlone: async () => {
        running.isAlone = true;
        const others = [...this.running].filter((other) => other !== running).map(({ done }) => done);
        const timeout = sleep(MAX_WAIT_UNTIL_ALONE_MS, null, { ref: false, signal: abort.signal });
        await Promise.race([Promise.all(others), timeout.catch(() => {})]);
      },
    };
  }
}
