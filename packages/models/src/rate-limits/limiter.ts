import type { RateLimits, RedisKeys } from '@evalfarm/shared';
import type { Redis } from 'ioredis';
import type { Share } from './last-second.ts';
import preludeScript from './prelude.lua?raw';
import renewScript from './renew.lua?raw';
import reserveScript from './reserve.lua?raw';

/** How long a dead worker's calls still count towards `concurrency`. A live worker renews its leases. */
export const LEASE_MS = 30_000;
/** Calls arrive a little earlier or later than scheduled, so they are spaced this much wider than a limit asks. */
const MARGIN = 1.01;
const MS_PER_MINUTE = 60_000;

/** The time that a limit allows for one call, and the words for that limit. */
export interface Spacing {
  ms: number;
  reason: string;
}

/** What else bounds the rate of a model's calls. */
export interface OtherLimits {
  /** The tightest limit by the second that its replies report. */
  reported?: Spacing;
  /** The time that its provider's limits allow for the call. */
  providerMs?: number;
}

/** A granted call may be sent after `waitMs`. Any other asks again then. */
type Grant = { waitMs: number; reason: string } & (
  | { isGranted: false }
  | {
      isGranted: true;
      shares: Share[];
      /** Whether a 429 has since taken the send time back. */
      isRevoked(): Promise<boolean>;
    }
);

/** Enforces the rpm, tpm and concurrency limits of one provider or one model, across all workers. */
export class Limiter {
  private readonly msPerRequest: number;
  private readonly msPerToken: number;

  constructor(
    private readonly redis: Redis,
    private readonly keys: RedisKeys,
    private readonly name: string,
    private readonly limits: RateLimits,
  ) {
    this.msPerRequest = limits.rpm ? (MARGIN * MS_PER_MINUTE) / limits.rpm : 0;
    this.msPerToken = limits.tpm ? (MARGIN * MS_PER_MINUTE) / limits.tpm : 0;
  }

  get hasLimits(): boolean {
    return Boolean(this.limits.rpm || this.limits.tpm || this.limits.concurrency);
  }

  /** The time that the tighter of the two rates allows for a call. */
  spacingMs(tokens: number): number {
    return Math.max(this.msPerRequest, tokens * this.msPerToken);
  }

  /** Asks for a send time, and for a lease if `concurrency` is limited. */
  async reserve(callId: string, tokens: number, { reported, providerMs = 0 }: OtherLimits): Promise<Grant> {
    const { redis, keys, name, limits } = this;
    const requestMs = Math.max(this.msPerRequest, MARGIN * (reported?.ms ?? 0));
    const args = [callId, LEASE_MS, limits.concurrency ?? 0, requestMs, tokens * this.msPerToken, providerMs];
    const [granted, waitMs, cause, spacingMs, backOffs] = (await redis.eval(
      preludeScript + reserveScript,
      2,
      keys.rateLimit(name),
      keys.leases(name),
      ...args,
    )) as [number, number, string, string, string];
    const configured = limits.rpm && `the limit of ${limits.rpm} requests a minute to ${name}`;
    const reason =
      {
        concurrency: `the limit of ${limits.concurrency} calls at once to ${name}`,
        rpm: requestMs > this.msPerRequest ? reported?.reason : configured,
        tpm: `the limit of ${limits.tpm} tokens a minute to ${name}`,
      }[cause] || 'the pace that was learned from HTTP 429';
    if (!granted) return { isGranted: false, waitMs, reason };
    return {
      isGranted: true,
      waitMs,
      reason,
      shares: [
        { key: keys.lastSecond(name, 'requests'), ms: () => Number(spacingMs) },
        { key: keys.lastSecond(name, 'tokens'), ms: (used) => used * this.msPerToken },
      ],
      isRevoked: async () => ((await redis.hget(keys.rateLimit(name), 'back_offs')) ?? '') !== backOffs,
    };
  }

  async renew(callId: string): Promise<void> {
    if (this.limits.concurrency)
      await this.redis.eval(preludeScript + renewScript, 1, this.keys.leases(this.name), callId, LEASE_MS);
  }

  /** Ends the call's lease. `extraTokens` is the tokens used minus the tokens reserved, and may be negative. */
  async release(callId: string, extraTokens: number): Promise<void> {
    const { redis, keys, name, limits } = this;
    await Promise.all([
      limits.concurrency && redis.zrem(keys.leases(name), callId),
      limits.tpm && redis.hincrbyfloat(keys.rateLimit(name), 'tokens_at', (extraTokens * this.msPerToken).toFixed(3)),
    ]);
  }
}
