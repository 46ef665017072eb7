// Finds what has changed in a folder, without reading any file's content.
import { lstatSync, readdirSync, readlinkSync, type Stats } from 'node:fs';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

/** For each folder's path, the signature of each name in it. The top folder's path is ".". */
export type Listing = Map<string, Map<string, string>>;

export type Change =
  { name: string; type: 'deleted' } | { name: string; type: 'directory' | 'file' | 'symlink'; facts: Facts };

/** The little that is kept of `Stats`, since there may be a million changes. */
export interface Facts {
  mode: number;
  size: number;
  mtimeMs: number;
  /** For a file with several names: the same for all of them. */
  inode?: string;
  linkTo?: string;
}

export interface ScanOptions {
  /** Gets each difference from the earlier listing, a folder before what it holds. Returning false ends the scan. */
  onChange(change: Change): unknown;
  /** Gets each changed path that a snapshot cannot hold. */
  onOmitted?(name: string, cause: string): void;
  /** Returns a listing that a later scan can compare with. */
  remembers?: boolean;
}

/** The key, in the top folder's parent, of the top folder itself. */
const TOP = '.';
const ABOVE_TOP = '..';
/** The relay must answer heartbeats while it scans. */
const NAMES_PER_TURN = 2000;
/** The kernel dates files by a clock that ticks at least this often. */
const CLOCK_TICK_MS = 12;

/**
 * Every write, rename, link or change of mode sets a file's ctime, and no process in the container can set that back.
 * The inode tells files apart whose folders were swapped.
 */
function signatureOf(stats: Stats): string {
  if (stats.isDirectory()) return String(stats.mode);
  return [stats.mode, stats.size, stats.ino, stats.ctimeMs, stats.mtimeMs].join();
}

function changeOf(path: string, name: string, stats: Stats): Change | undefined {
  const facts: Facts = { mode: stats.mode & 0o7777, size: 0, mtimeMs: stats.mtimeMs };
  if (stats.isDirectory()) return { name, type: 'directory', facts };
  if (stats.isSymbolicLink()) return { name, type: 'symlink', facts: { ...facts, linkTo: readlinkSync(path) } };
  if (!stats.isFile()) return undefined;
  const inode = stats.nlink > 1 ? `${stats.dev} ${stats.ino}` : undefined;
  return { name, type: 'file', facts: { ...facts, size: stats.size, inode } };
}

/** Compares the folder with an earlier listing. Links are not followed. */
export async function scan(root: string, before: Listing, options: ScanOptions): Promise<Listing> {
  const { onChange, onOmitted, remembers } = options;
  const listing: Listing = new Map();
  const top = lstatSync(root, { throwIfNoEntry: false });
  if (!top?.isDirectory()) {
    if (before.size > 0) onChange({ name: TOP, type: 'deleted' });
    return listing;
  }
  listing.set(ABOVE_TOP, new Map([[TOP, signatureOf(top)]]));
  if (before.size > 0 && before.get(ABOVE_TOP)?.get(TOP) !== signatureOf(top))
    onChange(changeOf(root, TOP, top) as Change);

  let [count, newestMs] = [0, 0];
  const folders = [TOP];
  for (const folder of folders) {
    const prefix = folder === TOP ? '' : `${folder}/`;
    const [known, found] = [before.get(folder), new Map<string, string>()];
    for (const base of namesIn(`${root}/${folder}`)) {
      if (++count % NAMES_PER_TURN === 0) await nextTurn();
      const name = prefix + base;
      const path = `${root}/${name}`;
      let change: Change | undefined;
      try {
        const stats = lstatSync(path);
        const signature = signatureOf(stats);
        found.set(base, signature);
        newestMs = Math.max(newestMs, stats.ctimeMs);
        if (stats.isDirectory()) folders.push(name);
        if (known?.get(base) === signature) continue;
        change = changeOf(path, name, stats);
        if (!change) onOmitted?.(name, 'not a file, folder or link');
      } catch (error) {
        if (!isAboutName(error)) throw error;
        if (base.includes('\uFFFD') || (error as NodeJS.ErrnoException).code === 'ENAMETOOLONG')
          onOmitted?.(name, 'its name is too long or not UTF-8');
      }
      if (!change && found.has(base) && known?.has(base)) change = { name, type: 'deleted' };
      if (change && onChange(change) === false) return listing;
    }
    for (const base of known?.keys() ?? []) if (!found.has(base)) onChange({ name: prefix + base, type: 'deleted' });
    if (remembers) listing.set(folder, found);
  }
  if (remembers) await untilClockHasPassed(newestMs);
  return listing;
}

/** A service that the test started may remove or replace a path during the scan. */
export function isAboutName(error: unknown): boolean {
  return ['ENOENT', 'ENOTDIR', 'EINVAL', 'ELOOP', 'ENAMETOOLONG'].includes((error as NodeJS.ErrnoException).code ?? '');
}

/** Names that are not UTF-8 can decode to the same text, which is given once. */
function namesIn(folder: string): Set<string> {
  try {
    return new Set(readdirSync(folder).sort());
  } catch (error) {
    if (isAboutName(error)) return new Set();
    throw error;
  }
}

/** A file that is changed again within one tick of the clock would keep its ctime. Some file systems tick in seconds. */
async function untilClockHasPassed(ctimeMs: number): Promise<void> {
  const tickMs = CLOCK_TICK_MS + (ctimeMs % 1000 === 0 ? 1000 : 0);
  const waitMs = Math.min(tickMs, ctimeMs + tickMs - Date.now());
  if (waitMs > 0) await sleep(waitMs);
}
