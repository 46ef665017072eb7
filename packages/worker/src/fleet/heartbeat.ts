import {
  declineReason,
  type Logger,
  listWorkers,
  messageOf,
  queueModel,
  type RedisKeys,
  type WorkerInfo,
} from '@evalfarm/shared';
import type { Redis } from 'ioredis';

export interface HeartbeatOptions {
  redis: Redis;
  keys: RedisKeys;
  id: string;
  /** The worker counts as gone after this long without a heartbeat. */
  lockMs: number;
  log: Logger;
  describe(): Pick<WorkerInfo, 'state' | 'trouble' | 'slots' | 'running' | 'imageTasks'>;
  /** The names of the farm's queues. */
  queues(): Iterable<string>;
  /** Throws if the worker lacks the model's provider or key. */
  assertCanCallModel(model: string): void;
}

const HEARTBEAT_MS = 1000;
/** How long a model stays declined. After that its queue may hold other jobs, or its provider may answer again. */
const DECLINE_MS = 30_000;

/** Tells the farm that this worker is alive, and which models it leaves to others. */
export class Heartbeat {
  private readonly declined = new Map<string | null, { reason: string; until: number }>();
  private readonly timer = setInterval(() => this.sendUnlessPending(), HEARTBEAT_MS);
  /** The worker's config and keys never change, so each model is checked once. */
  private readonly callable = new Set<string | null>([null]);
  private isSending = false;

  constructor(private readonly options: HeartbeatOptions) {
    this.sendUnlessPending();
  }

  /** Why this worker is not taking the model's trials now, or undefined if it is. */
  reasonToDecline(model: string | null): string | undefined {
    const declined = this.declined.get(model);
    if (declined && declined.until > performance.now()) return declined.reason;
    if (this.callable.has(model)) return undefined;
    try {
      this.options.assertCanCallModel(model as string);
      this.callable.add(model);
      return undefined;
    } catch (error) {
      this.decline(model, messageOf(error), Number.POSITIVE_INFINITY);
      return messageOf(error);
    }
  }

  decline(model: string | null, reason: string, forMs = DECLINE_MS): void {
    if (this.declined.get(model)?.reason !== reason)
      this.options.log.info({ model }, `leaving ${model ?? 'some trials'} to other workers: ${reason}`);
    this.declined.set(model, { reason, until: performance.now() + forMs });
  }

  /**
   * Declines a model if another worker serves it, and returns whether it did. This keeps one worker's bad key from
   * pausing the model for the whole farm.
   */
  async declineModel(model: string, reason: string): Promise<boolean> {
    const { redis, keys, id } = this.options;
    const othersServe = async (): Promise<boolean> =>
      (await listWorkers(redis, keys)).live.some((worker) => worker.id !== id && !declineReason(worker, model));
    if (!(await othersServe())) return false;
    // Publish the decline and then check again, so that two workers cannot each leave the model to the other.
    this.decline(model, reason);
    await this.send();
    if (await othersServe()) return true;
    this.decline(model, reason, 0);
    return false;
  }

  async deregister(): Promise<void> {
    const { redis, keys, id } = this.options;
    clearInterval(this.timer);
    await Promise.all([redis.hdel(keys.workers, id), redis.del(keys.alive(id))]);
  }

  /** Skips the heartbeat if the last one is still unanswered, so that they do not pile up during a Redis outage. */
  private sendUnlessPending(): void {
    if (this.isSending) return;
    this.isSending = true;
    void this.send()
      .catch((error) => this.options.log.debug(`no heartbeat: ${messageOf(error)}`))
      .finally(() => {
        this.isSending = false;
      });
  }

  private async send(): Promise<void> {
    const { redis, keys, id, lockMs, describe, queues } = this.options;
    const models = new Set([...Array.from(queues(), queueModel), ...this.declined.keys()]);
    const declines = [...models].flatMap((model) => {
      const reason = this.reasonToDecline(model);
      return reason ? { model, reason } : [];
    });
    const info: WorkerInfo = { id, ...describe(), declines, answersSurveys: true, seenAt: Date.now() };
    await Promise.all([redis.set(keys.alive(id), 1, 'PX', lockMs), redis.hset(keys.workers, id, JSON.stringify(info))]);
  }
}
