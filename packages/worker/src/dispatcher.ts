import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Logger, messageOf, type RedisKeys } from '@evalfarm/shared';
import { type Job, Worker } from 'bullmq';
import type { Redis } from 'ioredis';

export interface DispatchOptions {
  redis: Redis;
  keys: RedisKeys;
  slots: number;
  log: Logger;
  canServe(queue: string): boolean;
  /** Gives the job's result. After `signal`, nobody wants it. */
  process(job: Job, signal: AbortSignal): Promise<unknown>;
}

interface Lane {
  source: Worker;
  busy: number;
}

const LOCK_MS = 30_000;
const IDLE_POLL_MS = 50;
/** BullMQ's default of 1 would fail a job for good because two workers died under it. */
const MAX_STALLS = 3;

/** One pool of slots over all the queues that this worker can serve. */
export class Dispatcher {
  private readonly lanes = new Map<string, Lane>();
  /** By lock token: after a long outage one worker can hold the same job twice. */
  private readonly running = new Map<string, { abort: AbortController; done: Promise<void> }>();
  private readonly loop: Promise<void>;
  private stopping = false;

  constructor(private readonly options: DispatchOptions) {
    this.loop = this.dispatch();
  }

  /** Abandons the jobs under way, and hands them back. */
  async stop(): Promise<void> {
    this.stopping = true;
    for (const { abort } of this.running.values()) abort.abort();
    await this.loop;
    await Promise.all([...this.running.values()].map(({ done }) => done));
    await Promise.all([...this.lanes.values()].map(({ source }) => source.close(true)));
  }

  private async dispatch(): Promise<void> {
    while (!this.stopping) {
      if (this.running.size >= this.options.slots) {
        await Promise.race([...this.running.values()].map(({ done }) => done));
        continue;
      }
      const took = await this.takeJob().catch((error) =>
        this.options.log.warn(`could not take a job: ${messageOf(error)}`),
      );
      if (!took) await sleep(IDLE_POLL_MS);
    }
  }

  /** The queue with the fewest slots goes first, so a slow model holds no more than its share while others wait. */
  private async takeJob(): Promise<boolean> {
    await this.openLanes();
    for (const [queue, lane] of [...this.lanes].sort(([, a], [, b]) => a.busy - b.busy)) {
      const token = randomUUID();
      const job = await lane.source.getNextJob(token, { block: false });
      if (!job) continue;
      // To the back, so that equally busy queues take turns.
      this.lanes.delete(queue);
      this.lanes.set(queue, lane);
      const abort = new AbortController();
      if (this.stopping) abort.abort();
      lane.busy++;
      const done = this.work(job, token, abort).finally(() => {
        lane.busy--;
        this.running.delete(token);
      });
      this.running.set(token, { abort, done });
      return true;
    }
    return false;
  }

  private async openLanes(): Promise<void> {
    const { redis, keys, canServe, log } = this.options;
    for (const queue of await redis.smembers(keys.queues)) {
      if (this.lanes.has(queue) || !canServe(queue)) continue;
      const settings = {
        connection: redis,
        prefix: keys.prefix,
        lockDuration: LOCK_MS,
        maxStalledCount: MAX_STALLS,
        skipVersionCheck: true,
      };
      const source = new Worker(queue, null, settings).on('error', (error) => log.debug({ queue }, messageOf(error)));
      this.lanes.set(queue, { source, busy: 0 });
      await source.startStalledCheckTimer();
    }
  }

  /** Without a processor, BullMQ leaves it to us to keep the lock and to finish the job. */
  private async work(job: Job, token: string, abort: AbortController): Promise<void> {
    const renew = async (): Promise<void> => {
      if ((await job.extendLock(token, LOCK_MS).catch(() => 1)) === 0) abort.abort();
    };
    const renewal = setInterval(renew, LOCK_MS / 4);
    try {
      const result = await this.options.process(job, abort.signal);
      if (abort.signal.aborted) await job.moveToWait(token);
      else await job.moveToCompleted(result, token, false);
    } catch (error) {
      // The lock runs out, and the job goes to the next worker.
      this.options.log.warn({ job: job.id }, `could not finish a job: ${messageOf(error)}`);
    } finally {
      clearInterval(renewal);
    }
  }
}
