import {
  BULK_SOCKET_TIMEOUT_MS,
  connectRedis,
  type FarmAddress,
  openRedis,
  queueName,
  RedisKeys,
} from '@evalfarm/shared';
import { type JobType, Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import addScript from './add-queues.lua?raw';

export const UNFINISHED_STATES: JobType[] = ['wait', 'prioritized', 'delayed', 'active'];

/**
 * A trial's `round` goes up each time that it needs a new job, as after an error, a lost worker or a resume.
 * It is part of the job's id, since BullMQ ignores a new job whose id it already has.
 */
export function jobIdOf({ id, round }: { id: string; round: number }): string {
  return `${id}-${round}`;
}

export function parseJobId(jobId: string): { run: string; trial: string; round: number } {
  const trial = jobId.slice(0, jobId.lastIndexOf('-'));
  return { run: trial.slice(0, trial.lastIndexOf('.')), trial, round: Number(jobId.slice(trial.length + 1)) };
}

/** The scheduler's connection to a farm's Redis, with a queue for each model in use. */
export class Queues {
  private readonly open = new Map<string, Queue>();

  private constructor(
    readonly redis: Redis,
    /** A second connection, with a longer timeout, for large writes that Redis takes long to answer. */
    readonly bulk: Redis,
    readonly keys: RedisKeys,
  ) {}

  static async connect({ url, prefix }: FarmAddress): Promise<Queues> {
    return new Queues(await openRedis(url), connectRedis(url, BULK_SOCKET_TIMEOUT_MS), new RedisKeys(prefix));
  }

  of(model: string | null): Queue {
    return this.named(queueName(model));
  }

  named(name: string): Queue {
    // Workers only ask whether a queue has a new event, so few are kept.
    const options = {
      connection: this.redis,
      prefix: this.keys.prefix,
      skipVersionCheck: true,
      streams: { events: { maxLen: 10 } },
    };
    const queue = this.open.get(name) ?? new Queue(name, options).on('error', () => {});
    this.open.set(name, queue);
    return queue;
  }

  all(): Queue[] {
    return [...this.open.values()];
  }

  /** Puts the queues on the farm's list, where workers find them. */
  async announce(queues: Queue[]): Promise<void> {
    if (queues.length > 0)
      await this.redis.eval(addScript, 2, this.keys.queues, this.keys.newQueues, ...queues.map(({ name }) => name));
  }

  /** Closes the other models' queues if they have no job, and takes them off the farm's list, so that they cost nothing. */
  async closeEmptyExcept(models: (string | null)[]): Promise<void> {
    const needed = new Set(models.map(queueName));
    const closeIfEmpty = async (queue: Queue): Promise<void> => {
      if ((await queue.getJobCountByTypes(...UNFINISHED_STATES, 'completed')) > 0) return;
      this.open.delete(queue.name);
      await Promise.all([this.redis.srem(this.keys.queues, queue.name), queue.close()]);
    };
    await Promise.all(this.all().flatMap((queue) => (needed.has(queue.name) ? [] : closeIfEmpty(queue))));
  }

  [Symbol.dispose](): void {
    this.redis.disconnect();
    this.bulk.disconnect();
  }
}
