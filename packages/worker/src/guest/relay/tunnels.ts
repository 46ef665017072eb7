import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import type { Writable } from 'node:stream';
import { MAX_TUNNELS } from './protocol.ts';

const waiting = new Map<number, Socket[]>();

/** An HTTP/2 server cannot open a stream. So each new connection rings the worker with a byte, and it calls back. */
export async function listen(bell: Writable): Promise<number> {
  const sockets: Socket[] = [];
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    sockets.push(socket.on('error', () => {}));
    bell.write('.');
  });
  server.maxConnections = MAX_TUNNELS;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  waiting.set(port, sockets);
  return port;
}

export function accept(port: number): Socket {
  const socket = waiting.get(port)?.shift();
  if (!socket) throw new Error('no connection is waiting');
  return socket;
}

/** A server that binds "localhost" may have taken either address. */
export async function dial(port: number): Promise<Socket> {
  const open = async (host: string): Promise<Socket> => {
    const socket = connect({ host, port, allowHalfOpen: true, noDelay: true });
    await once(socket, 'connect');
    return socket;
  };
  return open('127.0.0.1').catch((refusal) => open('::1').catch(() => Promise.reject(refusal)));
}
