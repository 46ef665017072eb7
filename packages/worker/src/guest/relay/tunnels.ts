import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import type { Writable } from 'node:stream';
import { MAX_TUNNELS } from './protocol.ts';

/** A connection on loopback opens at once, unless the server hangs and its backlog is full. */
const CONNECT_TIMEOUT_MS = 3000;

const waiting = new Map<number, Socket[]>();

/**
 * Opens a port. An HTTP/2 server cannot open a stream, so for each new connection the relay writes one byte to
 * `notifications`, and the worker then calls /accept.
 */
export async function listen(notifications: Writable, address: string): Promise<number> {
  const sockets: Socket[] = [];
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    sockets.push(socket.on('error', () => {}));
    notifications.write('.');
  });
  server.maxConnections = MAX_TUNNELS;
  await once(server.listen(0, address), 'listening');
  const { port } = server.address() as AddressInfo;
  waiting.set(port, sockets);
  return port;
}

export function accept(port: number): Socket {
  const socket = waiting.get(port)?.shift();
  if (!socket) throw new Error('no connection is waiting');
  return socket;
}

/** Without an address, it tries loopback in IPv4 and then IPv6, since a server that binds "localhost" may listen on either. */
export async function dial(port: number, address: string | null): Promise<Socket> {
  const open = async (host: string): Promise<Socket> => {
    const socket = connect({ host, port, allowHalfOpen: true, noDelay: true });
    socket.setTimeout(CONNECT_TIMEOUT_MS, () =>
      socket.destroy(Object.assign(new Error('the server accepts no connection'), { code: 'ECONNREFUSED' })),
    );
    await once(socket, 'connect');
    socket.setTimeout(0);
    return socket;
  };
  // A service that has stopped cannot even be reached.
  if (address) return open(address).catch((error) => Promise.reject(Object.assign(error, { code: 'ECONNREFUSED' })));
  return open('127.0.0.1').catch((ipv4Error) => open('::1').catch(() => Promise.reject(ipv4Error)));
}
