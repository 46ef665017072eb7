import type { RedisKeys } from '@evalfarm/shared';
import type { Redis } from 'ioredis';
import { Fault } from '../fault.ts';

/** The run's budget is spent. The trial gets no score, and stays pending. */
export class CutOff extends Fault {
  constructor() {
    super('provider', "the run's budget is spent", false);
  }
}

/** Whether a run still wants calls to a model. Calls under way may overshoot its budget; no new one starts. */
export class RunGate {
  constructor(
    private readonly redis: Redis,
    private readonly keys: RedisKeys,
    private readonly run: string,
    private readonly model: string,
  ) {}

  /** Why not, if it does not. */
  async objection(): Promise<Fault | undefined> {
    const [budget, spent, givenUp] = await this.redis.hmget(
      this.keys.runState(this.run),
      'budget',
      'spent',
      this.model,
    );
    if (budget && Number(spent) >= Number(budget)) return new CutOff();
    return givenUp ? new Fault('provider', givenUp, false) : undefined;
  }

  /** Redis keeps a connection's order, so this worker's next look already sees it. */
  spend(usd: number): void {
    this.redis.hincrbyfloat(this.keys.runState(this.run), 'spent', usd.toFixed(12)).catch(() => {});
  }
}
