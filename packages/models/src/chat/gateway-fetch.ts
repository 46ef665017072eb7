import { type IncomingMessage, request } from 'node:http';
import { type Duplex, duplexPair } from 'node:stream';
import { ReadableStream } from 'node:stream/web';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { Gateway } from '../gateway/gateway.ts';
import type { MendStream } from '../protocols/client.ts';

const CHUNK_BYTES = 64 * 1024;

/**
 * A `fetch` that reaches the gateway in memory, because an open port would let every user of the machine spend the key.
 * It returns only whole replies. One that breaks off is asked for again, until the gateway stops the caller.
 */
export function gatewayFetch(gateway: Pick<Gateway, 'accept'>, mend?: MendStream): typeof fetch {
  return async (url, { headers, body, signal } = {}) => {
    const options = {
      method: 'POST',
      headers: Object.fromEntries(new Headers(headers)),
      signal: signal ?? undefined,
      createConnection: () => connectTo(gateway),
    };
    for (;;) {
      const sent = request(String(url), options).end(body);
      try {
        const reply = await new Promise<IncomingMessage>((resolve, reject) => {
          sent.on('response', resolve).on('error', reject);
        });
        const bytes = Buffer.concat(await reply.toArray());
        const mended = mend ? Buffer.from(mend(bytes.toString())) : bytes;
        const chunks = ReadableStream.from(inChunks(mended));
        const type = reply.headers['content-type'] ?? '';
        // One of the SDK's providers would take any other body for an empty reply.
        if (reply.statusCode === 200 && !type.startsWith('text/event-stream')) throw new Error('it is not a stream');
        return new Response(chunks, { status: reply.statusCode, headers: { 'content-type': type } });
      } catch (error) {
        signal?.throwIfAborted();
        if ((error as NodeJS.ErrnoException).code !== 'ECONNRESET') throw error;
      } finally {
        sent.destroy();
      }
    }
  };
}

function connectTo(gateway: Pick<Gateway, 'accept'>): Duplex {
  const [ours, theirs] = duplexPair();
  ours.on('close', () => theirs.destroy());
  // What was written before the close must still be read.
  theirs.on('close', () => ours.push(null));
  gateway.accept(theirs);
  return ours;
}

/** The SDK takes seconds to parse a very long reply, and the worker's other trials must go on meanwhile. */
async function* inChunks(bytes: Buffer): AsyncGenerator<Buffer> {
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    if (start > 0) await yieldToEventLoop();
    yield bytes.subarray(start, start + CHUNK_BYTES);
  }
}
