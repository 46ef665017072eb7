import { setTimeout as sleep } from 'node:timers/promises';
import { MiB, type ModelRoute, messageOf } from '@evalfarm/shared';
import type { Dispatcher } from 'undici';
import { readCapped } from '../async.ts';
import { Fault } from '../fault.ts';
import type { AgentClock } from '../trial/agent-clock.ts';
import { classify, type RefusalKind, refusalText, retryAfterMs } from './refusals.ts';

export interface UpstreamRequest {
  url: URL;
  headers: Record<string, string>;
  body: string;
}

export type Answer =
  | { kind: 'reply'; response: Dispatcher.ResponseData }
  | { kind: RefusalKind; status: number; body: string; waitMs?: number };

const OUTAGE_RETRIES = 3;
const BUSY_PATIENCE_MS = 30 * 60_000;
const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 30_000;

/** A model's provider, as one trial sees it. */
export class Upstream {
  constructor(
    readonly route: ModelRoute,
    private readonly dispatcher: Dispatcher,
    private readonly pace: () => Promise<number>,
  ) {}

  /**
   * Waits out what passes, off the agent's clock: agents differ in patience, which would bias a comparison.
   * Gives a reply, or a refusal that is the agent's to deal with. Anything else is a Fault.
   */
  async send(request: UpstreamRequest, clock: AgentClock, signal: AbortSignal): Promise<Answer> {
    const giveUpAt = Date.now() + BUSY_PATIENCE_MS;
    let waitMs = 0;
    let outages = 0;
    for (let tries = 0; ; tries++) {
      if (waitMs > 0) await clock.excluding(sleep(waitMs, null, { signal }));
      const paceMs = await this.pace();
      if (paceMs > 0) await clock.excluding(sleep(paceMs, null, { signal }));
      const sentAt = performance.now();
      const answer = await this.sendOnce(request, signal);
      if (answer.kind === 'reply' || answer.kind === 'too-long' || answer.kind === 'bad-request') return answer;

      clock.refund(performance.now() - sentAt);
      waitMs = Math.max(
        answer.waitMs ?? 0,
        Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** tries) * (0.5 + Math.random() / 2),
      );
      if (answer.kind === 'outage') outages++;
      if (answer.kind === 'denied' || outages > OUTAGE_RETRIES || Date.now() + waitMs > giveUpAt) {
        const cause = answer.status ? `answered ${refusalText(answer.status, answer.body)}` : `failed: ${answer.body}`;
        throw new Fault('provider', `${this.route.provider.name} ${cause}`, answer.kind !== 'denied');
      }
    }
  }

  /** Providers quote the key in some refusals. */
  redact(text: string): string {
    return this.route.key ? text.replaceAll(this.route.key, '[key]') : text;
  }

  private async sendOnce({ url, headers, body }: UpstreamRequest, signal: AbortSignal): Promise<Answer> {
    try {
      const target = { origin: url.origin, path: url.pathname + url.search };
      const response = await this.dispatcher.request({ ...target, method: 'POST', headers, body, signal });
      const status = response.statusCode;
      if (status === 200) return { kind: 'reply', response };
      const text = this.redact((await readCapped(response.body, MiB)).toString());
      return { kind: classify(status, text), status, body: text, waitMs: retryAfterMs(response.headers) };
    } catch (error) {
      signal.throwIfAborted();
      return { kind: 'outage', status: 0, body: this.redact(messageOf(error)) };
    }
  }
}
