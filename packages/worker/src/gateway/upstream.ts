import { setTimeout as sleep } from 'node:timers/promises';
import { MiB, type ModelRoute, messageOf } from '@evalfarm/shared';
import type { Dispatcher } from 'undici';
import { readCapped } from '../async.ts';
import { Fault } from '../fault.ts';
import type { RunGate } from '../limits/run-gate.ts';
import type { Permit, Throttle, Wait } from '../limits/throttle.ts';
import type { AgentClock } from '../trial/agent-clock.ts';
import { classify, type RefusalKind, refusalText, retryAfterMs } from './refusals.ts';

export interface UpstreamRequest {
  /** The model's name at the provider. */
  model: string;
  url: URL;
  headers: Record<string, string>;
  body: string;
}

interface Refusal {
  kind: RefusalKind;
  status: number;
  body: string;
  waitMs?: number;
}

/** The permit is to be released once the reply has been read. */
export type Answer = { kind: 'reply'; response: Dispatcher.ResponseData; permit: Permit } | Refusal;

export interface UpstreamServices {
  http: Dispatcher;
  throttleOf(name: string): Throttle;
  gate: RunGate;
  /** Tells the worker that this trial needs no slot for now. */
  idleDuring(waiting: Promise<void>): Promise<void>;
}

const OUTAGES_BEFORE_PAUSE = 3;
/** The model answers others, and keeps failing on this very call. */
const MAX_OUTAGES = 8;
const SIDE_MODEL_TRIES = 4;
const HOLDS_BEFORE_PAUSE = 8;
const LONGEST_HOLD_MS = 10 * 60_000;
const OUTAGE_BACKOFF_MS = 400;

/** A model's provider, as one trial sees it. */
export class Upstream {
  waitedMs = 0;
  private hasAnswered = false;

  constructor(
    readonly route: ModelRoute,
    private readonly services: UpstreamServices,
  ) {}

  /**
   * Waits out whatever may pass, off the agent's clock: agents differ in patience, which would bias a comparison.
   * Gives a reply, or a refusal that is the agent's to deal with. Anything else is a Fault.
   */
  async send(
    request: UpstreamRequest,
    clock: AgentClock,
    signal: AbortSignal,
    onWait: (reason: string) => void,
  ): Promise<Answer> {
    const throttle = this.services.throttleOf(request.model);
    const wait: Wait = async (ms, reason) => {
      await this.checkGate();
      onWait(reason);
      this.waitedMs += ms;
      await this.services.idleDuring(sleep(ms, undefined, { signal }));
    };
    for (let tries = 1, outages = 0; ; tries++) {
      const permit = await clock.excluding(throttle.admit(request.body.length, wait));
      const sentAt = performance.now();
      const answer = await this.sendOnce(request, permit, signal);
      if (answer.kind === 'reply') {
        this.hasAnswered = true;
        throttle.answered().catch(() => {});
        return answer;
      }
      if (this.isForAgent(answer, request, tries)) return answer;

      clock.refund(performance.now() - sentAt);
      if (answer.kind === 'outage' && !permit.isProbe) outages++;
      await clock.excluding(this.absorb(answer, throttle, outages, wait));
    }
  }

  /** Providers quote the key in some refusals. */
  redact(text: string): string {
    return this.route.key ? text.replaceAll(this.route.key, '[key]') : text;
  }

  describe({ status, body }: Pick<Refusal, 'status' | 'body'>): string {
    return `${this.route.provider.name} ${status ? `answered ${refusalText(status, body)}` : `failed: ${body}`}`;
  }

  private isForAgent({ kind, status }: Refusal, request: UpstreamRequest, tries: number): boolean {
    // An agent can do without a side model, so only a passing rate limit is waited out for one.
    if (request.model !== this.route.name) return kind !== 'busy' || tries >= SIDE_MODEL_TRIES;
    // Where the key and the model have just worked, it is the request that was turned down.
    if (kind === 'rejected') return this.hasAnswered && (status === 403 || status === 404);
    return kind === 'too-long' || kind === 'bad-request';
  }

  private async absorb(refusal: Refusal, throttle: Throttle, outages: number, wait: Wait): Promise<void> {
    const { kind, waitMs = 0 } = refusal;
    const message = this.describe(refusal);
    if (kind === 'unservable' || outages > MAX_OUTAGES) throw new Fault('provider', message, kind === 'outage');
    if (kind === 'rejected' || kind === 'quota') return throttle.pause(kind, message);
    if (kind === 'busy') {
      const holds = await throttle.backOff(refusal.waitMs);
      if (holds >= HOLDS_BEFORE_PAUSE || waitMs > LONGEST_HOLD_MS) await throttle.pause('quota', message);
    } else if (outages % OUTAGES_BEFORE_PAUSE === 0) await throttle.pause('outage', message);
    else
      await wait(
        Math.min(LONGEST_HOLD_MS, Math.max(waitMs, OUTAGE_BACKOFF_MS * outages * (0.5 + Math.random()))),
        `a retry, since ${message}`,
      );
  }

  private async checkGate(): Promise<void> {
    const objection = await this.services.gate.objection();
    if (objection) throw objection;
  }

  private async sendOnce(
    { url, headers, body }: UpstreamRequest,
    permit: Permit,
    signal: AbortSignal,
  ): Promise<Answer> {
    let refusal: Refusal;
    try {
      await this.checkGate();
      const target = { origin: url.origin, path: url.pathname + url.search };
      const response = await this.services.http.request({ ...target, method: 'POST', headers, body, signal });
      const status = response.statusCode;
      if (status === 200) return { kind: 'reply', response, permit };
      const text = this.redact((await readCapped(response.body, MiB)).toString());
      refusal = { kind: classify(status, text), status, body: text, waitMs: retryAfterMs(response.headers, text) };
    } catch (error) {
      refusal = { kind: 'outage', status: 0, body: this.redact(messageOf(error)) };
      if (signal.aborted || error instanceof Fault) {
        permit.release();
        throw error;
      }
    }
    permit.release();
    return refusal;
  }
}
