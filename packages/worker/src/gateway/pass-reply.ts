import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { StringDecoder } from 'node:string_decoder';
import { MAX, messageOf, tryJson } from '@evalfarm/shared';
import { createParser } from 'eventsource-parser';
import type { Dispatcher } from 'undici';
import { readCapped, TooLarge } from '../async.ts';
import type { Protocol, Reply } from './protocols/protocol.ts';
import { classifyStreamError, refusalText } from './refusals.ts';

export interface Passing {
  protocol: Protocol;
  from: Dispatcher.ResponseData;
  to: ServerResponse;
  signal: AbortSignal;
  /** Events that the agent did not ask for. */
  isExtra?(event: unknown): boolean;
  onData(): void;
}

export interface Passed {
  reply: Reply;
  /** Why the reply is not whole. */
  breakage?: string;
  /** The stream said that the request itself was at fault. */
  refusal?: 'too-long' | 'bad-request';
  /** What is still to be sent, so that the caller can record the turn before the agent has all of it. */
  rest?: Buffer;
}

/** Headers that describe the provider's connection, or name the account. */
const NOT_RETURNED =
  /^(connection|keep-alive|transfer-encoding|trailer|content-.*|set-cookie|alt-svc)$|organization|project/;
const NOTHING: Reply = { text: '', toolCalls: [] };
// Each few characters of a stream come in an event of their own.
const MAX_STREAM_BYTES = 4 * MAX.modelMessageBytes;

/** Hands a provider's reply to the agent as it arrives, and reads it on the way. */
export async function passReply(passing: Passing): Promise<Passed> {
  const contentType = String(passing.from.headers['content-type'] ?? 'application/json');
  for (const [name, value] of Object.entries(passing.from.headers)) {
    if (value && !NOT_RETURNED.test(name)) passing.to.setHeader(name, value);
  }
  passing.to.setHeader('content-type', contentType);
  return contentType.startsWith('text/event-stream') ? passStream(passing) : passWhole(passing);
}

async function passWhole({ protocol, from }: Passing): Promise<Passed> {
  let rest: Buffer | undefined;
  try {
    rest = await readCapped(from.body, MAX.modelMessageBytes);
    const reply = protocol.reply(tryJson(rest.toString()));
    return { reply: { ...reply, stopReason: reply.stopReason ?? 'other' }, rest };
  } catch (error) {
    return { reply: NOTHING, breakage: rest ? `not a reply: ${refusalText(200, rest.toString())}` : messageOf(error) };
  }
}

async function passStream({ protocol, from, to, signal, isExtra, onData }: Passing): Promise<Passed> {
  const events: object[] = [];
  const parser = createParser({
    onEvent({ data }) {
      const event = tryJson(data);
      if (typeof event === 'object' && event) events.push(event);
      if (isExtra && !isExtra(event)) to.write(`data: ${data.replaceAll('\n', '\ndata: ')}\n\n`);
    },
  });
  const decoder = new StringDecoder();
  let bytes = 0;
  let breakage = 'the stream ended early';
  try {
    for await (const chunk of from.body) {
      onData();
      bytes += chunk.length;
      if (bytes > MAX_STREAM_BYTES) throw new TooLarge('the stream is too long');
      parser.feed(decoder.write(chunk));
      if (!isExtra) to.write(chunk);
      if (to.writableNeedDrain) await once(to, 'drain', { signal });
    }
  } catch (error) {
    breakage = messageOf(error);
  }
  try {
    const reply = protocol.reply(protocol.assemble(events));
    if (reply.stopReason) return { reply };
    const error = events.map(errorIn).find(Boolean);
    if (!error) return { reply, breakage };
    const text = JSON.stringify({ error });
    return { reply, breakage: refusalText(200, text), refusal: classifyStreamError(text) };
  } catch {
    return { reply: NOTHING, breakage: 'the stream holds events of another protocol' };
  }
}

function errorIn(event: { type?: unknown; error?: unknown; response?: { error?: unknown } }): unknown {
  return event.error ?? event.response?.error ?? (event.type === 'error' ? event : undefined);
}
