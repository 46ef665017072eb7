// Sends a folder as BuildKit asks for it: first a list of all its entries, and then each file that BuildKit names by its index.
import { once } from 'node:events';
import { posix } from 'node:path';
import type { Duplex } from 'node:stream';
import { KiB } from '@evalfarm/shared';
import { CONTEXT_DATE, type ContextEntry } from '../build-context.ts';
import { decode, encode, type Messages } from './grpc.ts';

const PACKET = { stat: 0, request: 1, data: 2, finish: 3 };
const PIECE_BYTES = 256 * KiB;
/** Where Go's file modes have these bits. */
const GO_BITS = { directory: 31, symlink: 27, setuid: 23, setgid: 22, sticky: 20 };

export async function sendFiles(stream: Duplex, files: ContextEntry[], signal: AbortSignal): Promise<void> {
  const send = async (packet: Partial<Messages['FilePacket']>): Promise<void> => {
    if (!stream.write(encode('FilePacket', packet))) await once(stream, 'drain', { signal });
  };
  const entries = asTree(files);
  const sendList = async (): Promise<void> => {
    for (const entry of entries) await send({ type: PACKET.stat, stat: statOf(entry) });
    await send({ type: PACKET.stat });
  };
  const sendContents = async (): Promise<void> => {
    for await (const { type, index } of decode('FilePacket', stream)) {
      if (type !== PACKET.request) break;
      const { bytes } = entries[index] as ContextEntry;
      for (let at = 0; at < bytes.length; at += PIECE_BYTES)
        await send({ type: PACKET.data, index, bytes: bytes.subarray(at, at + PIECE_BYTES) });
      await send({ type: PACKET.data, index });
    }
  };
  // BuildKit asks for files while it reads the list, and may stop reading if it gets none.
  await Promise.all([sendList(), sendContents()]);
  await send({ type: PACKET.finish });
}

/** With every folder, and each just before what it holds. */
function asTree(files: ContextEntry[]): ContextEntry[] {
  const entries = new Map(files.map((entry) => [entry.path, entry]));
  for (const path of entries.keys()) {
    const folder = posix.dirname(path);
    if (folder !== '.' && !entries.has(folder))
      entries.set(folder, { path: folder, type: 'directory', mode: 0o755, bytes: Buffer.alloc(0) });
  }
  return [...entries.values()]
    .map((entry) => ({ entry, key: Buffer.from(entry.path.replaceAll('/', '\0')) }))
    .sort((a, b) => Buffer.compare(a.key, b.key))
    .map(({ entry }) => entry);
}

function statOf({ path, type, mode, bytes, linkTo }: ContextEntry): Messages['FilePacket']['stat'] {
  const isSet = { [type]: true, setuid: mode & 0o4000, setgid: mode & 0o2000, sticky: mode & 0o1000 };
  const goMode = Object.entries(GO_BITS).reduce((sum, [name, bit]) => sum + (isSet[name] ? 2 ** bit : 0), mode & 0o777);
  return { path, mode: goMode, size: bytes.length, modifiedNs: CONTEXT_DATE.getTime() * 1e6, linkTo };
}
