import { BUDGET_SPENT, CutOff, Fault, type RedisKeys, stoppedJobField, type TrialJob } from '@evalfarm/shared';
import type { Redis } from 'ioredis';

const STOPPED = 'the run was stopped';
const POLL_MS = 1000;

/**
 * Reads from Redis whether a run still wants a trial. Once the budget is spent no new call starts, but calls in flight
 * may overshoot it.
 */
export class RunState {
  private readonly key: string;
  private readonly jobField: string;

  /** With `job`, it also notices when that one trial is cancelled. */
  constructor(
    private readonly redis: Redis,
    keys: RedisKeys,
    run: string,
    private readonly model: string | undefined,
    job?: Pick<TrialJob, 'trial' | 'round'>,
  ) {
    this.key = keys.runState(run);
    this.jobField = job ? stoppedJobField(job) : '';
  }

  /** Why the trial must stop, if it must: the run was stopped, has spent its budget or has given up on the model. */
  async reasonToStop(): Promise<Fault | undefined> {
    const [open, budget, spent, givenUp, stopped] = await this.redis.hmget(
      this.key,
      'open',
      'budget',
      'spent',
      this.model ?? '',
      this.jobField,
    );
    if (stopped || !open) return new CutOff(stopped ?? STOPPED);
    if (this.model && budget && Number(spent) >= Number(budget)) return new CutOff(BUDGET_SPENT);
    return givenUp ? new Fault('provider', givenUp, false) : undefined;
  }

  /** The run's `--patience`. */
  async patienceMs(): Promise<number> {
    return Number(await this.redis.hget(this.key, 'patience'));
  }

  /** Returns a signal that aborts when `parent` does, or when the run or the job is stopped. */
  watch(parent: AbortSignal): Disposable & { signal: AbortSignal } {
    const abort = new AbortController();
    const stop = (): void => abort.abort(new CutOff(STOPPED));
    const poll = async (): Promise<void> => {
      if (this.redis.status !== 'ready') return;
      const [open, stopped] = await this.redis.hmget(this.key, 'open', this.jobField).catch(() => ['1']);
      if (stopped || !open) abort.abort(new CutOff(stopped ?? STOPPED));
    };
    const timer = setInterval(poll, POLL_MS);
    parent.addEventListener('abort', stop);
    if (parent.aborted) stop();
    return { signal: abort.signal, [Symbol.dispose]: () => clearInterval(timer) };
  }

  /**
   * Adds to the run's spending. No need to wait: Redis keeps a connection's order, so this worker's next read sees it.
   */
  spend(usd: number): void {
    this.redis.hincrbyfloat(this.key, 'spent', usd.toFixed(12)).catch(() => {});
  }
}
