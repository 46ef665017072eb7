import { randomUUID } from 'node:crypto';
import { type Config, type Pause, pauseSchema, type RedisKeys, type Usage } from '@evalfarm/shared';
import type { Redis } from 'ioredis';
import type { Provider } from '../providers.ts';
import backOffScript from './back-off.lua?raw';
import type { ReportedLimit } from './headers.ts';
import { type Entry, LastSecond, type Share } from './last-second.ts';
import { LearnedLimits } from './learned-limits.ts';
import { LEASE_MS, Limiter, type OtherLimits } from './limiter.ts';
import preludeScript from './prelude.lua?raw';
import { TokenEstimate } from './token-estimate.ts';

/** Permission to make one call. */
export interface Permit {
  /** The model is paused, and this call tests whether it works again. */
  isProbe: boolean;
  /** Takes in what the response's headers say of the provider's limits. `sentAt` is by `performance.now()`. */
  report(limits: ReportedLimit[], sentAt: number): void;
  /** Call it when a good reply begins. Its delay shows how late the call reached the provider. */
  replied(): void;
  /** Ends the call's leases. `used` is the call's usage, or only its total of tokens, if it was answered. */
  release(used?: Usage | number): void;
}

/** A call that every limit has let through. */
type Reservation = Omit<Permit, 'isProbe'> & { hasWaited: boolean };

/** Sleeps, or throws when the call is no longer wanted. */
export type Wait = (ms: number, reason: string) => Promise<void>;

/** A blocked call looks this often whether the block has ended, or its run has stopped. */
const POLL_MS = 500;
/** A short outage is noticed within a second, and a long one costs one call a minute. */
const PROBE_INTERVAL_MS = { min: 1000, max: 60_000 };
/** A longer `Retry-After` is not trusted: Azure has asked for a day over a limit by the minute. */
const MAX_RETRY_AFTER_MS = 10 * 60_000;

/** Decides when a model may be called, under the rate limits, back-offs and pauses that all workers share. */
export class Throttle {
  /** This worker has had a reply from the model. */
  hasAnsweredHere = false;
  private readonly modelLimiter: Limiter;
  private readonly providerLimiter: Limiter;
  private readonly lastSecond: LastSecond;
  private readonly learned: LearnedLimits;
  private readonly tokens = new TokenEstimate();

  constructor(
    private readonly redis: Redis,
    private readonly keys: RedisKeys,
    private readonly model: string,
    provider: Provider,
    config: Config,
  ) {
    this.learned = new LearnedLimits(redis, keys.learnedLimits(model), model);
    this.modelLimiter = new Limiter(redis, keys, model, config.models.get(model) ?? {});
    this.providerLimiter = new Limiter(redis, keys, provider.name, provider);
    this.lastSecond = new LastSecond(redis);
  }

  async admit(requestBytes: number, sleep: Wait): Promise<Permit> {
    const wait: Wait = (ms, reason) => {
      // The key outlasts the wait, so that the status has no gap before the next one.
      this.redis.set(this.keys.waiting(this.model), reason, 'PX', Math.ceil(ms) + 2 * POLL_MS).catch(() => {});
      return sleep(ms, reason);
    };
    for (;;) {
      const isProbe = await this.waitUntilClear(wait);
      const reservation = await this.reserve(requestBytes, wait);
      if (!reservation) continue;
      const { hasWaited, ...permit } = reservation;
      // A back-off or a pause may have begun during the wait.
      if (isProbe || !hasWaited || (await this.blockers()).isClear) return { isProbe, ...permit };
      permit.release();
    }
  }

  /** Records a successful call, which ends any pause. */
  async answered(): Promise<void> {
    const { redis, keys, model } = this;
    this.hasAnsweredHere = true;
    await Promise.all([
      redis.hincrby(keys.rateLimit(model), 'answers', 1),
      redis.hset(keys.rateLimit(model), 'has_answered', 1),
      redis.hdel(keys.pauses, model),
    ]);
  }

  /** After a 429, blocks all workers' calls for a while. Returns the number of back-offs since the last success. */
  async backOff(retryAfterMs: number | undefined): Promise<number> {
    return Number(
      await this.redis.eval(
        preludeScript + backOffScript,
        2,
        this.keys.rateLimit(this.model),
        this.keys.backOff(this.model),
        retryAfterMs ?? '',
      ),
    );
  }

