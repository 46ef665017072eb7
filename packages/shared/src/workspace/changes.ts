import { isUtf8 } from 'node:buffer';
import type { FileEntry, FileSet } from '../archive.ts';

/** `before` is undefined for an added file, and `after` for a deleted one. */
export interface FileChange {
  path: string;
  before: FileEntry | undefined;
  after: FileEntry | undefined;
}

/**
 * In a snapshot's tar, this type of entry deletes its path, as in overlayfs. With the name "." it deletes the whole
 * workspace. No device of a workspace is kept, so it has no other meaning.
 */
export const DELETED = 'character-device';

/** Folders that tools create by themselves. */
const GENERATED_FILE = /(^|\/)(\.git|node_modules|__pycache__|\.pytest_cache|\.mypy_cache|\.ruff_cache|\.venv)\//i;

export function isGeneratedFile(path: string): boolean {
  return GENERATED_FILE.test(path);
}

export function isSameFile(a: FileEntry | undefined, b: FileEntry | undefined): boolean {
  if (!a || !b) return a === b;
  if ('linkTo' in a) return 'linkTo' in b && a.linkTo === b.linkTo;
  return 'bytes' in b && a.bytes.equals(b.bytes) && Boolean(a.executable) === Boolean(b.executable);
}

/** A file's text, or undefined if it is binary. A link reads as its target's path, as it does in git. */
export function textOf(entry: FileEntry | undefined): string | undefined {
  if (!entry) return '';
  if ('linkTo' in entry) return entry.linkTo;
  return isUtf8(entry.bytes) && !entry.bytes.includes(0) ? entry.bytes.toString() : undefined;
}

export function changesBetween(before: FileSet, after: FileSet): FileChange[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .sort()
    .map((path) => ({ path, before: before.get(path), after: after.get(path) }))
    .filter((change) => !isSameFile(change.before, change.after));
}
