import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { relative } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { isGeneratedFile } from '@evalfarm/shared/workspace';
import { pack } from 'tar-stream';

const MAX_FILE_BYTES = 1024 * 1024;
const MAX_BYTES = 8 * MAX_FILE_BYTES;
/** Past this many, a deleted folder is recorded without the names in it. */
const MAX_ENTRIES = 10_000;

/**
 * The files that a snapshot replaces or deletes, as they were, so that a diff can be shown where the starting files are
 * not stored. A file whose content is not kept is a FIFO in the tar.
 */
export class Originals {
  private readonly tar = pack();
  private bytes = 0;
  private entries = 0;

  constructor(private readonly root: string) {}

  /** Call this just before the path is removed. */
  readonly add = (path: string): void => {
    const stats = lstatSync(path);
    const name = relative(this.root, path);
    const header = { name, mode: stats.mode & 0o777, mtime: new Date(0) };
    this.entries++;
    if (stats.isSymbolicLink()) this.tar.entry({ ...header, type: 'symlink', linkname: readlinkSync(path) });
    else if (stats.isDirectory() && this.entries < MAX_ENTRIES && !isGeneratedFile(`${name}/`)) {
      this.tar.entry({ ...header, type: 'directory' });
      for (const inside of readdirSync(path)) if (!inside.includes('\uFFFD')) this.add(`${path}/${inside}`);
    } else if (stats.isFile() && this.fits(stats.size) && !isGeneratedFile(name)) {
      this.bytes += stats.size;
      this.tar.entry(header, readFileSync(path));
    } else this.tar.entry({ ...header, type: 'fifo' });
  };

  send(to: NodeJS.WritableStream): Promise<void> {
    this.tar.finalize();
    return pipeline(Readable.from(this.tar), createGzip(), to);
  }

  private fits(size: number): boolean {
    return size <= MAX_FILE_BYTES && this.bytes + size <= MAX_BYTES;
  }
}
