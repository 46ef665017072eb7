import type { Usage } from '@evalfarm/shared';
import type { Redis } from 'ioredis';
import bucketsScript from './buckets.lua?raw';
import type { LimitKind, ReportedLimit } from './headers.ts';
import type { Spacing } from './limiter.ts';
import preludeScript from './prelude.lua?raw';
import takeScript from './take-tokens.lua?raw';
import type { Wait } from './throttle.ts';
import { TokenEstimate } from './token-estimate.ts';
import updateScript from './update-buckets.lua?raw';

type Amounts = Record<LimitKind, number>;

type TakeReply = [
  isGranted: number,
  waitMs: number,
  cause: LimitKind,
  limit: number,
  taken: LimitKind[],
  bySecond: [LimitKind, string][],
];

const UNITS: Record<LimitKind, string> = {
  requests: 'requests',
  input: 'tokens',
  uncachedInput: 'uncached input tokens',
  output: 'output tokens',
};

/** One call's share of the limits. */
interface TakenShare {
  hasWaited: boolean;
  /** The spacing that the tightest limit by the second asks for, which is for the caller to keep. */
  spacing: Spacing | undefined;
  report(limits: ReportedLimit[], sentAt: number): void;
  /** Corrects the estimates. Without a usage, the call was not answered, and gets its share back. */
  settle(usage?: Usage): void;
}

/**
 * Keeps all workers within the limits that one model's replies report. Providers keep a bucket for each limit, which
 * calls drain and time refills. Redis has a copy of each, so calls wait only when a bucket is nearly empty.
 */
export class LearnedLimits {
  private readonly input = new TokenEstimate();
  private readonly uncachedInput = new TokenEstimate();
  /** The size of a request says nothing about its output, so this one is given none. */
  private readonly output = new TokenEstimate();

  constructor(
    private readonly redis: Redis,
    private readonly key: string,
    private readonly model: string,
  ) {}

  async reserve(requestBytes: number, wait: Wait): Promise<TakenShare> {
    const estimate: Amounts = {
      requests: 1,
      input: this.input.of(requestBytes),
      uncachedInput: this.uncachedInput.of(requestBytes),
      output: this.output.of(0),
    };
    let taken: LimitKind[] = [];
    let takenAt = 0;
    let reported = { limits: [] as ReportedLimit[], sentAt: 0 };

    const update = (charges: Partial<Amounts>): void => {
      const { limits, sentAt } = reported;
      const agesMs = [takenAt, sentAt].map((at) => performance.now() - at);
      if (taken.length > 0 || limits.length > 0) this.run(updateScript, charges, limits, ...agesMs).catch(() => {});
    };
    const report = (limits: ReportedLimit[], sentAt: number): void => {
      reported = { limits, sentAt };
      update({});
    };
    const settle = (usage?: Usage): void => {
      const used = usage && this.learn(requestBytes, usage);
      // A stream's headers count the call's input but not yet its output, which is charged even if none was taken.
      const charges = taken.map((kind) => [kind, (used?.[kind] ?? 0) - estimate[kind]]);
      update({ output: used?.output, ...Object.fromEntries(charges) });
    };

    for (let hasWaited = false; ; hasWaited = true) {
      const [isGranted, waitMs, kind, limit, kinds, bySecond] = (await this.run(takeScript, estimate)) as TakeReply;
      taken = kinds;
      takenAt = performance.now() + waitMs;
      try {
        if (waitMs > 0) await wait(waitMs, `the limit of ${limit} ${UNITS[kind]} that ${this.model} reports`);
      } catch (error) {
        settle();
        throw error;
      }
      if (isGranted)
        return { hasWaited: hasWaited || waitMs > 0, spacing: this.widestSpacing(bySecond, estimate), report, settle };
    }
  }

  private widestSpacing(bySecond: [LimitKind, string][], estimate: Amounts): Spacing | undefined {
    const spacings = bySecond.map(([kind, limit]) => ({
      // A call that needs more than the limit has a second to itself.
      ms: 1000 * Math.min(1, estimate[kind] / Number(limit)),
      reason: `the limit of ${limit} ${UNITS[kind]} a second that ${this.model} reports`,
    }));
    return spacings.sort((a, b) => b.ms - a.ms)[0];
  }

  private learn(requestBytes: number, { inputTokens, cacheReadTokens, outputTokens }: Usage): Amounts {
    const uncachedInput = Math.max(0, inputTokens - cacheReadTokens);
    this.input.learn(requestBytes, inputTokens);
    this.uncachedInput.learn(requestBytes, uncachedInput);
    this.output.learn(0, outputTokens);
    return { requests: 1, input: inputTokens, uncachedInput, output: outputTokens };
  }

  private run(script: string, ...args: unknown[]): Promise<unknown> {
    const json = args.map((arg) => JSON.stringify(arg));
    return this.redis.eval(preludeScript + bucketsScript + script, 1, this.key, ...json);
  }
}
