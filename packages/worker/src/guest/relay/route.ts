import type { ServerHttp2Stream } from 'node:http2';
import { json } from 'node:stream/consumers';
import { DETAILS_HEADER } from './protocol.ts';

/** A route either returns the value to reply with, or starts streaming the reply itself. */
export type Route = (stream: ServerHttp2Stream, query: URLSearchParams) => Promise<unknown>;

let previousStarted: Promise<unknown> = Promise.resolve();

/** Handlers start in the order of the requests. Otherwise a /kill, whose body is short, could overtake its /exec. */
export function jsonRoute<Body>(handle: (body: Body) => unknown): Route {
  return async (stream) => {
    const started = previousStarted
      // By default, reading to the end destroys the stream, which is still needed for the reply.
      .then(() => json(stream.iterator({ destroyOnReturn: false })))
      .then((body) => ({ reply: handle(body as Body) }));
    previousStarted = started.catch(() => {});
    return (await started).reply;
  };
}

export function startStream(stream: ServerHttp2Stream, details: unknown = null): ServerHttp2Stream {
  stream.respond({ ':status': 200, [DETAILS_HEADER]: encodeURIComponent(JSON.stringify(details)) });
  return stream;
}
