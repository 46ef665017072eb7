import { connectRedis, type FarmAddress, queueName, RedisKeys } from '@evalfarm/shared';
import { Queue } from 'bullmq';
import type { Redis } from 'ioredis';

/** The scheduler's connection to a farm's Redis, with a queue for each model in use. */
export class Queues {
  readonly redis: Redis;
  readonly keys: RedisKeys;
  private readonly open = new Map<string, Queue>();

  constructor({ url, prefix }: FarmAddress) {
    this.redis = connectRedis(url);
    this.keys = new RedisKeys(prefix);
  }

  of(model: string | null): Queue {
    const name = queueName(model);
    // Nobody reads BullMQ's event streams, so they are kept short.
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

  [Symbol.dispose](): void {
    this.redis.disconnect();
  }
}
