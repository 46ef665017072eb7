// Writes gzipped tars, mostly from the entries of other tars.
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { type Pack, pack } from 'tar-stream';
import { addEntry } from '../guest/relay/snapshot.ts';
import { Spool } from './spool.ts';

/** `write` adds the entries. */
export async function makeArchive(write: (tar: Pack) => Promise<void>): Promise<Spool> {
  const [tar, gzip] = [pack(), createGzip({ level: 1 })];
  const written = write(tar).then(
    () => tar.finalize(),
    (error) => tar.destroy(error),
  );
  const [archive] = await Promise.all([Spool.from(gzip, Infinity), pipeline(Readable.from(tar), gzip), written]);
  return archive;
}

/** Adds an entry with the content of another tar's, without holding all of that in memory. */
export async function copyEntry(
  tar: Pack,
  header: Parameters<typeof addEntry>[1],
  content: AsyncIterable<unknown>,
): Promise<void> {
  if (header.size === 0) await addEntry(tar, header);
  else await pipeline(Readable.from(content), tar.entry(header) as unknown as NodeJS.WritableStream);
}
