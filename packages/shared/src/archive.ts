import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pack } from 'tar-stream';
import { compress } from './blob.ts';

export type FileEntry = { bytes: Buffer; executable?: boolean } | { linkTo: string };
/** Files by their path inside a folder. */
export type FileSet = Map<string, FileEntry>;

/** A gzipped tar that depends on nothing but the files, so that equal sets share one blob. */
export async function packFiles(files: FileSet): Promise<Buffer> {
  const tar = pack();
  for (const [name, entry] of [...files].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const header = { name, mtime: new Date(0) };
    if ('linkTo' in entry) tar.entry({ ...header, type: 'symlink', linkname: entry.linkTo });
    else tar.entry({ ...header, mode: entry.executable ? 0o755 : 0o644 }, entry.bytes);
  }
  tar.finalize();
  return compress(await buffer(Readable.from(tar)));
}
