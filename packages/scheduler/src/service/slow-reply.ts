import { messageOf } from '@evalfarm/shared';
import type { Context } from 'hono';
import { stream } from 'hono/streaming';

const QUIET_MS = 20_000;

/**
 * Answers with the JSON of work that may take minutes. Clients and proxies give up on a silent server, so after a while
 * the reply starts, with a space now and then. By then its status says that it succeeded, and a failure shows only in its `error`.
 */
export async function slowReply(context: Context, work: Promise<object>, quietMs = QUIET_MS): Promise<Response> {
  const early = await within(work, quietMs);
  if (early) return context.json(early);
  const outcome = work.catch((error) => ({ error: messageOf(error) }));
  context.header('content-type', 'application/json');
  return stream(context, async (body) => {
    let reply: object | undefined;
    for (; !reply; reply = await within(outcome, quietMs)) await body.write(' ');
    await body.write(JSON.stringify(reply));
  });
}

function within<Value>(work: Promise<Value>, ms: number): Promise<Value | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), ms);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
