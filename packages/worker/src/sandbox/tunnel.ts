// TCP connections into and out of a container, each carried by one stream of its relay.
import { Duplex } from 'node:stream';
import { asFault } from '@evalfarm/shared';
import * as z from 'zod';
import { MAX_TUNNELS } from '../guest/relay/protocol.ts';
import type { RelayConnection } from './connection.ts';

export async function openTunnel(relay: RelayConnection, path: string): Promise<Duplex> {
  return new Tunnel((await relay.guard(() => relay.client.open(path))).stream);
}

/** Has the relay listen at `address`, and returns the port. */
export function acceptTunnels(
  relay: RelayConnection,
  address: string,
  onConnection: (connection: Duplex) => void,
): Promise<number> {
  return relay.guard(async () => {
    const { stream: notifications, details } = await relay.client.open(`/listen?address=${address}`);
    const port = z.int().parse(details);
    let open = 0;
    const acceptConnection = async (): Promise<void> => {
      open++;
      onConnection((await openTunnel(relay, `/accept?port=${port}`)).on('close', () => open--));
    };
    notifications.on('data', (bytes: Buffer) => {
      // Each byte announces a connection. Only a compromised relay would reach this cap.
      for (let index = 0; index < bytes.length && open < 2 * MAX_TUNNELS; index++) {
        // The agent would wait for that connection until its time ran out.
        acceptConnection().catch((error) => relay.close(asFault(error, 'sandbox', 'a tunnel did not open')));
      }
    });
    return port;
  });
}

/**
 * Wraps an HTTP/2 stream as a plain connection that writes one non-empty buffer at a time. This avoids a bug: Node 20
 * sends freed memory when a corked batch ends in an empty write, as those of Node's HTTP code do.
 */
class Tunnel extends Duplex {
  constructor(private readonly stream: Duplex) {
    super();
    stream.on('data', (chunk) => this.push(chunk) || stream.pause());
    stream.on('end', () => this.push(null));
    stream.on('error', (error) => this.destroy(error));
    // Data that arrived before the other side closed must be read before this stream is destroyed.
    stream.on('close', () =>
      this.readableLength > 0 && stream.readableEnded ? this.once('end', () => this.destroy()) : this.destroy(),
    );
    this.on('error', () => {});
  }

  override _read(): void {
    this.stream.resume();
  }

  override _write(chunk: Buffer, _encoding: string, done: (error?: Error | null) => void): void {
    if (chunk.length === 0) done();
    else this.stream.write(chunk, done);
  }

  override _final(done: () => void): void {
    this.stream.end(done);
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.stream.destroy(error ?? undefined);
    done(error);
  }
}
