import { awakeNow, setAwakeTimeout } from '@evalfarm/shared';

/** Measures the time that counts against the agent's timeout, and calls `onExpiry` when that reaches the limit. */
export class AgentClock {
  private countedMs = 0;
  private runningSince: number | undefined;
  private pauses = 0;
  private cancelTimer = (): void => {};

  constructor(
    public limitMs: number,
    private readonly onExpiry: () => void,
  ) {
    this.adjust(0);
  }

  get elapsedMs(): number {
    return this.countedMs + (this.runningSince === undefined ? 0 : awakeNow() - this.runningSince);
  }

  /** Pauses the clock until `waiting` settles. */
  async excluding<T>(waiting: Promise<T>): Promise<T> {
    this.adjust(1);
    try {
      return await waiting;
    } finally {
      this.adjust(-1);
    }
  }

  /** Takes time off the clock that turned out not to be the agent's, such as that of a failed provider call. */
  refund(ms: number): void {
    this.adjust(0, ms);
  }

  /** Moves the limit, also after it has been reached. */
  extendTo(limitMs: number): void {
    this.limitMs = limitMs;
    this.adjust(0);
  }

  stop(): void {
    this.adjust(Number.POSITIVE_INFINITY);
  }

  /** The clock runs while no pause is open. */
  private adjust(addedPauses: number, refundMs = 0): void {
    this.countedMs = Math.max(0, this.elapsedMs - refundMs);
    this.pauses += addedPauses;
    this.cancelTimer();
    this.runningSince = this.pauses === 0 ? awakeNow() : undefined;
    if (this.pauses === 0) this.cancelTimer = setAwakeTimeout(this.onExpiry, this.limitMs - this.countedMs);
  }
}
