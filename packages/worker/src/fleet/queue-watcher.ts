import { setTimeout as sleep } from 'node:timers/promises';
import { type Logger, messageOf, type RedisKeys } from '@evalfarm/shared';
import type { Redis } from 'ioredis';
import inspectScript from './inspect-queues.lua?raw';

interface EmptyQueue {
  lastEventId: string;
  /** When its first delayed job is due, in milliseconds since 1970. */
  dueAt: number;
}

interface WatchingWorker {
  hasFreeSlot(): boolean;
  /** Called when there may be new jobs. */
  wake(): void;
}

type QueueState = [hasJobs: number, delayedScore: string | null, lastEventId: string];

/** BullMQ scores a delayed job with its due time times this. */
export const DELAYED_SCORE_PER_MS = 0x1000;
/** Also how late a new queue is found if the scheduler is too old to announce it. */
const MAX_WAIT_MS = 1000;
/** A queue with no waiting jobs still has an event for each job that ends. */
const MIN_ROUND_MS = 50;
/** An event's id is Redis's time, so a failover to a clock that is behind could hide one. */
const INSPECT_ALL_MS = 30_000;

/**
 * Knows which of the farm's queues are empty, so that the worker need not ask them for jobs. BullMQ writes an event for
 * every job that it adds or gets back, and one blocking read waits for the events of all the empty queues.
 */
export class QueueWatcher {
  /** The names of the queues in use. */
  inUse = new Set<string>();
  private readonly empty = new Map<string, EmptyQueue>();
  private readonly toInspect = new Set<string>();
  private lastAnnouncementId = '0';
  private listAt = 0;
  private inspectAllAt = 0;
  private isClosed = false;

  /** `redis` is a connection of its own, since the read blocks it. */
  constructor(
    private readonly redis: Redis,
    private readonly keys: RedisKeys,
    private readonly log: Logger,
    private readonly worker: WatchingWorker,
  ) {
    // Redis may have come back from a dump, with jobs that make no new event.
    redis.on('ready', () => {
      [this.listAt, this.inspectAllAt] = [0, 0];
    });
    void this.watch();
  }

  mayHaveJobs(queue: string): boolean {
    return this.inUse.has(queue) && (this.empty.get(queue)?.dueAt ?? 0) <= Date.now();
  }

  /** The queue gave no job. It counts as empty once the next read covers it. */
  reportEmpty(queue: string): void {
    this.toInspect.add(queue);
  }

  close(): void {
    this.isClosed = true;
    this.redis.disconnect();
  }

  private async watch(): Promise<void> {
    while (!this.isClosed) {
      try {
        const pause = this.pause();
        if (performance.now() >= this.listAt) await this.listQueues();
        await this.inspectQueues();
        this.worker.wake();
        await Promise.all([this.waitForEvents(), pause]);
      } catch (error) {
        if (this.isClosed) return;
        this.log.warn(`could not watch the queues: ${messageOf(error)}`);
        this.empty.clear();
        await sleep(MAX_WAIT_MS, null, { ref: false });
      }
    }
  }

  /** A full worker looks seldom. Otherwise each job that ends would wake every worker of a large fleet. */
  private async pause(): Promise<void> {
    const endsAt = performance.now() + MAX_WAIT_MS;
    do await sleep(MIN_ROUND_MS);
    while (!this.isClosed && !this.worker.hasFreeSlot() && performance.now() < endsAt);
  }

  /** The last announcement is read first, so a queue that the list lacks makes a later one. */
  private async listQueues(): Promise<void> {
    const { redis, keys } = this;
    const nextAt = performance.now() + MAX_WAIT_MS;
    const [[last], names] = await Promise.all([
      redis.xrevrange(keys.newQueues, '+', '-', 'COUNT', 1),
      redis.smembers(keys.queues),
    ]);
    const inspectsAll = performance.now() >= this.inspectAllAt;
    if (inspectsAll) this.inspectAllAt = performance.now() + INSPECT_ALL_MS;
    for (const queue of names) {
      const isNew = !this.inUse.has(queue);
      if (isNew || inspectsAll) this.toInspect.add(queue);
      // The worker should not ask it before it is inspected.
      if (isNew) this.empty.set(queue, { lastEventId: '0', dueAt: Number.POSITIVE_INFINITY });
    }
    this.inUse = new Set(names);
    for (const queue of this.empty.keys()) if (!this.inUse.has(queue)) this.empty.delete(queue);
    [this.lastAnnouncementId, this.listAt] = [last?.[0] ?? '0', nextAt];
  }

  private async inspectQueues(): Promise<void> {
    const queues = [...this.toInspect].filter((queue) => this.inUse.has(queue));
    this.toInspect.clear();
    if (queues.length === 0) return;
    const prefixes = queues.map((queue) => this.keys.ofQueue(queue, ''));
    const states = (await this.redis.eval(inspectScript, 0, ...prefixes)) as QueueState[];
    for (const [index, queue] of queues.entries()) {
      const [hasJobs, delayedScore, lastEventId] = states[index] as QueueState;
      const dueAt = Number(delayedScore ?? Number.POSITIVE_INFINITY) / DELAYED_SCORE_PER_MS;
      if (hasJobs) this.empty.delete(queue);
      else this.empty.set(queue, { lastEventId, dueAt });
    }
  }

  private async waitForEvents(): Promise<void> {
    const { redis, keys, empty } = this;
    const queueOf = new Map([...empty.keys()].map((queue) => [keys.ofQueue(queue, 'events'), queue]));
    const streams = [keys.newQueues, ...queueOf.keys()];
    const ids = [this.lastAnnouncementId, ...[...empty.values()].map(({ lastEventId }) => lastEventId)];
    const changed = await redis.xread('COUNT', 1, 'BLOCK', MAX_WAIT_MS, 'STREAMS', ...streams, ...ids);
    for (const [stream] of changed ?? []) {
      if (stream === keys.newQueues) this.listAt = 0;
      else this.toInspect.add(queueOf.get(stream) as string);
    }
  }
}
