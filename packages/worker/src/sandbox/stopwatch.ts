import { awakeNow, Fault, formatDuration, setAwakeTimeout } from '@evalfarm/shared';

/** A limit is not put off for less than this. */
export const NEGLIGIBLE_MS = 50;
/** Starvation may stretch a limit by this much. Beyond that, the trial is better off retried, perhaps elsewhere. */
const MAX_STRETCH = { factor: 10, leastMs: 30 * 60_000 };

/** Measures a container's time from now on, without the time that a busy host or a frozen worker takes from it. */
export class Stopwatch {
  private readonly startedAt = awakeNow();

  /** The default is for work that has no container. */
  constructor(private readonly starvedMsInLast: (ms: number) => Promise<number> = async () => 0) {}

  get wallMs(): number {
    return awakeNow() - this.startedAt;
  }

  /** The time that has been taken from the container so far. Throws a Fault if that is far more than `limitMs`. */
  async starvedMs(limitMs = Number.POSITIVE_INFINITY): Promise<number> {
    const starvedMs = await this.starvedMsInLast(this.wallMs);
    if (starvedMs <= Math.max(MAX_STRETCH.factor * limitMs, MAX_STRETCH.leastMs)) return starvedMs;
    throw new Fault(
      'sandbox',
      `the engine's host is too busy: it kept the trial waiting ${formatDuration(starvedMs)}`,
      true,
    );
  }

  /** At least this much is left of `limitMs`. It is 0 only when the limit has truly passed. */
  async remainingMs(limitMs: number): Promise<number> {
    const { wallMs } = this;
    if (wallMs < limitMs) return limitMs - wallMs;
    const leftMs = limitMs - wallMs + (await this.starvedMs(limitMs));
    return leftMs > NEGLIGIBLE_MS ? leftMs : 0;
  }

  /** Settles as `work` does, unless `limitMs` passes first. */
  async race<T>(work: Promise<T>, limitMs: number, timeoutError: () => Error): Promise<T> {
    let cancel = (): void => {};
    try {
      for (let leftMs = limitMs; leftMs > 0; leftMs = await this.remainingMs(limitMs)) {
        const due = new Promise<undefined>((resolve) => {
          cancel = setAwakeTimeout(() => resolve(undefined), leftMs);
        });
        const finished = await Promise.race([work.then((value) => ({ value })), due]);
        if (finished) return finished.value;
      }
      throw timeoutError();
    } finally {
      cancel();
    }
  }
}
