import { randomUUID } from 'node:crypto';
import { type Logger, messageOf, type RedisKeys } from '@evalfarm/shared';
import { type Job, Worker } from 'bullmq';
import type { Redis } from 'ioredis';

/** What a job has while it runs. */
export interface Slot {
  /** Nobody wants the result any more. */
  signal: AbortSignal;
  /** Lends the slot to other queues while the job waits for its model. */
  idleDuring(waiting: Promise<void>): Promise<void>;
}

export interface DispatchOptions {
  redis: Redis;
  keys: RedisKeys;
  slots: number;
  log: Logger;
  canServe(queue: string): boolean;
  process(job: Job, slot: Slot): Promise<unknown>;
}

interface Running {
  queue: string;
  abort: AbortController;
  waits: number;
  done?: Promise<void>;
}

const LOCK_MS = 30_000;
const IDLE_POLL_MS = 50;
/** BullMQ's default of 1 would fail a job for good because two workers died under it. */
const MAX_STALLS = 3;
/** A trial that waits needs no CPU, but its container keeps its memory. */
const MAX_JOBS_PER_SLOT = 3;

/** One pool of slots over all the queues that this worker can serve. */
export class Dispatcher {
  private readonly sources = new Map<string, Worker>();
  /** Not by job id: after a long outage one worker can hold the same job twice. */
  private readonly running = new Set<Running>();
  private readonly loop: Promise<void>;
  private stopping = false;
  private wake = (): void => {};

  constructor(private readonly options: DispatchOptions) {
    this.loop = this.dispatch();
  }

  /** Abandons the jobs under way, and hands them back. */
  async stop(): Promise<void> {
    this.stopping = true;
    for (const { abort } of this.running) abort.abort();
    await this.loop;
    await Promise.all([...this.running].map(({ done }) => done));
    await Promise.all([...this.sources.values()].map((source) => source.close(true)));
  }

  private async dispatch(): Promise<void> {
    while (!this.stopping) {
      const took = await this.takeJob().catch((error) =>
        this.options.log.warn(`could not take a job: ${messageOf(error)}`),
      );
      if (took) continue;
      await new Promise<void>((resolve) => {
        this.wake = resolve;
        setTimeout(resolve, IDLE_POLL_MS);
      });
    }
  }

  /**
   * The queue with the fewest slots goes first, so a slow model holds no more than its share.
   * One with many trials that wait for their model is passed over. A few are needed to keep the model busy.
   */
  private queuesInTurn(): string[] {
    const { slots } = this.options;
    const jobsOf = (queue: string): Running[] => [...this.running].filter((job) => job.queue === queue);
    return [...this.sources.keys()]
      .map((queue) => ({ queue, jobs: jobsOf(queue) }))
      .filter(({ jobs }) => jobs.length < slots && jobs.filter(({ waits }) => waits > 0).length < slots / 2)
      .sort((a, b) => a.jobs.length - b.jobs.length)
      .map(({ queue }) => queue);
  }

  private async takeJob(): Promise<boolean> {
    const { slots } = this.options;
    const working = [...this.running].filter(({ waits }) => waits === 0).length;
    if (working >= slots || this.running.size >= MAX_JOBS_PER_SLOT * slots) return false;
    await this.openSources();
    for (const queue of this.queuesInTurn()) {
      const source = this.sources.get(queue) as Worker;
      const token = randomUUID();
      const job = await source.getNextJob(token, { block: false });
      if (!job) continue;
      // To the back, so that equally busy queues take turns.
      this.sources.delete(queue);
      this.sources.set(queue, source);
      const running: Running = { queue, abort: new AbortController(), waits: 0 };
      if (this.stopping) running.abort.abort();
      this.running.add(running);
      running.done = this.work(job, token, running);
      return true;
    }
    return false;
  }

  private async openSources(): Promise<void> {
    const { redis, keys, canServe, log } = this.options;
    for (const queue of await redis.smembers(keys.queues)) {
      if (this.sources.has(queue) || !canServe(queue)) continue;
      const settings = {
        connection: redis,
        prefix: keys.prefix,
        lockDuration: LOCK_MS,
        maxStalledCount: MAX_STALLS,
        skipVersionCheck: true,
      };
      const source = new Worker(queue, null, settings).on('error', (error) => log.debug({ queue }, messageOf(error)));
      this.sources.set(queue, source);
      await source.startStalledCheckTimer();
    }
  }

  /** Without a processor, BullMQ leaves it to us to keep the lock and to finish the job. */
  private async work(job: Job, token: string, running: Running): Promise<void> {
    const { abort } = running;
    const renew = async (): Promise<void> => {
      if ((await job.extendLock(token, LOCK_MS).catch(() => 1)) === 0) abort.abort();
    };
    const renewal = setInterval(renew, LOCK_MS / 4);
    const idleDuring = (waiting: Promise<void>): Promise<void> => {
      running.waits++;
      this.wake();
      return waiting.finally(() => running.waits--);
    };
    try {
      const result = await this.options.process(job, { signal: abort.signal, idleDuring });
      if (abort.signal.aborted) await job.moveToWait(token);
      else await job.moveToCompleted(result, token, false);
    } catch (error) {
      // The lock runs out, and the job goes to the next worker.
      this.options.log.warn({ job: job.id }, `could not finish a job: ${messageOf(error)}`);
    } finally {
      clearInterval(renewal);
      this.running.delete(running);
      this.wake();
    }
  }
}
