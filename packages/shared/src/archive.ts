import { pipeline, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { constants, createGunzip, createGzip } from 'node:zlib';
import { extract, pack } from 'tar-stream';
import { compress } from './blob.ts';
import { UserError } from './errors.ts';
import { MAX } from './limits.ts';
import { KiB } from './units.ts';

export type FileEntry = { bytes: Buffer; executable?: boolean } | { linkTo: string };
/** Files by their path inside a folder. */
export type FileSet = Map<string, FileEntry>;

/** What a Docker build context holds besides: files with any mode, and folders. */
export type ArchiveEntry = FileEntry | { bytes: Buffer; mode: number } | { folderMode: number };

/** Makes a gzipped tar whose bytes depend only on the files, so that equal sets share one blob. */
export async function packFiles(files: ReadonlyMap<string, ArchiveEntry>): Promise<Buffer> {
  const tar = pack();
  for (const [name, entry] of [...files].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const header = { name, mtime: new Date(0) };
    if ('linkTo' in entry) tar.entry({ ...header, type: 'symlink', linkname: entry.linkTo });
    else if ('folderMode' in entry) tar.entry({ ...header, type: 'directory', mode: entry.folderMode });
    else if ('mode' in entry) tar.entry({ ...header, mode: entry.mode }, entry.bytes);
    else tar.entry({ ...header, mode: entry.executable ? 0o755 : 0o644 }, entry.bytes);
  }
  tar.finalize();
  return compress(await buffer(Readable.from(tar)));
}

/** Makes a gzipped tar as it is read, taking one file at a time. It compresses lightly, for files that mostly are already. */
export async function* packAsStream(files: Iterable<[name: string, content: Buffer]>): AsyncGenerator<Uint8Array> {
  const tar = pack();
  const fill = async (): Promise<void> => {
    for (const [name, content] of files)
      await new Promise<void>((resolve, reject) =>
        tar.entry({ name, mtime: new Date(0) }, content, (error) => (error ? reject(error) : resolve())),
      );
    tar.finalize();
  };
  const filled = fill().catch((error) => tar.destroy(error));
  try {
    // A failure of the first stream destroys the last, whose reader then gets it.
    yield* pipeline(Readable.from(tar), createGzip({ level: constants.Z_BEST_SPEED }), () => {});
  } finally {
    tar.destroy();
    await filled;
  }
}

/** An entry of a tar, which is also a stream of its content. It is spelt out, since users do not get tar-stream's types. */
export interface TarEntry extends AsyncIterable<unknown> {
  header: {
    name: string;
    type: 'file' | 'link' | 'symlink' | 'directory' | 'block-device' | 'character-device' | 'fifo' | 'contiguous-file';
    mode: number;
    size: number;
    mtime: Date;
    linkname: string;
    uid: number;
    gid: number;
    pax?: unknown;
  };
}

/** The entries of a gzipped tar. Content that the caller does not read is skipped. */
export async function* archiveEntries(archive: Buffer | Readable): AsyncGenerator<TarEntry> {
  const entries = extract();
  const source = Buffer.isBuffer(archive) ? Readable.from([archive]) : archive;
  const gunzip = pipeline(source, createGunzip({ chunkSize: 256 * KiB }), (error) => error && entries.destroy(error));
  // An archive that is cut short may fail only after `pipeline` has ended, and has stopped listening.
  gunzip.on('error', (error) => entries.destroy(error));
  gunzip.pipe(entries as unknown as NodeJS.WritableStream);
  try {
    for await (const entry of entries) {
      yield entry;
      entry.resume();
    }
  } finally {
    gunzip.destroy();
  }
}

export function contentOf(entry: TarEntry): Promise<Buffer> {
  return buffer(Readable.from(entry));
}

/**
 * Reads the files and links of a gzipped tar. An agent may have made it, so its size and file count are limited. A file
 * that `isSkipped` is given as empty, and counts towards neither.
 */
export async function unpackFiles(archive: Buffer, isSkipped?: (path: string) => boolean): Promise<FileSet> {
  const files: FileSet = new Map();
  let [bytesLeft, entriesLeft] = [MAX.snapshotBytes, 2 * MAX.files];
  for await (const entry of archiveEntries(archive)) {
    const { name, type, mode, size, linkname } = entry.header;
    const executable = (mode & 0o100) !== 0;
    if (isSkipped?.(name)) {
      if (type !== 'directory') files.set(name, { bytes: Buffer.alloc(0), executable });
      continue;
    }
    bytesLeft -= size;
    if (bytesLeft < 0 || --entriesLeft < 0) throw new UserError('The archive holds more than a workspace may.');
    if (type === 'file') files.set(name, { bytes: await contentOf(entry), executable });
    else if (type === 'symlink') files.set(name, { linkTo: linkname });
    else if (type === 'link') {
      const target = isSkipped?.(linkname) ? undefined : files.get(linkname);
      if (!target) throw new UserError(`${name} is a hard link to ${linkname}, whose content was not read.`);
      files.set(name, target);
    }
  }
  return files;
}
