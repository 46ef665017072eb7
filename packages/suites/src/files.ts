import { existsSync, lstatSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import {
  type BlobHash,
  type BlobSet,
  type FileEntry,
  type FileSet,
  formatBytes,
  MAX,
  packFiles,
  UserError,
} from '@evalfarm/shared';
import { entryAt, linkStaysInside } from '@evalfarm/shared/workspace';
import picomatch from 'picomatch';
import type { Files } from './authoring/types.ts';

/** What tools leave in a folder by themselves. */
export const JUNK_NAMES = new Set(['__pycache__', '.pytest_cache', '.DS_Store']);

export function inlineFiles(files: Files = {}): FileSet {
  return new Map(
    Object.entries(files).map(([path, content]) => {
      const bytes = Buffer.from(content);
      // Inline text has no file mode, so a file that starts with "#!" is made executable.
      return [posix.normalize(path), { bytes, executable: bytes.subarray(0, 2).toString() === '#!' }];
    }),
  );
}

/** Reads every file below a folder, or none if it does not exist. Links are kept as links, and must point inside it. */
export function readFolder(
  folder: string,
  includesFile: (path: string) => boolean = () => true,
  includesFolder: (folder: string) => boolean = () => true,
): FileSet {
  const files: FileSet = new Map();
  const folders = existsSync(folder) ? [''] : [];
  let bytes = 0;
  for (const parent of folders) {
    for (const name of readdirSync(join(folder, parent))) {
      const path = posix.join(parent, name);
      const source = join(folder, path);
      const stats = lstatSync(source);
      if (JUNK_NAMES.has(name)) continue;
      if (stats.isDirectory() && includesFolder(`${path}/`)) folders.push(path);
      if (stats.isDirectory() || !includesFile(path)) continue;
      bytes += stats.size;
      assertWithinSizeLimit(folder, files.size + 1, bytes);
      const entry = entryAt(source);
      if (!entry) throw new UserError(`${source} is not a file, folder or link. Remove it.`);
      if ('linkTo' in entry && !linkStaysInside(path, entry.linkTo))
        throw new UserError(
          `${source} links to "${entry.linkTo}", which leaves the workspace. Put a copy of the file there.`,
        );
      files.set(path, entry);
    }
  }
  return files;
}

export function writeEntry(path: string, entry: FileEntry): void {
  mkdirSync(dirname(path), { recursive: true });
  if ('linkTo' in entry) symlinkSync(entry.linkTo, path);
  else writeFileSync(path, entry.bytes, { flag: 'wx', mode: entry.executable ? 0o777 : 0o666 });
}

/** Writes nothing through a link below `folder`, since that may lead anywhere. */
export function writeFiles(folder: string, files: Iterable<[string, FileEntry]>): void {
  for (const [path, entry] of files) {
    if (path.split('/').includes('..')) throw new UserError(`"${path}" cannot be written, since it has a "..".`);
    const link = foldersOf(path).find((parent) =>
      lstatSync(join(folder, parent), { throwIfNoEntry: false })?.isSymbolicLink(),
    );
    if (link) throw new UserError(`"${path}" cannot be written, since its folder "${link}" is a link.`);
    writeEntry(join(folder, path), entry);
  }
}

/** The folders that a relative path is in, from the outermost. */
export function foldersOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

/** Tests whether a path is one of these, matches one as a glob, or is in a folder that does. */
export function pathMatcher(patterns: string[]): (path: string) => boolean {
  if (patterns.length === 0) return () => false;
  const plain = new Set(patterns.map((pattern) => posix.normalize(pattern).replace(/^\/|\/$/g, '') || '.'));
  const isMatch = picomatch([...plain], { dot: true, nonegate: true });
  const matches = (path: string): boolean =>
    plain.has(path) || isMatch(path) || (path !== '.' && matches(posix.dirname(path)));
  return matches;
}

export function assertWithinSizeLimit(place: string, count: number, bytes: number): void {
  if (count <= MAX.files && bytes <= MAX.testFilesBytes) return;
  const limit = `${formatBytes(MAX.testFilesBytes)} or ${MAX.files} files`;
  throw new UserError(`${place} holds more than ${limit}. Put large inputs in the test's image.`);
}

/** Merges file sets. Where paths are equal, the later set wins. */
export function overlay(...sets: FileSet[]): FileSet {
  return new Map(sets.flatMap((set) => [...set]));
}

export async function storeFiles(files: FileSet, blobs: BlobSet, place: string): Promise<BlobHash | undefined> {
  if (files.size === 0) return undefined;
  let bytes = 0;
  for (const [path, entry] of files) {
    bytes += 'bytes' in entry ? entry.bytes.length : 0;
    const parent = foldersOf(path).findLast((folder) => files.has(folder));
    if (parent) throw new UserError(`${place}: "${parent}" is a file, and also the folder of "${path}". Rename one.`);
  }
  assertWithinSizeLimit(place, files.size, bytes);
  return blobs.add(await packFiles(files));
}
