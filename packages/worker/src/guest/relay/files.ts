import * as fs from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { DELETED } from '@evalfarm/shared/workspace';
import { extract } from 'tar-stream';
import type { Owner } from '../pipes.ts';
import { BAD_FILE, type DateShift, shiftDate } from './protocol.ts';

const ZEROS = Buffer.alloc(256 * 1024);

export interface WriterOptions {
  /** Leaves the modes of existing folders as they are, even of those that cannot be read. */
  isExact?: boolean;
  /** Gets each path that is about to be replaced or deleted. */
  beforeRemoving?(path: string): void;
}

export interface UnpackOptions {
  maxBytes: number;
  /** The date for files that have none. Default: now. */
  dateMs?: number;
  shift?: DateShift;
}

/**
 * Writes files below a folder, replacing whatever is there. It follows no symlink, so an agent cannot redirect a write.
 */
export class FolderWriter {
  private readonly checked = new Set<string>();

  constructor(
    private readonly root: string,
    private readonly owner: Owner,
    private readonly options: WriterOptions = {},
  ) {
    fs.mkdirSync(dirname(root), { recursive: true });
    this.ensureDirectory(root);
  }

  clear(): void {
    for (const name of fs.readdirSync(this.root)) this.remove(join(this.root, name));
  }

  /** Gives the path, and everything below it, to the folder's owner. */
  chownToOwner(path = this.root): void {
    const stats = fs.lstatSync(path);
    // On an overlay file system, any chown copies the whole file.
    if (stats.uid !== this.owner.uid || stats.gid !== this.owner.gid)
      fs.lchownSync(path, this.owner.uid, this.owner.gid);
    if (stats.isDirectory()) for (const name of fs.readdirSync(path)) this.chownToOwner(join(path, name));
  }

  write(name: string, text: string): void {
    const path = this.clearPath(name);
    fs.writeFileSync(path, text, { flag: 'wx', mode: text.startsWith('#!') ? 0o755 : 0o644 });
    this.chownToOwner(path);
  }

  /** Unpacks a gzipped tar, which may be a snapshot. Returns the paths of its files and of its symbolic links. */
  async unpack(archive: Readable, options: UnpackOptions): Promise<{ files: string[]; links: string[] }> {
    const [files, links]: [string[], string[]] = [[], []];
    const entries = extract();
    const gunzip = createGunzip({ chunkSize: ZEROS.length }).on('error', (error) => entries.destroy(error));
    archive.pipe(gunzip).pipe(entries as unknown as NodeJS.WritableStream);
    let bytes = 0;
    for await (const entry of entries) {
      const { name, type, mode, mtime, size, linkname, pax } = entry.header;
      bytes += size;
      if (bytes > options.maxBytes) throw badFile('the archive is too large');
      if (type === DELETED) {
        if (name === '.') this.clear();
        else this.clearPath(name);
      } else if (type === 'directory') {
        fs.chmodSync(name === '.' ? this.root : this.ensureDirectory(this.resolveInside(name)), mode & 0o7777);
      } else if (type === 'symlink') {
        const path = this.clearPath(name);
        fs.symlinkSync(linkname, path);
        links.push(path);
        this.chownToOwner(path);
      } else if (type === 'link') {
        const [path, target] = [this.clearPath(name), this.resolveInside(linkname)];
        this.ensureDirectory(dirname(target));
        fs.linkSync(target, path);
        (fs.lstatSync(path).isSymbolicLink() ? links : files).push(path);
      } else if (type === 'file') {
        files.push(this.clearPath(name));
        // A test's own files are packed with a date of 0, which stands for none.
        const dateMs = Number((pax as { mtime?: string } | null)?.mtime) * 1000 || mtime.getTime() || options.dateMs;
        await this.writeFile(files.at(-1) as string, entry, mode, dateMs && shiftDate(dateMs, options.shift));
      }
      entry.resume();
    }
    return { files, links };
  }

