import { setTimeout as sleep } from 'node:timers/promises';
import { CutOff, Fault, orTimeout, timerMs } from '@evalfarm/shared';
import type { Dispatcher } from 'undici';
import type { ModelCall } from '../endpoints/request.ts';
import { listModelsCommand } from '../list-models.ts';
import type { ModelRoute } from '../providers.ts';
import { reportedLimits } from '../rate-limits/headers.ts';
import type { Permit, Throttle, Wait } from '../rate-limits/throttle.ts';
import type { AgentClock } from './agent-clock.ts';
import { callProvider, type ProviderResponse } from './provider-call.ts';
import {
  httpErrorText,
  isAboutRequest,
  isBadKey,
  isSpent,
  isUnknownModel,
  type ProviderError,
} from './provider-errors.ts';
import type { RunState } from './run-state.ts';

export interface UpstreamRequest extends ModelCall {
  /** A minimal request to the same model. It tells a failing provider from a request that the provider cannot take. */
  ping: ModelCall;
}

interface SendOptions {
  clock: AgentClock;
  /** Aborts when the agent disconnects. It ends a wait, but a call already sent goes on so that its cost is known. */
  hungUp: AbortSignal;
  /** Aborts when the gateway closes. It ends waits and calls alike. */
  closed: AbortSignal;
  onWait(reason: string): void;
  /** Called whenever the provider sends any part of a reply, if only a ping. */
  onAlive?(): void;
  /** Called when a call is aborted after it was sent, so that its cost can still be recorded. */
  onAbandoned(): void;
  onPingAnswered(reply: ProviderResponse): Promise<void>;
}

export interface UpstreamServices {
  http: Dispatcher;
  throttleOf(name: string): Throttle;
  runState: Pick<RunState, 'reasonToStop'>;
  /** Makes this worker decline the model for a while. Returns false if no other worker could take it. */
  declineModel(reason: string): Promise<boolean>;
  /** Tells the worker that this trial is only waiting, so that its slot is free meanwhile. */
  freeSlotDuring(waiting: Promise<void>, reason: string): Promise<void>;
}

const OUTAGES_BEFORE_PAUSE = 3;
/** Without a `Retry-After`, so many back-offs add up to about a minute. */
const BACK_OFFS_BEFORE_PAUSE = 8;
/** Two, because the first ping may have been answered only because an outage had just ended. */
const PINGS_TO_BLAME_REQUEST = 2;
const PING_TIMEOUT_MS = 60_000;
const SIDE_MODEL_TRIES = 4;
/** A limit by the minute needs no longer wait. A longer one pauses the model, so that `--patience` bounds it. */
const MAX_BACK_OFF_MS = 60_000;
const OUTAGE_RETRY_MS = 400;
const MAX_BROKEN_REPLY_WAIT_MS = timerMs('brokenReplyRetry', 30_000);

/** A model's latest replies, which all broke off. */
interface BrokenReplies {
  count: number;
  retryAt: number;
  message: string;
  /** Settles when the other workers have been told whatever concerns them. */
  shared?: Promise<void>;
}

/** Sends one trial's calls to the provider, with rate limits and retries. */
export class Upstream {
  waitedMs = 0;
  private readonly brokenReplies = new Map<string, BrokenReplies>();

  constructor(
    readonly route: ModelRoute,
    private readonly services: UpstreamServices,
  ) {}

  /**
   * Retries temporary errors with the agent's clock paused. Agents differ in how long they would retry by themselves,
   * which would bias a comparison.
   * Returns a response, whose permit the caller releases after reading it, or an error to pass on to the agent. Throws
   * a Fault for anything else.
   */
  async send(
    request: UpstreamRequest,
    options: SendOptions,
  ): Promise<(ProviderResponse & { permit: Permit }) | ProviderError> {
    const { clock } = options;
    const throttle = this.services.throttleOf(request.model);
    const wait = this.waitFunction(options);
    await clock.excluding(this.waitAfterBrokenReply(request.model, wait));
    for (let tries = 1, outages = 0, answeredPings = 0; ; tries++) {
      const permit = await clock.excluding(this.admit(throttle, request, wait));
      const sentAt = performance.now();
      const answer = await this.sendOnce(request, permit, options);
      if (answer.kind === 'reply') {
        permit.replied();
        throttle.answered().catch(() => {});
        return { ...answer, permit };
      }
      const { kind, status, waitMs = 0 } = answer;
      if (isAboutRequest(kind)) return answer;
      const isLongWait = waitMs > MAX_BACK_OFF_MS;
      // An agent can do without a side model, so those calls are retried only after a 429, and only a few times.
      if (request.model !== this.route.name && (kind !== 'busy' || isLongWait || tries >= SIDE_MODEL_TRIES))
        return answer;

      clock.refund(performance.now() - sentAt);
      const message = this.describe(answer);
      // With no status, the call was never sent, because this worker could get no credentials.
      const isAboutKey = status === 401 || (kind === 'rejected' && status === 0);
      if (kind === 'busy') {
        await backOff(throttle, message, answer.waitMs);
      } else if (kind === 'outage' && isLongWait) {
        await throttle.pause(kind, message, { retryAfterMs: waitMs });
      } else if (kind === 'outage' && !permit.isProbe && ++outages < OUTAGES_BEFORE_PAUSE) {
        const retryMs = Math.max(waitMs, OUTAGE_RETRY_MS * outages * (0.5 + Math.random()));
        await clock.excluding(wait(retryMs, `a retry, since ${message}`));
      } else if (kind === 'quota' || isAboutKey || !(await clock.excluding(this.answersPing(request, options)))) {
        // The cause may be this worker's own key or network, in which case another worker can do better.
        const mayBeLocal = isAboutKey || !throttle.hasAnsweredHere;
        if (mayBeLocal && (await this.services.declineModel(message))) throw new CutOff(`on this worker, ${message}`);
        await throttle.pause(kind, message, { isSpent: isSpent(kind, answer.body) });
      } else {
        // The ping was answered, so the problem is this request. It must not pause the model for every other trial.
        await throttle.answered();
        if (++answeredPings < PINGS_TO_BLAME_REQUEST) continue;
        if (kind === 'outage') throw new Fault('provider', message, true);
        return { ...answer, kind: 'bad-request' };
      }
    }
  }

