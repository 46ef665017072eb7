import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** A network between a client and a port on loopback, which can be cut. */
export interface Link {
  port: number;
  /** As with a pulled cable, nothing gets through and nobody is told. */
  cut(): void;
  /** The connections that were open are reset. */
  restore(): void;
  close(): void;
}

/** `delayMs` is how long data takes each way. */
export async function linkTo(port: number, delayMs = 0): Promise<Link> {
  const sockets = new Set<Socket>();
  let isCut = false;
  const server = createServer((client) => {
    const target = connect(port, '127.0.0.1');
    for (const [from, to] of [
      [client, target],
      [target, client],
    ] as const) {
      sockets.add(from);
      const pass = (chunk: Buffer): unknown => isCut || to.write(chunk);
      from.setNoDelay().on('data', (chunk) => (delayMs > 0 ? setTimeout(pass, delayMs, chunk) : pass(chunk)));
      from.on('error', () => {});
      from.on('close', () => sockets.delete(from) && !isCut && to.destroy());
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const reset = (): void => {
    for (const socket of sockets) socket.destroy();
  };
  return {
    port: (server.address() as AddressInfo).port,
    cut() {
      isCut = true;
    },
    restore() {
      reset();
      isCut = false;
    },
    close() {
      server.close();
      reset();
    },
  };
}
