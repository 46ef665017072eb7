// What BuildKit asks of its client during a build: files, secrets and logins.
import { randomUUID } from 'node:crypto';
import { createServer, type IncomingHttpHeaders, type ServerHttp2Stream } from 'node:http2';
import { messageOf } from '@evalfarm/shared';
import type Docker from 'dockerode';
import { loginFor } from '../../docker-config/logins.ts';
import type { ContextEntry } from '../build-context.ts';
import { CONTENT_TYPE, decode, encode, type Messages, STATUS, upgrade } from './grpc.ts';
import { sendFiles } from './send-files.ts';

export interface Offer {
  folders: Map<string, ContextEntry[]>;
  secrets: Map<string, string>;
}

/** Resolves to a gRPC status. */
type Handler = (stream: ServerHttp2Stream, headers: IncomingHttpHeaders) => Promise<string>;

const SERVING = 1;

/** Serves the offer until `signal` aborts. Returns the session's id. */
export async function startSession(docker: Docker, offer: Offer, signal: AbortSignal): Promise<string> {
  const id = randomUUID();
  const handlers = handlersOf(offer, signal);
  const socket = await upgrade(docker, '/session', signal, {
    'X-Docker-Expose-Session-Uuid': id,
    // With an earlier session's key, BuildKit would take a file of the same size for unchanged, since all have one date.
    'X-Docker-Expose-Session-Sharedkey': id,
    'X-Docker-Expose-Session-Grpc-Method': [...handlers.keys()],
  });
  createServer()
    .on('session', (session) => signal.addEventListener('abort', () => session.destroy()))
    .on(
      'stream',
      (stream: ServerHttp2Stream, headers) => void answer(stream, headers, handlers.get(String(headers[':path']))),
    )
    // Over TLS, the server would take a socket that has agreed on no protocol for HTTP/1.
    .emit('connection', Object.assign(socket, { alpnProtocol: 'h2' }));
  if (signal.aborted) socket.destroy();
  return id;
}

function handlersOf({ folders, secrets }: Offer, signal: AbortSignal): Map<string, Handler> {
  return new Map<string, Handler>([
    ['/grpc.health.v1.Health/Check', unary('Empty', 'HealthResponse', async () => ({ status: SERVING }))],
    [
      '/moby.filesync.v1.FileSync/DiffCopy',
      async (stream, headers) => {
        const files = folders.get(String(headers['dir-name']));
        return files ? sendFiles(stream, files, signal).then(() => STATUS.ok) : STATUS.notFound;
      },
    ],
    [
      '/moby.buildkit.secrets.v1.Secrets/GetSecret',
      unary('SecretRequest', 'SecretResponse', async ({ id }) => {
        const secret = secrets.get(id);
        return secret === undefined ? undefined : { bytes: Buffer.from(secret) };
      }),
    ],
    [
      '/moby.filesync.v1.Auth/Credentials',
      unary('CredentialsRequest', 'CredentialsResponse', async ({ host }) => {
        const { username = '', password = '', identitytoken } = (await loginFor(host, signal)).login ?? {};
        return identitytoken ? { username: '', secret: identitytoken } : { username, secret: password };
      }),
    ],
  ]);
}

/** A method with one request and one reply. `replyTo` gives undefined for what it does not have. */
function unary<Request extends keyof Messages, Reply extends keyof Messages>(
  requestName: Request,
  replyName: Reply,
  replyTo: (request: Messages[Request]) => Promise<Messages[Reply] | undefined>,
): Handler {
  return async (stream) => {
    for await (const request of decode(requestName, stream)) {
      const reply = await replyTo(request);
      if (!reply) return STATUS.notFound;
      stream.write(encode(replyName, reply));
    }
    return STATUS.ok;
  };
}

async function answer(stream: ServerHttp2Stream, headers: IncomingHttpHeaders, handler?: Handler): Promise<void> {
  stream.on('error', () => {});
  if (stream.destroyed) return;
  stream.respond({ ':status': 200, ...CONTENT_TYPE }, { waitForTrailers: true });
  const trailers = await (handler?.(stream, headers) ?? Promise.resolve(STATUS.unimplemented)).then(
    (status) => ({ 'grpc-status': status }),
    (error) => ({ 'grpc-status': STATUS.unknown, 'grpc-message': encodeURIComponent(messageOf(error).toWellFormed()) }),
  );
  stream
    .on('wantTrailers', () => stream.sendTrailers(trailers))
    .end()
    .resume();
}
