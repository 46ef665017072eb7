import { type Logger, plural } from '@evalfarm/shared';

/** The threads that may want each core. A worker with its default slots stays below this by itself. */
const SATURATED_LOAD_PER_CPU = 6;
/** For tests that wait for a number of trials at once, while other tests keep the machine busy. */
const USES_ALL_SLOTS = Boolean(process.env.EVALFARM_TEST_ALL_SLOTS);
const REFRESH_MS = 2000;
/** Trials without a container report nothing, so an old figure would hold them back for ever. */
const MAX_AGE_MS = 30_000;
const WARN_EVERY_MS = 10 * 60_000;

/** How busy the engine's host is. Containers report it, since the engine may be on another machine. */
export class HostLoad {
  /** Each of these asks a running container to report again. */
  readonly sources = new Set<() => unknown>();
  private load = 0;
  private askedAt = 0;
  private warnedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly cpus: number,
    private readonly log: Pick<Logger, 'warn'>,
  ) {}

  get isSaturated(): boolean {
    return this.load > SATURATED_LOAD_PER_CPU * this.cpus;
  }

  report(load: number): void {
    this.load = load;
    this.askedAt = performance.now();
  }

  /** How many of a worker's slots it should use now: fewer the higher the load, but always one. */
  usableSlots(slots: number): number {
    if (!this.isSaturated || USES_ALL_SLOTS) return slots;
    const now = performance.now();
    if (this.sources.size === 0 && now - this.askedAt > MAX_AGE_MS) return slots;
    if (this.sources.size > 0 && now - this.askedAt > REFRESH_MS) {
      this.askedAt = now;
      [...this.sources].at(-1)?.();
    }
    const usable = Math.max(1, Math.floor((slots * SATURATED_LOAD_PER_CPU * this.cpus) / this.load));
    if (usable < slots && now - this.warnedAt > WARN_EVERY_MS) {
      this.warnedAt = now;
      this.log.warn(
        `the engine's host is busy (a load of ${Math.round(this.load)} on ${plural(this.cpus, 'core')}), so fewer trials run at once`,
      );
    }
    return usable;
  }
}
