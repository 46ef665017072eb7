import { randomUUID } from 'node:crypto';
import { chmodSync, lstatSync, renameSync, rmSync, type Stats } from 'node:fs';
import { join, posix } from 'node:path';
import { UserError } from '@evalfarm/shared';
import { entryAt, type FileChange, isSameFile } from '@evalfarm/shared/workspace';
import { writeEntry } from '@evalfarm/suites';

/**
 * Whether the file still has its content from before or after the trial. False if one of its parent folders is a link,
 * which could send the write outside the project.
 */
function isUntouched(folder: string, { path, before, after }: FileChange): boolean {
  const parts = path.split('/');
  let found: Stats | undefined;
  for (let depth = 1; depth <= parts.length; depth++) {
    found = lstatSync(join(folder, ...parts.slice(0, depth)), { throwIfNoEntry: false });
    if (!found) return !before || !after;
    if (depth < parts.length && !found.isDirectory()) return false;
  }
  const now = entryAt(join(folder, path));
  return now !== undefined && (isSameFile(now, before) || isSameFile(now, after));
}

/** Applies all the changes or none: every file is checked and written to a temporary name before any is replaced. */
export function applyChanges(folder: string, changes: FileChange[]): void {
  const paths = new Set(changes.map(({ path }) => path));
  const isBelowChange = (path: string): boolean =>
    path !== '.' && (paths.has(posix.dirname(path)) || isBelowChange(posix.dirname(path)));
  const conflicts = changes.filter((change) => isBelowChange(change.path) || !isUntouched(folder, change));
  if (conflicts.length > 0) {
    const names = conflicts.slice(0, 10).map(({ path }) => path);
    throw new UserError(
      `Nothing was applied, since these have changed here after the run began, or are in the way: ${names.join(', ')}.`,
    );
  }

  const staged = new Map<string, string>();
  try {
    for (const { path, after } of changes) {
      if (!after) continue;
      const [target, temporary] = [join(folder, path), join(folder, posix.dirname(path), `.evalfarm-${randomUUID()}`)];
      staged.set(temporary, target);
      writeEntry(temporary, after);
      const old = lstatSync(target, { throwIfNoEntry: false });
      // A replaced file keeps its read and write permissions.
      if (old?.isFile() && 'bytes' in after)
        chmodSync(temporary, (old.mode & 0o666) | (after.executable ? old.mode & 0o111 || (old.mode & 0o444) >> 2 : 0));
    }
    // Delete before renaming: on a case-insensitive file system, a renamed file's old name may also be its new one.
    for (const { path, after } of changes) if (!after) rmSync(join(folder, path), { force: true });
    for (const [temporary, target] of staged) renameSync(temporary, target);
  } finally {
    for (const temporary of staged.keys()) rmSync(temporary, { force: true });
  }
}
