import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Logger, messageOf, type RedisKeys } from '@evalfarm/shared';
import { type Job, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import { JobLock } from './job-lock.ts';
import { Ramp } from './ramp.ts';

/** What a job has while it runs. */
export interface Slot {
  /** Nobody wants the result any more. */
  signal: AbortSignal;
  claim: JobLock['claim'];
  /** The agent is at work, so the worker may start another. */
  started(): void;
  /** Lends the slot to other queues while the job waits for its model. */
  idleDuring(waiting: Promise<void>): Promise<void>;
  /** Waits for the worker's other jobs to end, and keeps new ones out except while it waits for its model. */
  beAlone(): Promise<void>;
  /** Throws if the job is no longer this worker's. A job that is not completed goes back on its queue. */
  complete(result: unknown): Promise<void>;
}

export interface DispatchOptions {
  redis: Redis;
  keys: RedisKeys;
  slots: number;
  /** How long a job stays this worker's after its last sign of life. */
  lockMs: number;
  log: Logger;
  /** Asked before each job. */
  takes(queue: string): boolean;
  process(job: Job, slot: Slot): Promise<void>;
}

interface Running {
  queue: string;
  abort: AbortController;
  waits: number;
  isAlone: boolean;
  done?: Promise<void>;
}

const IDLE_POLL_MS = 50;
const FAILURE_PAUSE_MS = 1000;
/** The other jobs may be waiting for a paused model. */
const LONGEST_WAIT_TO_BE_ALONE_MS = 15 * 60_000;
/** A trial that waits needs no CPU, but its container keeps its memory. */
const MAX_JOBS_PER_SLOT = 3;

/** One pool of slots over all the queues that this worker can serve. */
export class Dispatcher {
  private readonly sources = new Map<string, Worker>();
  /** Not by job id: after a long outage one worker can hold the same job twice. */
  private readonly running = new Set<Running>();
  /** The queues that last gave all that was asked for. */
  private readonly flowing = new Set<string>();
  private readonly ramp: Ramp;
  private readonly loop: Promise<void>;
  private followedAt = 0;
  private isTaking = true;
  private wake = (): void => {};

  constructor(private readonly options: DispatchOptions) {
    this.ramp = new Ramp(options.slots, () => this.wake());
    this.loop = this.dispatch();
  }

  get jobs(): number {
    return this.running.size;
  }

  /** Takes no more jobs, and returns when those under way have ended. */
  async drain(): Promise<void> {
    this.isTaking = false;
    await this.loop;
    await Promise.all([...this.running].map(({ done }) => done));
    await Promise.all([...this.sources.values()].map((source) => source.close(true)));
  }

  /** Abandons the jobs under way, which puts them back on their queues. */
  handBack(): void {
    for (const { abort } of this.running) abort.abort();
  }

  private async dispatch(): Promise<void> {
    while (this.isTaking) {
      try {
        if (await this.takeJobs()) continue;
      } catch (error) {
        if (this.isTaking) this.options.log.warn(`could not take a job: ${messageOf(error)}`);
        await sleep(FAILURE_PAUSE_MS);
      }
      await new Promise<void>((resolve) => {
        this.wake = resolve;
        setTimeout(resolve, IDLE_POLL_MS);
      });
    }
  }

  /** For how many more jobs. */
  private room(): number {
    const { slots } = this.options;
    if (!this.isOpen()) return 0;
    const working = [...this.running].filter(({ waits }) => waits === 0).length;
    return Math.min(slots - working, MAX_JOBS_PER_SLOT * slots - this.running.size, this.ramp.room);
  }

  private isOpen(): boolean {
    return this.isTaking && ![...this.running].some(({ isAlone, waits }) => isAlone && waits === 0);
  }

  /**
   * The queue with the fewest slots goes first, so a slow model holds no more than its share.
   * One with many trials that wait for their model is passed over. A few are needed to keep the model busy.
   */
  private queuesInTurn(): string[] {
    const { slots, takes } = this.options;
    return [...this.sources.keys()]
      .filter(takes)
      .map((queue) => ({ queue, jobs: this.jobsOf(queue) }))
      .filter(({ jobs }) => jobs.length < slots && jobs.filter(({ waits }) => waits > 0).length < slots / 2)
      .sort((a, b) => a.jobs.length - b.jobs.length)
      .map(({ queue }) => queue);
  }

  private async takeJobs(): Promise<boolean> {
    if (this.room() <= 0) return false;
    if (performance.now() - this.followedAt >= IDLE_POLL_MS) await this.followQueues();
    const queues = this.queuesInTurn();
    for (const queue of queues) {
      // One round trip brings several, but no more than the queue's share, and an empty queue is asked only once.
      const room = Math.min(this.room() / queues.length, this.options.slots - this.jobsOf(queue).length);
      const count = this.flowing.has(queue) ? Math.max(1, Math.floor(room)) : 1;
      const taken = await Promise.all(Array.from({ length: count }, () => this.takeJob(queue)));
      this.flowing[taken.every(Boolean) ? 'add' : 'delete'](queue);
      if (taken.includes(true)) return true;
    }
    return false;
  }

  private async takeJob(queue: string): Promise<boolean> {
    const source = this.sources.get(queue) as Worker;
    const token = randomUUID();
    const job = await source.getNextJob(token, { block: false });
    if (!job) return false;
    // To the back, so that equally busy queues take turns.
    this.sources.delete(queue);
    this.sources.set(queue, source);
    const running: Running = { queue, abort: new AbortController(), waits: 0, isAlone: false };
    if (!this.isOpen()) running.abort.abort();
    this.running.add(running);
    running.done = this.work(source, job, token, running);
    return true;
  }

  private jobsOf(queue: string): Running[] {
    return [...this.running].filter((job) => job.queue === queue);
  }

  private async followQueues(): Promise<void> {
    const { redis, keys, takes, lockMs, log } = this.options;
    this.followedAt = performance.now();
    const inUse = await redis.smembers(keys.queues);
    for (const [queue, source] of this.sources) {
      if (inUse.includes(queue) || this.jobsOf(queue).length > 0) continue;
      this.sources.delete(queue);
      this.flowing.delete(queue);
      await source.close(true);
    }
    for (const queue of inUse) {
      if (this.sources.has(queue) || !takes(queue)) continue;
      const settings = { connection: redis, prefix: keys.prefix, lockDuration: lockMs, skipVersionCheck: true };
      const source = new Worker(queue, null, settings).on('error', (error) => log.debug({ queue }, messageOf(error)));
      this.sources.set(queue, source);
    }
  }

  private async work(source: Worker, job: Job, token: string, running: Running): Promise<void> {
    const { redis, lockMs, log, process } = this.options;
    using lock = new JobLock(redis, source, job, token, lockMs, () => running.abort.abort());
    try {
      using start = this.ramp.begin();
      if (!running.abort.signal.aborted) await process(job, this.slotOf(running, lock, start.started));
      if (!job.finishedOn) await lock.handBack();
    } catch (error) {
      // The lock has run out, or will, and the trial goes to the next worker.
      log.warn({ run: job.data.run, trial: job.data.trial }, `could not finish a job: ${messageOf(error)}`);
    } finally {
      this.running.delete(running);
      this.wake();
    }
  }

  private slotOf(running: Running, lock: JobLock, started: () => void): Slot {
    const { abort } = running;
    return {
      started,
      claim: lock.claim,
      signal: abort.signal,
      complete: (result) => lock.complete(result),
      idleDuring: (waiting) => {
        running.waits++;
        this.wake();
        return waiting.finally(() => running.waits--);
      },
      beAlone: async () => {
        running.isAlone = true;
        const others = [...this.running].filter((other) => other !== running).map(({ done }) => done);
        const patience = sleep(LONGEST_WAIT_TO_BE_ALONE_MS, null, { ref: false, signal: abort.signal });
        await Promise.race([Promise.all(others), patience.catch(() => {})]);
      },
    };
  }
}
