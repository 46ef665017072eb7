import type { Redis } from 'ioredis';
import correctScript from './correct-second.lua?raw';
import enterScript from './enter-second.lua?raw';
import { Lateness } from './lateness.ts';
import preludeScript from './prelude.lua?raw';
import type { Wait } from './throttle.ts';

/** What a call uses of one rate. */
export interface Share {
  /** The key of that rate's recent calls. */
  key: string;
  /** The time that the rate allows for a call of so many tokens. */
  ms(tokens: number): number;
}

/** A call that counts among the last second's. */
export interface Entry {
  hasWaited: boolean;
  /** Call it when a good reply begins. */
  replied(): void;
  settle(tokens: number): void;
}

/** A call's send time depends on one that went a second before it, whose lateness must be known by then. */
const MAX_AHEAD_MS = 500;
/** Smaller shares are not counted, which keeps a second to 200 entries. */
const MIN_SHARE_MS = 5;

/**
 * Keeps each second's calls within their rates, across all workers. Evenly spaced send times are not enough for a
 * provider that counts by the second: a call that is late crowds the second after it. Here it delays only the one call
 * that would be too many, which costs far less than a margin on every call.
 */
export class LastSecond {
  private readonly lateness = new Lateness();

  constructor(private readonly redis: Redis) {}

  /** Waits until there is room for the call. Gives nothing if too many others are waiting for that already. */
  async enter(callId: string, allShares: Share[], estimate: number, wait: Wait): Promise<Entry | undefined> {
    const shares = allShares.filter(({ ms }) => ms(estimate) >= MIN_SHARE_MS);
    if (shares.length === 0) return { hasWaited: false, replied() {}, settle() {} };
    const run = (script: string, argument: number, tokens: number): Promise<unknown> =>
      this.redis.eval(
        script,
        shares.length,
        ...shares.map(({ key }) => key),
        callId,
        argument,
        ...shares.map(({ ms }) => ms(tokens)),
      );
    const correct = (lateMs: number, tokens: number): void => {
      if (lateMs > 0 || shares.some(({ ms }) => ms(tokens) !== ms(estimate)))
        run(correctScript, lateMs, tokens).catch(() => {});
    };

    const askedAt = performance.now();
    const [isEntered, waitMs] = (await run(preludeScript + enterScript, MAX_AHEAD_MS, estimate)) as [number, number];
    if (waitMs > 0) await wait(waitMs, "room in this second's share of the rate limit");
    if (!isEntered) return undefined;
    return {
      hasWaited: waitMs > 0,
      replied: () => correct(this.lateness.of(performance.now() - askedAt - waitMs), estimate),
      settle: (tokens) => correct(0, tokens),
    };
  }
}