  async pause(
    kind: Pause['kind'],
    message: string,
    details: Pick<Pause, 'isSpent' | 'retryAfterMs'> = {},
  ): Promise<void> {
    const { redis, keys, model } = this;
    const [{ pause: earlier }, answered] = await Promise.all([
      this.blockers(),
      redis.hexists(keys.rateLimit(model), 'has_answered'),
    ]);
    const pause: Pause = {
      kind,
      message,
      since: earlier?.since ?? Date.now(),
      hasAnswered: answered === 1,
      ...details,
    };
    const askedMs = details.isSpent ? PROBE_INTERVAL_MS.max : Math.min(MAX_RETRY_AFTER_MS, details.retryAfterMs ?? 0);
    const probeMs = Math.ceil(Math.max(PROBE_INTERVAL_MS.min, askedMs));
    await Promise.all([
      // During a pause, the last probe has set the time of the next.
      earlier && !askedMs
        ? redis.set(keys.probe(model), 1, 'PX', probeMs, 'NX')
        : redis.set(keys.probe(model), 1, 'PX', probeMs),
      redis.hset(keys.pauses, model, JSON.stringify(pause)),
    ]);
  }

  async currentPause(): Promise<Pause | undefined> {
    return (await this.blockers()).pause;
  }

  private async blockers(): Promise<{ isClear: boolean; backOffMs: number; pause: Pause | undefined }> {
    const { redis, keys, model } = this;
    const [backOffMs, pause] = await Promise.all([redis.pttl(keys.backOff(model)), redis.hget(keys.pauses, model)]);
    return {
      isClear: backOffMs <= 0 && !pause,
      backOffMs,
      pause: pause ? pauseSchema.parse(JSON.parse(pause)) : undefined,
    };
  }

  /**
   * Waits until no back-off or pause blocks the model, or until this call may probe a paused one, in which case it
   * returns true. Probes are a quarter of the pause's age apart, so the end of a pause is noticed at most that late.
   */
  private async waitUntilClear(wait: Wait): Promise<boolean> {
    for (;;) {
      const { backOffMs, pause } = await this.blockers();
      if (backOffMs > 0) {
        await wait(Math.min(backOffMs, POLL_MS), "the provider's rate limit (HTTP 429)");
        continue;
      }
      if (!pause) return false;
      const probeMs = Math.min(
        PROBE_INTERVAL_MS.max,
        Math.max(PROBE_INTERVAL_MS.min, Math.round((Date.now() - pause.since) / 4)),
      );
      if (await this.redis.set(this.keys.probe(this.model), 1, 'PX', probeMs, 'NX')) return true;
      await wait(POLL_MS, 'the model to answer again');
    }
  }

  /** Waits for a send time under each limit. Gives nothing if the call lost that time, and has to ask again. */
  private async reserve(requestBytes: number, wait: Wait): Promise<Reservation | undefined> {
    const { modelLimiter, providerLimiter } = this;
    const learned = await this.learned.reserve(requestBytes, wait);
    const id = randomUUID();
    const estimate = this.tokens.of(requestBytes);
    const reserved: Limiter[] = [];
    const shares: Share[] = [];
    let { hasWaited } = learned;
    let entry: Entry | undefined;

    const onEach = (work: (limiter: Limiter) => Promise<void>): void =>
      void Promise.all(reserved.map(work)).catch(() => {});
    // A lease then outlasts one renewal that fails.
    const renewal = setInterval(() => onEach((limiter) => limiter.renew(id)), LEASE_MS / 3);
    const settle = (extraTokens: number, usage?: Usage): void => {
      clearInterval(renewal);
      learned.settle(usage);
      onEach((limiter) => limiter.release(id, extraTokens));
    };
    const release = (used: Usage | number = 0): void => {
      const tokens = typeof used === 'number' ? used : used.inputTokens + used.outputTokens;
      if (tokens > 0) this.tokens.learn(requestBytes, tokens);
      entry?.settle(tokens);
      settle(tokens - estimate, typeof used === 'number' ? undefined : used);
    };
    const waitForSendTime = async (limiter: Limiter, others: OtherLimits = {}): Promise<boolean> => {
      for (;;) {
        const grant = await limiter.reserve(id, estimate, others);
        if (grant.isGranted) reserved.push(limiter);
        if (grant.waitMs > 0) await wait(grant.waitMs, grant.reason);
        hasWaited ||= grant.waitMs > 0;
        if (!grant.isGranted) continue;
        shares.push(...grant.shares);
        return limiter === modelLimiter && grant.waitMs > 0 ? !(await grant.isRevoked()) : true;
      }
    };

    try {
      // The model's limiter comes first, so that calls waiting for it hold none of the provider's leases.
      const others = { reported: learned.spacing, providerMs: providerLimiter.spacingMs(estimate) };
      if (!(await waitForSendTime(modelLimiter, others))) return void release();
      if (providerLimiter.hasLimits) await waitForSendTime(providerLimiter);
      entry = await this.lastSecond.enter(id, shares, estimate, wait);
      // Calls have fallen behind their send times. Leaving this one and its tokens unused lets them catch up.
      if (!entry) return void settle(0);
      return { report: learned.report, replied: entry.replied, release, hasWaited: hasWaited || entry.hasWaited };
    } catch (error) {
      release();
      throw error;
    }
  }
}
