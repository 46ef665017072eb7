import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { messageOf, tryJson } from '@evalfarm/shared';
import { createParser } from 'eventsource-parser';
import { NO_REPLY, type Protocol, type Reply } from '../protocols/protocol.ts';
import { isStatusEvent, type ProviderResponse, parseEvent } from './provider-call.ts';
import { classifyError, httpErrorText, inBandError, type ProviderError, retryAfterMs } from './provider-errors.ts';
import { modelIdIn } from './responders.ts';

interface ForwardReplyOptions {
  protocol: Protocol;
  from: ProviderResponse;
  to: ServerResponse;
  /** Aborts when the agent disconnects. */
  signal: AbortSignal;
  /** Picks out the events that the agent did not ask for, which are not forwarded. */
  isUnrequested?(event: unknown): boolean;
  /** Called each time the agent gets more of a stream. `isOutput` is false for pings and the like. */
  onProgress(isOutput: boolean): void;
}

interface ReplyResult {
  reply: Reply;
  /** Why the reply is incomplete, if it is. */
  incompleteReason?: string;
  /** The error that the stream ended with, if any. */
  error?: ProviderError;
  /** The body of an unstreamed reply. It is held back so that the caller can record the turn before sending it. */
  unsentBody?: string;
}

/** Headers that describe the provider's connection, or name the account. */
const NOT_RETURNED =
  /^(connection|keep-alive|transfer-encoding|trailer|content-(?!type).*|set-cookie|alt-svc)$|organization|project/;

/** Forwards a provider's reply to the agent as it arrives, and parses it for the trace. */
export async function forwardReply(options: ForwardReplyOptions): Promise<ReplyResult> {
  for (const [name, value] of Object.entries(options.from.headers)) {
    if (value && !NOT_RETURNED.test(name)) options.to.setHeader(name, value);
  }
  return options.from.isStream ? forwardStream(options) : readUnstreamed(options.protocol, options.from);
}

async function forwardStream({
  protocol,
  from,
  to,
  signal,
  isUnrequested,
  onProgress,
}: ForwardReplyOptions): Promise<ReplyResult> {
  const events: object[] = [];
  const parser = createParser({
    onEvent({ data }) {
      const event = parseEvent(data);
      if (typeof event === 'object' && event) events.push(event);
      onProgress(!isStatusEvent(event));
      if (isUnrequested && !isUnrequested(event)) to.write(`data: ${data.replaceAll('\n', '\ndata: ')}\n\n`);
    },
    onComment(comment) {
      onProgress(false);
      if (isUnrequested) to.write(`: ${comment}\n\n`);
    },
  });
  // Close the stream when the agent disconnects, so that the provider stops generating and charging.
  if (signal.aborted) from.cancel();
  signal.addEventListener('abort', from.cancel);
  let incompleteReason = 'the stream ended early';
  try {
    to.flushHeaders();
    for await (const text of from.text) {
      parser.feed(text);
      if (!isUnrequested) to.write(text);
      if (to.writableNeedDrain) await once(to, 'drain', { signal });
    }
  } catch (error) {
    incompleteReason = messageOf(error);
  }
  return parseStream(protocol, events, incompleteReason);
}

export async function readUnstreamed(protocol: Protocol, from: ProviderResponse): Promise<ReplyResult> {
  let unsentBody = '';
  try {
    for await (const text of from.text) unsentBody += text;
    const body = tryJson(unsentBody);
    const reply = { ...protocol.reply(body), modelId: modelIdIn(body) };
    if (reply.finishReason && !reply.stopReason) return { reply, incompleteReason: failedReason(reply) };
    return { reply: { ...reply, stopReason: reply.stopReason ?? 'other' }, unsentBody };
  } catch (error) {
    return {
      reply: NO_REPLY,
      incompleteReason: unsentBody ? `not a reply: ${httpErrorText(200, unsentBody)}` : messageOf(error),
    };
  }
}

function failedReason({ finishReason }: Reply): string {
  return `it ended with "${finishReason}"`;
}

function parseStream(protocol: Protocol, events: object[], incompleteReason: string): ReplyResult {
  try {
    const reply = { ...protocol.reply(protocol.assemble(events)), modelId: modelIdIn(events.findLast(modelIdIn)) };
    if (reply.stopReason) return { reply };
    const error = events.map(inBandError).find(Boolean);
    if (!error) return { reply, incompleteReason: reply.finishReason ? failedReason(reply) : incompleteReason };
    const { status, body } = error;
    return {
      reply,
      incompleteReason: httpErrorText(status, body),
      error: { kind: classifyError(status, body), status, body, waitMs: retryAfterMs({}, body) },
    };
  } catch {
    return { reply: NO_REPLY, incompleteReason: 'the stream holds events of another protocol' };
  }
}
