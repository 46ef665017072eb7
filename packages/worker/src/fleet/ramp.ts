/** A start that takes longer is waiting for something else than CPU, such as an image. */
const LONGEST_START_MS = 3000;
/** Shorter trials are mostly start, and would only be held up. */
const LONG_TRIAL_MS = 10_000;
const SLOTS_PER_START = 4;

/**
 * Lets a worker start a few trials at a time. Trials that start together share the CPU, so all reach their model late,
 * end together, and do the same to the next ones.
 */
export class Ramp {
  private starting = 0;
  private areTrialsLong = true;

  constructor(
    private readonly slots: number,
    private readonly onRoom: () => void,
  ) {}

  /** How many more may start now. */
  get room(): number {
    return this.areTrialsLong ? Math.ceil(this.slots / SLOTS_PER_START) - this.starting : Number.POSITIVE_INFINITY;
  }

  /** For a job that begins now. `started` may be called any number of times. */
  begin(): { started(): void } & Disposable {
    const begunAt = performance.now();
    let isStarting = true;
    const started = (): void => {
      if (!isStarting) return;
      isStarting = false;
      clearTimeout(timer);
      this.starting--;
      this.onRoom();
    };
    const timer = setTimeout(started, LONGEST_START_MS);
    this.starting++;
    return {
      started,
      [Symbol.dispose]: () => {
        this.areTrialsLong = performance.now() - begunAt > LONG_TRIAL_MS;
        started();
      },
    };
  }
}
