import { type Logger, messageOf, type RedisKeys } from '@evalfarm/shared';
import { Worker } from 'bullmq';
import type { Redis } from 'ioredis';

export interface ConsumerOptions {
  redis: Redis;
  keys: RedisKeys;
  /** How long a job's lock lasts after its last renewal. */
  lockMs: number;
  log: Logger;
}

/** BullMQ would open a connection for each queue, to block on. A large fleet would use up Redis's connections. */
class Consumer extends Worker {
  protected override createBackend(): void {
    this.backend = this.backendFactory(this.name, this.opts);
  }
}

/** A BullMQ worker that takes no job by itself, and never blocks. */
export function openConsumer(queue: string, { redis, keys, lockMs, log }: ConsumerOptions): Worker {
  const settings = { connection: redis, prefix: keys.prefix, lockDuration: lockMs, skipVersionCheck: true };
  return new Consumer(queue, null, settings).on('error', (error) => log.debug({ queue }, messageOf(error)));
}