  replyEnded(model: string): void {
    this.brokenReplies.delete(model);
  }

  /**
   * The agent has part of the reply, so only the agent can send the call again. That call is held back, for twice as
   * long after each reply that breaks off. A rate limit or a spent quota holds back every trial's calls.
   */
  replyBrokeOff(model: string, message: string, error: ProviderError | undefined): void {
    const count = (this.brokenReplies.get(model)?.count ?? 0) + 1;
    const waitMs = Math.min(MAX_BROKEN_REPLY_WAIT_MS, OUTAGE_RETRY_MS * 2 ** (count - 1) * (1 + Math.random() / 2));
    const shared = model === this.route.name ? this.shareError(model, message, error) : undefined;
    // The next call awaits it, if there is one.
    shared?.catch(() => {});
    this.brokenReplies.set(model, { count, retryAt: performance.now() + waitMs, message, shared });
  }

  private async shareError(model: string, message: string, error: ProviderError | undefined): Promise<void> {
    const throttle = this.services.throttleOf(model);
    if (error?.kind === 'busy') await backOff(throttle, message, error.waitMs);
    if (error?.kind === 'quota') await throttle.pause('quota', message, { isSpent: isSpent(error.kind, error.body) });
  }

  private async waitAfterBrokenReply(model: string, wait: Wait): Promise<void> {
    const broken = this.brokenReplies.get(model);
    if (!broken) return;
    const waitMs = Math.ceil(broken.retryAt - performance.now());
    const { shared } = broken;
    broken.shared = undefined;
    await shared;
    if (waitMs > 0) await wait(waitMs, `a retry, since ${broken.message}`);
  }

  describe({ status, body }: ProviderError): string {
    const { provider } = this.route;
    const message = `${provider.name} ${status ? `answered ${httpErrorText(status, body)}` : `failed: ${body}`}`;
    if (isBadKey(status, body) && provider.apiKeyEnv) return `${message} (the key is from ${provider.apiKeyEnv})`;
    if (!isUnknownModel(status, body)) return message;
    const hint = `Check the model's name and the provider's URL. To list its models: ${listModelsCommand(provider)}`;
    return `${message.replace(/\.$/, '')}.\n${hint}`;
  }

  private waitFunction({ hungUp, onWait }: SendOptions): Wait {
    return async (ms, reason) => {
      await this.assertMayContinue();
      onWait(reason);
      this.waitedMs += ms;
      await this.services.freeSlotDuring(sleep(ms, undefined, { signal: hungUp }), reason);
    };
  }

  /** The run's state is read beside the limits, which saves a round trip to Redis, and read again if they made it wait. */
  private async admit(throttle: Throttle, { body }: ModelCall, wait: Wait): Promise<Permit> {
    const { waitedMs } = this;
    const mayContinue = this.assertMayContinue();
    mayContinue.catch(() => {});
    const permit = await throttle.admit(body.length, wait);
    try {
      await (this.waitedMs === waitedMs ? mayContinue : this.assertMayContinue());
      return permit;
    } catch (error) {
      permit.release();
      throw error;
    }
  }

  private async assertMayContinue(): Promise<void> {
    const fault = await this.services.runState.reasonToStop();
    if (fault) throw fault;
  }

  private async sendOnce(
    request: ModelCall,
    permit: Permit,
    { hungUp, closed, onAlive, onAbandoned }: SendOptions,
  ): Promise<ProviderResponse | ProviderError> {
    let answer: ProviderResponse | ProviderError | undefined;
    try {
      hungUp.throwIfAborted();
      const sentAt = performance.now();
      answer = await callProvider(this.services.http, this.route, request, closed, onAlive).catch((error) => {
        onAbandoned();
        throw error;
      });
      permit.report(reportedLimits(answer.headers ?? {}), sentAt);
      return answer;
    } finally {
      if (answer?.kind !== 'reply') permit.release();
    }
  }

  private async answersPing({ ping }: UpstreamRequest, { closed, onPingAnswered }: SendOptions): Promise<boolean> {
    const signal = orTimeout(closed, PING_TIMEOUT_MS);
    const answer = await callProvider(this.services.http, this.route, ping, signal).catch(() =>
      closed.throwIfAborted(),
    );
    if (answer?.kind === 'reply') await onPingAnswered(answer);
    return answer?.kind === 'reply';
  }
}

/** After a 429, holds back all calls to the model. Pauses it if that goes on for long. */
async function backOff(throttle: Throttle, message: string, retryAfterMs: number | undefined): Promise<void> {
  const waitMs = retryAfterMs ?? 0;
  const inARow = waitMs > MAX_BACK_OFF_MS ? 1 : await throttle.backOff(retryAfterMs);
  if (inARow * waitMs > MAX_BACK_OFF_MS) await throttle.pause('quota', message, { retryAfterMs });
  else if (inARow >= BACK_OFFS_BEFORE_PAUSE) await throttle.pause('quota', message);
}