  private async writeFile(path: string, content: AsyncIterable<unknown>, mode: number, dateMs?: number): Promise<void> {
    const fd = fs.openSync(path, 'wx', 0o600);
    try {
      let size = 0;
      for await (const chunk of content as AsyncIterable<Buffer>) {
        // Zeros become holes, so that a sparse file takes no more room than it did.
        let written = chunk.equals(ZEROS.subarray(0, chunk.length)) ? chunk.length : 0;
        while (written < chunk.length) written += fs.writeSync(fd, chunk, written, undefined, size + written);
        size += chunk.length;
      }
      fs.ftruncateSync(fd, size);
      // Changing the owner clears the setuid bit, so it comes first.
      fs.fchownSync(fd, this.owner.uid, this.owner.gid);
      fs.fchmodSync(fd, mode & 0o7777);
      // Node takes a negative number of seconds for now.
      const date = dateMs && (dateMs < 0 ? new Date(dateMs) : dateMs / 1000);
      if (date) fs.futimesSync(fd, date, date);
    } finally {
      fs.closeSync(fd);
    }
  }

  private resolveInside(name: string): string {
    const path = resolve(this.root, name);
    if (!isBelow(this.root, path)) throw badFile(`${JSON.stringify(name)} is outside ${this.root}`);
    return path;
  }

  /** Makes the file's parent folders, removes whatever is at its path, and returns that path. */
  private clearPath(name: string): string {
    const path = this.resolveInside(name);
    this.ensureDirectory(dirname(path));
    if (this.checked.has(path)) throw badFile(`${JSON.stringify(name)} is both a file and a folder`);
    this.remove(path);
    return path;
  }

  private remove(path: string): void {
    const found = fs.lstatSync(path, { throwIfNoEntry: false });
    if (found) this.options.beforeRemoving?.(path);
    if (found?.isDirectory()) fs.rmSync(path, { recursive: true });
    else if (found) fs.unlinkSync(path);
  }

  private ensureDirectory(path: string): string {
    if (this.checked.has(path)) return path;
    if (path !== this.root) this.ensureDirectory(dirname(path));
    const found = fs.lstatSync(path, { throwIfNoEntry: false });
    if (!found?.isDirectory()) {
      this.remove(path);
      fs.mkdirSync(path);
      this.chownToOwner(path);
    } else if (!this.options.isExact && path !== this.root && (found.mode & 0o500) !== 0o500) {
      // The agent made this folder unreadable, which would hide our files from the checks.
      fs.chmodSync(path, found.mode | 0o700);
    }
    this.checked.add(path);
    return path;
  }
}

function badFile(message: string): Error {
  return Object.assign(new Error(message), { code: BAD_FILE });
}

export function isBelow(folder: string, path: string): boolean {
  const relativePath = relative(folder, path);
  return relativePath !== '' && relativePath !== '..' && !relativePath.startsWith('../');
}

/**
 * Removes symlinks that were dangling and now resolve, such as one that an agent aimed at a hidden file's future path.
 * Links that have just been unpacked are kept.
 */
export function removeNewlyResolvedLinks(dangling: string[], justUnpacked: string[]): void {
  for (const link of dangling.filter((path) => !justUnpacked.includes(path) && fs.existsSync(path))) {
    if (fs.lstatSync(link).isSymbolicLink()) fs.unlinkSync(link);
  }
}

/** The files have just been unpacked, and nothing has run since. */
export function setDates(files: string[], datesMs: number[]): void {
  if (files.length !== datesMs.length) throw new Error(`${files.length} files have ${datesMs.length} dates`);
  for (const [index, file] of files.entries()) {
    const date = new Date(datesMs[index] as number);
    fs.lutimesSync(file, date, date);
  }
}

export function readText(path: string, maxBytes: number): string {
  try {
    return readRegularFile(path, maxBytes);
  } catch (error) {
    // The kernel's own files fail in ways that a broken disk does too, and an agent can leave a link to one.
    const isKernels = fs.existsSync(path) && /^\/(sys|proc|dev)\//.test(fs.realpathSync(path));
    throw isKernels ? badFile((error as Error).message) : error;
  }
}

function readRegularFile(path: string, maxBytes: number): string {
  // Opening a FIFO would otherwise wait for a writer.
  const fd = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  try {
    const stats = fs.fstatSync(fd);
    if (!stats.isFile()) throw badFile(`${path} is not a regular file`);
    if (stats.size > maxBytes) throw badFile(`${path} has ${stats.size} bytes; a check may read ${maxBytes}`);
    const bytes = Buffer.alloc(stats.size);
    return bytes.toString('utf8', 0, fs.readSync(fd, bytes));
  } finally {
    fs.closeSync(fd);
  }
}
