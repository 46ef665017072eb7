import { Redis } from 'ioredis';

export const DEFAULT_PREFIX = 'evalfarm';

/** A farm's Redis: a `redis://` URL or the path of a Unix socket, and the prefix of its keys. */
export interface FarmAddress {
  url: string;
  prefix: string;
}

export function connectRedis(url: string): Redis {
  // BullMQ demands that commands wait out a lost connection.
  const redis = new Redis(url, { maxRetriesPerRequest: null });
  // ioredis reconnects by itself, and would print each failed try.
  redis.on('error', () => {});
  return redis;
}

/** Every key of ours that is not BullMQ's. */
export class RedisKeys {
  constructor(readonly prefix: string) {}

  /** Set: the names of the queues in use. */
  get queues(): string {
    return `${this.prefix}:queues`;
  }

  /** Stream: AttemptEvents, until they are stored. */
  get events(): string {
    return `${this.prefix}:events`;
  }

  /** Hash: the blobs that a run's jobs refer to. */
  runBlobs(run: string): string {
    return `${this.prefix}:blobs:${run}`;
  }

  /** Hash: an attempt's trace and snapshots, until they are stored. */
  artifacts(attempt: string): string {
    return `${this.prefix}:artifacts:${attempt}`;
  }

  /** String: the time from which a provider may be called again. */
  pace(provider: string): string {
    return `${this.prefix}:pace:${provider}`;
  }
}

const NO_MODEL_QUEUE = 'no-model';

/** BullMQ forbids ":" in a name. A model's name always holds "/", so none can take the other queue's. */
export function queueName(model: string | null): string {
  return model === null ? NO_MODEL_QUEUE : encodeURIComponent(model);
}

export function queueModel(queue: string): string | null {
  return queue === NO_MODEL_QUEUE ? null : decodeURIComponent(queue);
}
