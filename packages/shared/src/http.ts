import { createHash, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createAdaptorServer } from '@hono/node-server';
import { Hono, type HonoRequest, type MiddlewareHandler } from 'hono';
import { auth } from 'hono/utils/basic-auth';
import type { Registry } from 'prom-client';
import { UserError } from './errors.ts';
import type { Logger } from './logger.ts';
import { messageOf } from './text.ts';

export interface Endpoint {
  hostname: string;
  port: number;
  token: string | undefined;
}

/** What the scheduler, a worker or the dashboard serves over HTTP. */
export interface HttpService {
  log: Logger;
  metrics?: Registry;
  /** Why the service is unhealthy, or undefined if it is healthy. */
  unhealthyReason?(): string | undefined;
  routes?: Hono;
}

const TOKEN_VARIABLE = 'EVALFARM_TOKEN';
const MIN_TOKEN_CHARS = 16;
/** Node's own five minutes are too few for a large bundle. */
const UPLOAD_TIMEOUT_MS = 60 * 60_000;
const READING_METHODS = ['GET', 'HEAD'];
const WRONG_TOKEN_PAGE = `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><title>Sign in · evalfarm</title>
<body style="font-family: system-ui; max-width: 36em; margin: 4em auto; padding: 0 1em">
<h1>The token is missing or wrong</h1>
<p>Reload this page to try again. The password is the server's <code>${TOKEN_VARIABLE}</code>, and any user name will do.</p>`;

function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

/** `address` is HOST:PORT, or a port on loopback. */
export function parseEndpoint(address: string, token: string | undefined): Endpoint {
  const [, hostname = '127.0.0.1', port] = /^(?:([\w.-]+|\[[\da-f:]+\]):)?(\d{1,5})$/i.exec(address) ?? [];
  if (!port || Number(port) > 65_535)
    throw new UserError(`--listen: expected HOST:PORT or a port, such as 0.0.0.0:7878 (got "${address}")`);
  if (token ? token.length < MIN_TOKEN_CHARS : !isLoopback(hostname)) {
    throw new UserError(
      `Set ${TOKEN_VARIABLE} to a secret of ${MIN_TOKEN_CHARS} characters or more, such as "openssl rand -hex 24" gives. ` +
        'Only loopback is served without one.',
    );
  }
  // A header can carry no other, and loses the spaces at its ends.
  if (token && !/^[!-~]([ -~]*[!-~])?$/.test(token))
    throw new UserError(`${TOKEN_VARIABLE} holds a line break, a non-ASCII character, or a space at one end.`);
  return { hostname, port: Number(port), token: token || undefined };
}

/**
 * Reads the token from a request. Basic auth counts only for reading, because a browser sends a saved password with any
 * request, even one that another site triggers.
 */
function tokenOf({ method, raw }: HonoRequest): string | undefined {
  const bearer = /^Bearer +(.*)/i.exec(raw.headers.get('authorization') ?? '')?.[1];
  return bearer ?? (READING_METHODS.includes(method) ? auth(raw)?.password : undefined);
}

function accessControl(token: string | undefined): MiddlewareHandler {
  const digest = (text = ''): Buffer => createHash('sha256').update(text).digest();
  return async (context, next) => {
    const origin = context.req.header('origin');
    const { host, hostname } = new URL(context.req.url);
    context.header('x-content-type-options', 'nosniff');
    context.header('x-frame-options', 'DENY');
    // Any web page can make a browser call loopback, even under the page's own host name (DNS rebinding).
    if ((!token && !isLoopback(hostname)) || (origin && origin.replace(/^https?:\/\//, '') !== host))
      return context.json({ error: 'The request comes from another site, or names another host.' }, 403);
    if (!token || timingSafeEqual(digest(tokenOf(context.req)), digest(token))) return next();
    if (READING_METHODS.includes(context.req.method))
      context.header('www-authenticate', 'Basic realm="evalfarm", charset="UTF-8"');
    if (context.req.header('accept')?.includes('text/html')) return context.html(WRONG_TOKEN_PAGE, 401);
    const error = `The token is missing or wrong. Set ${TOKEN_VARIABLE} to the server's. In a browser it is the password, with any user name.`;
    return context.json({ error }, 401);
  };
}

/** Answers a UserError with 400. Any other error gets 500, and is logged with its stack. */
export function withErrorHandlers(app: Hono, log: Logger): Hono {
  return app
    .notFound((context) => context.json({ error: `The server has no ${context.req.method} ${context.req.path}.` }, 404))
    .onError((error, context) => {
      if (!(error instanceof UserError)) log.error({ path: context.req.path, stack: error.stack }, 'a request failed');
      return context.json({ error: messageOf(error) }, error instanceof UserError ? 400 : 500);
    });
}

export async function serveHttp(
  { hostname, port, token }: Endpoint,
  { log, metrics, unhealthyReason, routes }: HttpService,
): Promise<Disposable & { url: string }> {
  const app = withErrorHandlers(new Hono(), log)
    // The health check needs no token, so it does not reveal the reason.
    .get('/healthz', (context) => (unhealthyReason?.() ? context.text('unhealthy\n', 503) : context.text('ok\n')))
    // For a supervisor that restarts a hung process. A restart does not help while Redis or the engine is down.
    .get('/livez', (context) => context.text('ok\n'))
    .use(accessControl(token))
    .get('/metrics', async (context) =>
      metrics
        ? context.text(await metrics.metrics(), 200, { 'content-type': metrics.contentType })
        : context.notFound(),
    )
    .route('/', routes ?? new Hono());
  const server = createAdaptorServer({ fetch: app.fetch, overrideGlobalObjects: false }) as Server;
  server.requestTimeout = UPLOAD_TIMEOUT_MS;
  await once(server.listen(port, hostname.replace(/[[\]]/g, '')), 'listening').catch((error) => {
    throw new UserError(`Cannot listen on ${hostname}:${port} (${error.code}). Choose another address with --listen.`);
  });
  const url = `http://${hostname}:${(server.address() as AddressInfo).port}`;
  log.info({ url }, 'listening');
  return { url, [Symbol.dispose]: () => server.close().closeAllConnections() };
}
