import { StringDecoder } from 'node:string_decoder';
import { setTimeout as sleep } from 'node:timers/promises';
import { MAX, MiB, messageOf, readCapped, TooLarge, tryJson } from '@evalfarm/shared';
import { createParser } from 'eventsource-parser';
import { type Dispatcher, EnvHttpProxyAgent } from 'undici';
import { CredentialError, post } from '../endpoints/post.ts';
import { redact } from '../endpoints/redact.ts';
import type { ModelCall, ResponseHeaders } from '../endpoints/request.ts';
import type { ModelRoute } from '../providers.ts';
import { classifyError, inBandError, type ProviderError, retryAfterMs } from './provider-errors.ts';

/** A successful response, whose body is still to be read. */
export interface ProviderResponse {
  kind: 'reply';
  headers: ResponseHeaders;
  isStream: boolean;
  /** The body. A stream comes in chunks of whole lines, and anything else as one chunk. */
  text: AsyncIterable<string>;
  /** For text that was joined from a stream's events. `text` can still hold a key that is split over several. */
  redact(text: string): string;
  cancel(): void;
}

/** Stream events that only show that the call is alive, and carry no model output. */
const STATUS_EVENT = /^(ping|keepalive|message_start|response\.(created|queued|in_progress))$/;
/**
 * How long to wait for an error at the start of a stream. A model may think for minutes before its first word, and the
 * agent must get a response sooner.
 */
const PEEK_MS = 2000;
/** A stream is much larger than its text, because every few characters come in an event of their own. */
const MAX_STREAM_BYTES = 4 * MAX.modelMessageBytes;
/** A shorter key is a placeholder, such as "ollama". A model may well write that, so it stays in replies. */
const MIN_SECRET_CHARS = 16;

/** The agent's timeout already limits a call, so this client has no timeout of its own. */
export function providerHttpClient(): Dispatcher {
  return new EnvHttpProxyAgent({ headersTimeout: 0, bodyTimeout: 0 });
}

export function isStatusEvent(event: unknown): boolean {
  return STATUS_EVENT.test(String((event as { type?: unknown } | undefined)?.type));
}

/**
 * Makes one HTTP call to a provider. The key is redacted from the result, because some errors quote it.
 * `onAlive` is called whenever a good response sends anything at all, such as a ping or a blank line.
 */
export async function callProvider(
  http: Dispatcher,
  route: ModelRoute,
  call: ModelCall,
  signal: AbortSignal,
  onAlive: () => void = () => {},
): Promise<ProviderResponse | ProviderError> {
  try {
    const response = await post(http, route, call, signal);
    const providerError = (status: number, text: string): ProviderError => ({
      kind: classifyError(status, text),
      status,
      body: redact(text, response.secrets),
      waitMs: retryAfterMs(response.headers, text),
      headers: response.headers,
    });
    if (response.status !== 200)
      return providerError(response.status, (await readCapped(response.body, MiB)).toString());

    const isStream = String(response.headers['content-type']).startsWith('text/event-stream');
    const cancel = (): void => void response.body.on('error', () => {}).destroy();
    const longSecrets = response.secrets.filter((secret) => secret.length >= MIN_SECRET_CHARS);
    const redactReply = (text: string): string => redact(text, longSecrets);
    const chunks = textChunks(watched(response.body, onAlive), isStream, redactReply);
    const { error, text } = await peekForError(chunks, isStream);
    if (!error) return { kind: 'reply', headers: response.headers, isStream, text, redact: redactReply, cancel };
    cancel();
    return providerError(error.status, error.body);
  } catch (error) {
    signal.throwIfAborted();
    return { kind: error instanceof CredentialError ? 'rejected' : 'outage', status: 0, body: messageOf(error) };
  }
}

/** Undefined if it is not JSON. Every chat stream ends with such an event, and a failed parse is slow. */
export function parseEvent(data: string): unknown {
  return data === '[DONE]' ? undefined : tryJson(data);
}

async function* watched(body: AsyncIterable<Buffer>, onChunk: () => void): AsyncGenerator<Buffer> {
  for await (const chunk of body) {
    onChunk();
    yield chunk;
  }
}

async function* textChunks(
  body: AsyncIterable<Buffer>,
  isStream: boolean,
  redactReply: (text: string) => string,
): AsyncGenerator<string> {
  if (!isStream) return yield redactReply((await readCapped(body, MAX.modelMessageBytes)).toString());
  const decoder = new StringDecoder();
  let [partial, bytes] = ['', 0];
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > MAX_STREAM_BYTES) throw new TooLarge('the stream is too long');
    const text = decoder.write(chunk);
    const end = text.lastIndexOf('\n') + 1;
    if (end > 0) yield redactReply(partial + text.slice(0, end));
    partial = (end > 0 ? '' : partial) + text.slice(end);
  }
  if (partial) yield redactReply(partial);
}

/**
 * Some providers send status 200 and then an error. This reads the start of the body before the agent gets any of it,
 * so that such an error is handled like any other. `text` is the whole body, including what was read.
 */
async function peekForError(
  chunks: AsyncGenerator<string>,
  isStream: boolean,
): Promise<{ error: ReturnType<typeof inBandError>; text: AsyncIterable<string> }> {
  const seen: string[] = [];
  const events: unknown[] = [];
  const parser = createParser({ onEvent: ({ data }) => events.push(parseEvent(data)) });
  const deadline = isStream ? [sleep(PEEK_MS, undefined, { ref: false })] : [];
  let next = chunks.next();
  while (events.every(isStatusEvent)) {
    // A read error is left to the caller, who gets it from `text` after the chunks that it still has to count.
    const chunk = await Promise.race([next.catch(() => undefined), ...deadline]);
    if (!chunk || chunk.done) break;
    seen.push(chunk.value);
    if (isStream) parser.feed(chunk.value);
    else events.push(tryJson(chunk.value));
    next = chunks.next();
  }
  next.catch(() => {});
  async function* all(): AsyncGenerator<string> {
    yield* seen;
    const { done, value } = await next;
    if (!done) yield value;
    yield* chunks;
  }
  return { error: inBandError(events.find((event) => !isStatusEvent(event))), text: all() };
}
