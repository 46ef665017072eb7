// gRPC with the engine's BuildKit, over connections that the Engine API hands over. The gRPC library cannot call through those.

import { once } from 'node:events';
import { connect, type IncomingHttpHeaders } from 'node:http2';
import type { Socket } from 'node:net';
import { unescape as unescapeText } from 'node:querystring';
import type { Readable } from 'node:stream';
import { Fault, MiB, messageOf } from '@evalfarm/shared';
import type Docker from 'dockerode';
import protobuf from 'protobufjs';
import { splitFrames } from '../../frames.ts';
import definitions from './messages.proto?raw';

export interface Messages {
  Empty: object;
  SolveRequest: {
    ref: string;
    exporter: string;
    exporterAttrs: Record<string, string>;
    session: string;
    frontend: string;
    frontendAttrs: Record<string, string>;
    entitlements: string[];
    internal: boolean;
  };
  StatusRequest: { ref: string };
  StatusResponse: { steps: { digest: string; name: string; error: string }[]; logs: { step: string; bytes: Buffer }[] };
  DiskUsageRequest: { filters: string[] };
  DiskUsageResponse: { records: { id: string; parent: string; parents: string[]; isShared: boolean }[] };
  PruneRequest: { filters: string[]; all: boolean };
  HealthResponse: { status: number };
  CredentialsRequest: { host: string };
  CredentialsResponse: { username: string; secret: string };
  SecretRequest: { id: string };
  SecretResponse: { bytes: Buffer };
  FilePacket: {
    type: number;
    stat: { path: string; mode: number; size?: number; modifiedNs: number; linkTo?: string };
    index: number;
    bytes: Buffer;
  };
}

/** The request and the reply of each method that the worker calls. */
const METHODS = {
  Solve: ['SolveRequest', 'Empty'],
  Status: ['StatusRequest', 'StatusResponse'],
  DiskUsage: ['DiskUsageRequest', 'DiskUsageResponse'],
  Prune: ['PruneRequest', 'Empty'],
} as const;
type Methods = typeof METHODS;

export const CONTENT_TYPE = { 'content-type': 'application/grpc' };
export const STATUS = { ok: '0', cancelled: '1', unknown: '2', notFound: '5', unimplemented: '12', unavailable: '14' };
const HEADER_BYTES = 5;

const { root } = protobuf.parse(definitions);

export function encode<Name extends keyof Messages>(name: Name, message: Partial<Messages[Name]>): Buffer {
  const body = root.lookupType(name).encode(message).finish();
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32BE(body.length, 1);
  return Buffer.concat([header, body]);
}

export async function* decode<Name extends keyof Messages>(
  name: Name,
  stream: Readable,
): AsyncGenerator<Messages[Name]> {
  for await (const { body } of splitFrames(stream.iterator({ destroyOnReturn: false }), HEADER_BYTES))
    yield root.lookupType(name).decode(body) as unknown as Messages[Name];
}

/** A connection on which the engine speaks HTTP/2. */
export function upgrade(docker: Docker, path: string, abortSignal: AbortSignal, headers = {}): Promise<Socket> {
  const request = {
    path,
    method: 'POST',
    headers: { ...headers, Upgrade: 'h2c' },
    file: Buffer.alloc(0),
    hijack: true,
    statusCodes: {},
    abortSignal,
  };
  return new Promise((resolve, reject) => {
    docker.modem.dial(request, (error, socket) =>
      error ? reject(error) : resolve((socket as Socket).on('error', () => {})),
    );
  });
}

/**
 * Gives each reply to `onReply`. Throws BuildKit's own message, or a Fault if the call was cut short. Aborting `signal`
 * closes the connection, which makes the engine stop the work.
 */
export async function call<Method extends keyof Methods>(
  docker: Docker,
  method: Method,
  request: Messages[Methods[Method][0]],
  signal: AbortSignal,
  onReply: (reply: Messages[Methods[Method][1]]) => void = () => {},
): Promise<void> {
  const [requestName, replyName] = METHODS[method];
  const socket = await upgrade(docker, '/grpc', signal);
  // A failure's trailers hold the whole Dockerfile.
  const settings = { maxHeaderListSize: 16 * MiB };
  const client = connect('http://engine', { createConnection: () => socket, settings }).on('error', () => {});
  let ending: IncomingHttpHeaders = {};
  try {
    const path = `/moby.buildkit.v1.Control/${method}`;
    const stream = client.request({ ':method': 'POST', ':path': path, te: 'trailers', ...CONTENT_TYPE }, { signal });
    for (const event of ['response', 'trailers']) stream.on(event, (headers) => (ending = headers));
    stream.on('error', () => {}).end(encode(requestName, request));
    for await (const reply of decode(replyName, stream)) onReply(reply as Messages[Methods[Method][1]]);
    if (!stream.destroyed) await once(stream, 'close');
  } catch (error) {
    ending = { 'grpc-message': messageOf(error) };
  } finally {
    client.destroy();
  }
  signal.throwIfAborted();
  const status = String(ending['grpc-status'] ?? STATUS.unavailable);
  if (status === STATUS.ok) return;
  const message = unescapeText(String(ending['grpc-message'] ?? 'the connection closed'));
  if (![STATUS.cancelled, STATUS.unavailable].includes(status)) throw new Error(message);
  throw new Fault('sandbox', `the engine's builder stopped: ${message}`, true);
}
