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

  /** Hash: a run's `budget` and what it has `spent`, in USD; and for each model that it has given up on, why. */
  runState(run: string): string {
    return `${this.prefix}:run:${run}`;
  }

  /** Hash: when a provider or a model may next be called, and what was learned from its 429s. */
  pace(scope: string): string {
    return `${this.prefix}:pace:${scope}`;
  }

  /** Sorted set: the calls under way to a provider or a model, by when their lease ends. */
  leases(scope: string): string {
    return `${this.prefix}:leases:${scope}`;
  }

  /** Hash: the Pause of each paused model. */
  get pauses(): string {
    return `${this.prefix}:pauses`;
  }

  /** These expire. While `hold` exists, nobody calls the model; while `probe` does, nobody tries a paused one. */
  hold(model: string): string {
    return `${this.prefix}:hold:${model}`;
  }

  probe(model: string): string {
    return `${this.prefix}:probe:${model}`;
  }

  /** String, expiring: what a model's calls are waiting for, in words. */
  waiting(model: string): string {
    return `${this.prefix}:waiting:${model}`;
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
