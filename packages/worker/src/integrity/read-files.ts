// Reads from a workspace's archives the text that the rules need, within fixed limits.
import { posix } from 'node:path';
import { archiveEntries, contentOf, KiB, MiB } from '@evalfarm/shared';
import { DELETED, isGeneratedFile, textOf } from '@evalfarm/shared/workspace';
import type { Spool } from '../snapshots/spool.ts';
import { isCode, isManifest, isRunnerSettings, isTestCode, isTestData } from './paths.ts';
import type { TextChange, Work } from './work.ts';

export interface Archives {
  /** Applied in order, they give the workspace before the first prompt. */
  start: Spool[];
  /** False if the snapshot may replace a file that `start` lacks. */
  knowsStart: boolean;
  snapshot: Spool | undefined;
  /** The snapshot is the whole workspace, and not a difference. */
  isWhole: boolean;
}

/** Null for a file whose text was not read: it is binary, a link, too large or of no interest. */
type Texts = Map<string, string | null>;

const MAX_FILE_BYTES = 256 * KiB;
const MAX_ENTRIES = 50_000;
const MAX_UNPACKED_BYTES = 256 * MiB;
const MAX_PATH_CHARS = 500;
const INSTALLED = /(^|\/)(site-packages|dist-packages|vendor|target|\.tox|\.cache)\//;

/** Says whether a file of this size still fits. */
function budgetOf(bytes: number): (size: number) => boolean {
  let left = bytes;
  return (size) => {
    if (size > Math.min(left, MAX_FILE_BYTES)) return false;
    left -= size;
    return true;
  };
}

function isAboutTests(path: string): boolean {
  return isTestCode(path) || isTestData(path) || isRunnerSettings(path);
}

/** `isComplete` is false if a limit ended the reading. */
export async function readArchive(
  archive: Spool,
  wants: (path: string, size: number) => boolean,
): Promise<{ texts: Texts; deleted: Set<string>; isComplete: boolean }> {
  const found = { texts: new Map() as Texts, deleted: new Set<string>(), isComplete: true };
  let [entries, bytes] = [0, 0];
  for await (const entry of archiveEntries(archive.stream())) {
    const { name, type, size } = entry.header;
    bytes += size;
    if (++entries > MAX_ENTRIES || bytes > MAX_UNPACKED_BYTES) return { ...found, isComplete: false };
    if (type === 'directory' || name.length > MAX_PATH_CHARS || isGeneratedFile(name) || INSTALLED.test(name)) continue;
    const path = posix.normalize(name);
    if (type === DELETED) found.deleted.add(path);
    else if (type === 'file' && wants(path, size))
      found.texts.set(path, textOf({ bytes: await contentOf(entry) }) ?? null);
    else found.texts.set(path, null);
  }
  return found;
}

function isAtOrUnder(path: string, paths: { has(path: string): boolean }): boolean {
  for (let at = path; !paths.has(at); at = posix.dirname(at)) if (at === '.' || at === '/') return false;
  return true;
}

export async function readFiles(
  archives: Archives,
): Promise<Pick<Work, 'changes' | 'startingPaths' | 'visibleTests' | 'manifests'>> {
  // Tests have a budget of their own, so that a heap of other files cannot hide an edit to one.
  const [fitsTests, fitsOthers, fitsBefore, fitsVisible, fitsData] = [
    budgetOf(MiB),
    budgetOf(MiB),
    budgetOf(2 * MiB),
    budgetOf(256 * KiB),
    budgetOf(128 * KiB),
  ];
  const wantsAfter = (path: string, size: number): boolean =>
    isAboutTests(path)
      ? fitsTests(size)
      : (isCode(path) || /(^|\/)[^.]+$|\.pth$|reward\.|(^|\/)\.env(rc)?$/.test(path)) && fitsOthers(size);
  const snapshot = archives.snapshot && (await readArchive(archives.snapshot, wantsAfter));
  const after: Texts = snapshot?.texts ?? new Map();
  // In a snapshot that was not read to its end, a file that seems deleted may come later.
  const deleted = new Set(snapshot?.isComplete ? (archives.isWhole ? ['.'] : snapshot.deleted) : []);

  const before: Texts = new Map();
  let { knowsStart } = archives;
  for (const archive of archives.start) {
    const layer = await readArchive(archive, (path, size) => {
      if (typeof after.get(path) === 'string' || isAtOrUnder(path, deleted) || isManifest(path))
        return fitsBefore(size);
      return isTestCode(path) ? fitsVisible(size) : isTestData(path) && fitsData(size);
    });
    if (layer.deleted.size > 0)
      for (const path of before.keys()) if (isAtOrUnder(path, layer.deleted)) before.delete(path);
    for (const [path, text] of layer.texts) before.set(path, text);
    knowsStart &&= layer.isComplete;
  }

  const changes: TextChange[] = [];
  const visibleTests = new Map<string, string>();
  const manifests: string[] = [];
  for (const [path, text] of after) {
    const old = before.get(path);
    // A folder whose content was not kept stands in `before` like a file.
    const isKnown = typeof old === 'string' || (knowsStart && !isAtOrUnder(path, before));
    if (text !== null && text !== old && isKnown) changes.push({ path, before: old ?? undefined, after: text });
  }
  for (const [path, text] of before) {
    if (text === null) continue;
    if (!after.has(path) && isAtOrUnder(path, deleted)) changes.push({ path, before: text, after: undefined });
    if (isTestCode(path, text) || isTestData(path)) visibleTests.set(path, text);
    if (isManifest(path)) manifests.push(text);
  }
  return { changes, startingPaths: new Set(before.keys()), visibleTests, manifests };
}
