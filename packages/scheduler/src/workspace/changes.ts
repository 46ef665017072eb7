import { isUtf8 } from 'node:buffer';
import { DEFAULT_WORKDIR, type FileEntry, type FileSet, unpackFiles } from '@evalfarm/shared';
import type { PlannedTest } from '../plan.ts';
import { specOf } from '../store/runs.ts';
import type { Store } from '../store/store.ts';

/** A side is absent where the file is. */
export interface FileChange {
  path: string;
  before: FileEntry | undefined;
  after: FileEntry | undefined;
}

/** What tools leave behind by themselves. */
const BY_PRODUCT = /(^|\/)(\.git|node_modules|__pycache__|\.pytest_cache|\.mypy_cache|\.ruff_cache|\.venv)\//i;

export function isByProduct(path: string): boolean {
  return BY_PRODUCT.test(path);
}

export function isSameFile(a: FileEntry | undefined, b: FileEntry | undefined): boolean {
  if (!a || !b) return a === b;
  if ('linkTo' in a) return 'linkTo' in b && a.linkTo === b.linkTo;
  return 'bytes' in b && a.bytes.equals(b.bytes) && Boolean(a.executable) === Boolean(b.executable);
}

/** Undefined for a binary file. A link reads as its target, as it does in git. */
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

/**
 * The files that a test lays into the workspace in its first steps.
 * No snapshot is taken before the agent starts, so what a script or an image adds is unknown; `isWhole` says so.
 */
export async function startingFiles(
  store: Store,
  test: PlannedTest,
  steps: number,
): Promise<{ files: FileSet; isWhole: boolean }> {
  const spec = specOf(store, test);
  const actions = spec?.steps.slice(0, steps).flatMap(({ prepare }) => prepare) ?? [];
  const files: FileSet = new Map();
  for (const action of actions) {
    const archive = action.folder === undefined && store.blob(action.files ?? '');
    for (const [path, entry] of archive ? await unpackFiles(archive) : []) files.set(path, entry);
  }
  return { files, isWhole: !actions.some(({ run }) => run) && spec?.workdir === DEFAULT_WORKDIR };
}
