/** The names of all evalfarm's Redis keys. */
export class RedisKeys {
  constructor(readonly prefix: string) {}

  /**
   * Hash: the `store` that the farm's work belongs to, `room`, the bytes allowed for results not yet stored, and
   * `trace-budget`, those for `tracePieces`.
   */
  get farm(): string {
    return `${this.prefix}:farm`;
  }

  /** String, expiring: the scheduler's lock. It names the one process that schedules for the farm's store. */
  get lease(): string {
    return `${this.prefix}:lease`;
  }

  /** Hash: the open runs, each with the bytes that its blobs may take in Redis. */
  get runs(): string {
    return `${this.prefix}:runs`;
  }

  /** Hash: the WorkerInfo of each worker that has joined and not left. */
  get workers(): string {
    return `${this.prefix}:workers`;
  }

  /** String, expiring: exists while the worker's heartbeat is recent. */
  alive(worker: string): string {
    return `${this.prefix}:alive:${worker}`;
  }

  /** Set: the ids of the surveys that a scheduler is waiting for. */
  get surveys(): string {
    return `${this.prefix}:surveys`;
  }

  /** Hash, expiring: a Survey, and each worker's reply. */
  survey(id: string): string {
    return `${this.prefix}:survey:${id}`;
  }

  /** Hash: the Reservation of each attempt whose result is not yet stored. */
  get reservations(): string {
    return `${this.prefix}:reservations`;
  }

  /** Number: the total bytes of those reservations. */
  get reservedBytes(): string {
    return `${this.prefix}:reserved-bytes`;
  }

  /** Set: the names of the queues in use. */
  get queues(): string {
    return `${this.prefix}:queues`;
  }

  /** Stream: gets an entry whenever a name is added to `queues`, which wakes the workers. */
  get newQueues(): string {
    return `${this.prefix}:new-queues`;
  }

  /** One of BullMQ's keys for a queue, such as its `events`. */
  ofQueue(queue: string, name: string): string {
    return `${this.prefix}:${queue}:${name}`;
  }

  /** Stream: AttemptEvents, until they are stored. */
  get events(): string {
    return `${this.prefix}:events`;
  }

  /** List: the TracePieces of running attempts, until they are stored. */
  get tracePieces(): string {
    return `${this.prefix}:trace-pieces`;
  }

  /** Number: the total bytes of those pieces. */
  get traceBytes(): string {
    return `${this.prefix}:trace-bytes`;
  }

  /** Hash: the blobs that a run's jobs refer to, unless the run is streamed. */
  runBlobs(run: string): string {
    return `${this.prefix}:blobs:${run}`;
  }

  /** Sorted set: the pieces of a streamed run's blobs that workers wait for, scored by when they asked. */
  pieceRequests(run: string): string {
    return `${this.prefix}:piece-requests:${run}`;
  }

  /** Hash: the pieces that the scheduler has served, until their workers take them. */
  pieces(run: string): string {
    return `${this.prefix}:pieces:${run}`;
  }

  /** Hash: how each test's reference solution did in this run, as a control. */
  controls(run: string): string {
    return `${this.prefix}:controls:${run}`;
  }

  /** String, expiring: exists while a worker runs that control. */
  controlClaim(run: string, control: string): string {
    return `${this.prefix}:control-claim:${run}:${control}`;
  }

  /** Hash: the worker that has, or is fetching, each of a run's images. */
  imageClaims(run: string): string {
    return `${this.prefix}:image-claims:${run}`;
  }

  /** Hash: an attempt's trace and snapshots, until they are stored. */
  artifacts(attempt: string): string {
    return `${this.prefix}:artifacts:${attempt}`;
  }

  /**
   * Hash: whether a run is `open`, its `budget` and what it has `spent` in USD, and by model, why it gave up on it.
   * Its `window` is the bytes that its pieces may take, or 0 if it is not streamed. See also `stoppedJobField`.
   */
  runState(run: string): string {
    return `${this.prefix}:run:${run}`;
  }

  /** Hash: when a provider or a model may next be called, and what was learned from its 429s. */
  rateLimit(scope: string): string {
    return `${this.prefix}:pace:${scope}`;
  }

  /** Hash, expiring: the last second's calls to a provider or a model, and what each used of one rate. */
  lastSecond(scope: string, rate: 'requests' | 'tokens'): string {
    return `${this.prefix}:last-second:${rate}:${scope}`;
  }

  /** Hash, expiring: the limits that a model's replies have reported in their headers, and what is left of each. */
  learnedLimits(model: string): string {
    return `${this.prefix}:learned-limits:${model}`;
  }

  /** Sorted set: the calls in flight to a provider or a model, scored by when their lease expires. */
  leases(scope: string): string {
    return `${this.prefix}:leases:${scope}`;
  }

  /** Hash: the Pause of each paused model. */
  get pauses(): string {
    return `${this.prefix}:pauses`;
  }

  /** String, expiring: while it exists, no worker calls the model. */
  backOff(model: string): string {
    return `${this.prefix}:hold:${model}`;
  }

  /** String, expiring: while it exists, no worker sends another probe call to the paused model. */
  probe(model: string): string {
    return `${this.prefix}:probe:${model}`;
  }

  /** String, expiring: what a model's calls are waiting for, in words. */
  waiting(model: string): string {
    return `${this.prefix}:waiting:${model}`;
  }
}

/** The field of a run's state that says why one of its jobs must stop. */
export function stoppedJobField({ trial, round }: { trial: string; round: number }): string {
  return `stopped ${trial} ${round}`;
}

const NO_MODEL_QUEUE = 'no-model';

/**
 * Encodes the model's name, since BullMQ forbids ":". That name always has a "/", so it cannot equal NO_MODEL_QUEUE.
 */
export function queueName(model: string | null): string {
  return model === null ? NO_MODEL_QUEUE : encodeURIComponent(model);
}

export function queueModel(queue: string): string | null {
  return queue === NO_MODEL_QUEUE ? null : decodeURIComponent(queue);
}
