import { unescape as decodePercents } from 'node:querystring';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration, messageOf, oneLine, orTimeout, readCapped, timerMs, unlessAborted } from '@evalfarm/shared';

const TRY_TIMEOUT_MS = 10_000;
const BACKOFF_MS = { first: 1000, max: 60_000 };
const GIVE_UP_AFTER_MS = 60 * 60_000;
/** One wrong date must not silence a scheduler's webhook for good. */
const MAX_RETRY_AFTER_MS = 24 * 60 * 60_000;
const MAX_REPLY_BYTES = 1024;
/** Slack names the cause in a word, such as channel_is_archived. Any other reply may quote the URL, and is not shown. */
const ERROR_CODE = /^[a-z]+(_[a-z]+)+$/;

interface Failure {
  reason: string;
  isTemporary: boolean;
  retryAfterMs?: number;
}

/** Posts JSON to one URL, in order and with retries. It never throws, and never shows more of the URL than its host. */
export class Webhook {
  private readonly url: URL;
  /** It loads while the run goes on, and so takes none of the time that `close` gives. */
  private readonly client = import('@evalfarm/models/gateway');
  private queue = Promise.resolve();
  /** A Retry-After holds for later messages too. */
  private notBefore = 0;
  private closesAt = Number.POSITIVE_INFINITY;
  private readonly closing = new AbortController();
  private readonly closed = new AbortController();

  constructor(
    url: string,
    private readonly warn: (message: string) => void,
  ) {
    this.url = new URL(url);
    this.client.catch(() => {});
  }

  /** Resolves once the message is delivered or given up. */
  post(message: object): Promise<void> {
    const giveUpAt = performance.now() + GIVE_UP_AFTER_MS;
    this.queue = this.queue
      .then(() => this.deliver(JSON.stringify(message), giveUpAt))
      .catch((error) => this.warn(`A notification to ${this.url.host} was not delivered: ${messageOf(error)}.`));
    return this.queue;
  }

  /** Gives the messages that are left at most `waitMs`. */
  async close(waitMs: number): Promise<void> {
    this.closesAt = performance.now() + waitMs;
    this.closing.abort();
    const timer = setTimeout(() => this.closed.abort(new Error('there was no answer in time')), waitMs);
    await this.queue;
    clearTimeout(timer);
  }

  private async deliver(body: string, giveUpAt: number): Promise<void> {
    const fitsIn = (waitMs: number): boolean => performance.now() + waitMs < Math.min(giveUpAt, this.closesAt);
    let backoffMs = timerMs('notifyRetry', BACKOFF_MS.first);
    for (let tries = 1; ; tries++) {
      while (performance.now() < this.notBefore) {
        const waitMs = this.notBefore - performance.now();
        if (!fitsIn(waitMs)) throw new Error(`it asks for a wait of ${formatDuration(waitMs)}`);
        await this.pause(waitMs);
      }
      const failure = await this.tryOnce(body);
      if (!failure) return;
      const { reason, isTemporary, retryAfterMs = 0 } = failure;
      this.notBefore = performance.now() + Math.min(retryAfterMs, MAX_RETRY_AFTER_MS);
      if (!isTemporary || !fitsIn(backoffMs)) throw new Error(reason);
      if (tries === 1 && fitsIn(retryAfterMs))
        this.warn(`A notification to ${this.url.host} failed, and is tried again: ${reason}.`);
      const wasCutShort = await this.pause(backoffMs);
      backoffMs = wasCutShort ? timerMs('notifyRetry', BACKOFF_MS.first) : Math.min(BACKOFF_MS.max, 2 * backoffMs);
    }
  }

  /** Returns true if `close` cut it short, so that the little time that is left goes to further tries. */
  private pause(ms: number): Promise<boolean> {
    const { signal } = this.closing;
    return sleep(ms, false, signal.aborted ? {} : { signal }).catch(() => true);
  }

  /** A redirect is not followed, since the message would go to a host that the user has not named. */
  private async tryOnce(body: string): Promise<Failure | undefined> {
    const { providerHttpClient, retryAfterMs } = await this.client;
    const { origin, pathname, search, username, password } = this.url;
    const login = Buffer.from(decodePercents(`${username}:${password}`)).toString('base64');
    const http = providerHttpClient();
    try {
      const signal = orTimeout(this.closed.signal, TRY_TIMEOUT_MS);
      const request = http.request({
        origin,
        path: pathname + search,
        method: 'POST',
        headers: {
          'content-type': 'application/json; charset=utf-8',
          'user-agent': 'evalfarm',
          ...((username || password) && { authorization: `Basic ${login}` }),
        },
        body,
        signal,
      });
      // undici heeds the signal only once it has connected.
      const { statusCode: status, headers, body: reply } = await unlessAborted(request, signal);
      reply.on('error', () => {});
      if (status >= 200 && status < 300) return undefined;
      const code = String(await readCapped(reply, MAX_REPLY_BYTES).catch(() => '')).trim();
      const isShown = ERROR_CODE.test(code) && !this.url.href.includes(code);
      return {
        reason: `HTTP ${status}${isShown ? ` (${code})` : ''}`,
        isTemporary: status === 408 || status === 429 || status >= 500,
        retryAfterMs: retryAfterMs(headers),
      };
    } catch (error) {
      return { reason: oneLine(messageOf(error)), isTemporary: true };
    } finally {
      http.destroy().catch(() => {});
    }
  }
}
