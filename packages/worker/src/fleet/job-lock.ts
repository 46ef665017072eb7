import type { Job, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import keepScript from './keep-lock.lua?raw';

const RENEWALS_PER_LOCK = 6;

/** A worker's hold on one job. Without a processor, BullMQ leaves it to us to keep it and to finish the job. */
export class JobLock {
  /** The key of the job, and the token of the lock on it. */
  readonly claim: { job: string; token: string };
  private readonly timer: NodeJS.Timeout;
  private renewedAt = performance.now();
  private hasStoodStill = false;

  constructor(
    private readonly redis: Redis,
    private readonly source: Worker,
    private readonly job: Job,
    token: string,
    private readonly lockMs: number,
    onLost: () => void,
  ) {
    this.claim = { job: source.toKey(String(job.id)), token };
    this.timer = setInterval(async () => (await this.keep().catch(() => true)) || onLost(), lockMs / RENEWALS_PER_LOCK);
  }

  /** Throws if the job is no longer this worker's. */
  async complete(result: unknown): Promise<void> {
    const move = (): Promise<unknown> => this.job.moveToCompleted(result, this.claim.token, false);
    await move().catch(async (error) => ((await this.keep()) ? move() : Promise.reject(error)));
  }

  async handBack(): Promise<void> {
    await this.job.moveToWait(this.claim.token);
  }

  [Symbol.dispose](): void {
    clearInterval(this.timer);
  }

  /** Paid work outlives an outage of Redis. It does not outlive a frozen worker, whose time limits ran on meanwhile. */
  private async keep(): Promise<boolean> {
    const { redis, source, job, claim, lockMs } = this;
    this.hasStoodStill ||= performance.now() - this.renewedAt > lockMs;
    this.renewedAt = performance.now();
    const args = [String(job.id), claim.token, lockMs, Number(!this.hasStoodStill)];
    return (await redis.eval(keepScript, 2, `${claim.job}:lock`, source.toKey('active'), ...args)) === 1;
  }
}
