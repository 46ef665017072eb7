// Writes changes as a gzipped tar.
import { closeSync, constants, openSync, readSync } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { DELETED } from '@evalfarm/shared/workspace';
import { type Pack, pack } from 'tar-stream';
import { type Change, isAboutName } from './tree.ts';

const CHUNK_BYTES = 256 * 1024;

export interface ArchiveOptions {
  /** Leaves out the files' dates, so that equal content gives equal bytes. */
  isUndated?: boolean;
}

export async function sendChanges(
  root: string,
  changes: Change[],
  to: NodeJS.WritableStream,
  { isUndated }: ArchiveOptions = {},
): Promise<void> {
  const tar = pack();
  const firstNames = new Map<string, string>();
  const addAll = async (): Promise<void> => {
    for (const change of changes) {
      const { name, type } = change;
      if (type === 'deleted') {
        await addEntry(tar, { name, type: DELETED, mtime: new Date(0) });
        continue;
      }
      const { mode, size, mtimeMs, inode, linkTo } = change.facts;
      // A date of 0 stands for none. Whole seconds would not do for `make`, so a file's date is also in a pax header.
      const mtime = new Date(isUndated ? 0 : Math.max(1000, mtimeMs));
      const pax = isUndated || type !== 'file' ? undefined : { mtime: (mtimeMs / 1000).toFixed(6) };
      const header = { name, mode: tarMode(mode), mtime, pax };
      const linkname = linkTo ?? firstNames.get(inode ?? '');
      if (linkname !== undefined) await addEntry(tar, { ...header, type: linkTo ? 'symlink' : 'link', linkname });
      else if (type === 'directory') await addEntry(tar, { ...header, type });
      else {
        if (inode) firstNames.set(inode, name);
        const content = contentOf(`${root}/${name}`, size);
        if (size <= CHUNK_BYTES) await addEntry(tar, header, Buffer.concat([...content]));
        else await pipeline(content, tar.entry({ ...header, size }) as unknown as NodeJS.WritableStream);
      }
    }
    tar.finalize();
  };
  await Promise.all([pipeline(Readable.from(tar), createGzip({ level: 1, chunkSize: CHUNK_BYTES }), to), addAll()]);
}

/** tar-stream takes a mode of 0 for none, and ignores this bit. */
export function tarMode(mode: number): number {
  return mode | constants.S_IFREG;
}

type Header = Parameters<Pack['entry']>[0];

/** Resolves once the tar has room for more. */
export function addEntry(tar: Pack, header: Header, bytes: Buffer = Buffer.alloc(0)): Promise<void> {
  return new Promise((resolve, reject) => tar.entry(header, bytes, (error) => (error ? reject(error) : resolve())));
}

/** Yields exactly `size` bytes, even if a service that the test started changes or removes the file meanwhile. */
function* contentOf(path: string, size: number): Generator<Buffer> {
  let fd: number | undefined;
  try {
    fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
  } catch (error) {
    if (!isAboutName(error)) throw error;
  }
  try {
    for (let position = 0; position < size; position += CHUNK_BYTES) {
      const chunk = Buffer.alloc(Math.min(CHUNK_BYTES, size - position));
      if (fd !== undefined) readSync(fd, chunk, 0, chunk.length, position);
      yield chunk;
    }
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
