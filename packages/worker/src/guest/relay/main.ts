// The container's main process. It serves the worker over HTTP/2 on its standard input and output.
import { stat } from 'node:fs';
import { createServer, type ServerHttp2Stream } from 'node:http2';
import { Duplex } from 'node:stream';
import { prepareContainer } from './prepare.ts';
import { HEARTBEAT_MS, MISSED_HEARTBEATS, WINDOW_BYTES } from './protocol.ts';
import type { Route } from './route.ts';
import { createRoutes } from './routes.ts';

async function handleRequest(routes: Record<string, Route>, stream: ServerHttp2Stream, path: string): Promise<void> {
  const reply = (status: number, body: unknown): void => {
    if (stream.destroyed) return;
    stream.respond({ ':status': status });
    stream.end(JSON.stringify(body ?? null)).resume();
  };
  try {
    const url = new URL(path, 'http://relay');
    const value = await (routes[url.pathname] as Route)(stream, url.searchParams);
    if (!stream.headersSent) reply(200, value);
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    if (stream.headersSent) stream.destroy(error as Error);
    else reply(500, { message, code });
  }
}

function serve(routes: Record<string, Route>): void {
  const stdio = new Duplex({
    read: () => void process.stdin.resume(),
    write: (chunk, _encoding, done) => void process.stdout.write(chunk, done),
  });
  process.stdin.on('data', (chunk) => stdio.push(chunk) || process.stdin.pause());
  // The end of input means that the worker is gone. Exiting stops the container.
  process.stdin.on('end', () => process.exit(0));
  for (const stream of [process.stdin, process.stdout]) stream.on('error', () => process.exit(0));

  let missed = 0;
  setInterval(() => ++missed > MISSED_HEARTBEATS && process.exit(0), HEARTBEAT_MS);

  createServer({ settings: { initialWindowSize: WINDOW_BYTES }, maxSessionMemory: 256 })
    .on('session', (session) => {
      session.setLocalWindowSize(4 * WINDOW_BYTES);
      session.on('ping', () => {
        missed = 0;
      });
    })
    // Something else has written into the connection, which is then of no more use.
    .on('sessionError', () => process.exit(1))
    .on('stream', (stream: ServerHttp2Stream, headers) => {
      stream.on('error', () => {});
      void handleRequest(routes, stream, headers[':path'] ?? '');
    })
    .emit('connection', stdio);
}

try {
  // The relay kills every process that it can see, so it must have its own PID namespace.
  if (process.ppid !== 1 || process.pid > 100)
    throw new Error('the relay runs only as the main process of a container');
  // Without a handler, this signal makes Node open its inspector.
  process.on('SIGUSR1', () => {});
  // Start libuv's thread pool now, because under a fork bomb no threads can be created.
  stat('/', () => {});
  serve(createRoutes(prepareContainer(JSON.parse(process.argv[2] ?? ''))));
} catch (error) {
  console.error((error as Error).message);
  process.exit(1);
}
