// Puts one artifact into a separate verifier's container.
import { chmodSync, existsSync, lstatSync, mkdirSync, readdirSync, realpathSync, rmdirSync, unlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { RUNTIME_MOUNT } from '../layout.ts';
import { FolderWriter, isBelow } from './files.ts';

const ROOT = { uid: 0, gid: 0 };
/** An artifact may add to these folders, but replaces nothing in them. */
const PROTECTED = ['/tests', '/logs/verifier', RUNTIME_MOUNT];

/** The archive holds the file or folder under the last name of `path`. Returns why it was left out, if it was. */
export async function placeArtifact(archive: Readable, path: string, isFolder: boolean): Promise<string | undefined> {
  mkdirSync(dirname(path), { recursive: true });
  const parent = realpathSync(dirname(path));
  const target = join(parent, basename(path));
  const found = lstatSync(target, { throwIfNoEntry: false });
  const guarded = PROTECTED.flatMap((folder) => (existsSync(folder) ? [folder, realpathSync(folder)] : folder));
  const isGuarded = guarded.some((folder) => isBelow(folder, target));
  const isVacant = !found || (found.isDirectory() && readdirSync(target).length === 0);
  if (guarded.some((folder) => folder === target || isBelow(target, folder)) || (isGuarded && !isVacant))
    return "it would replace the verifier's own files";
  if (found?.isDirectory() && !isFolder) return 'it is a file, where the verifier has a folder';

  if (found?.isDirectory()) empty(target);
  await new FolderWriter(parent, ROOT).unpack(archive, { maxBytes: Infinity });
  // As in Harbor, so that a verifier of any user can write beside the artifact.
  const opened = isFolder ? target : parent;
  if (isFolder || !isGuarded) chmodSync(opened, lstatSync(opened).mode | 0o777);
  return undefined;
}

/** A volume that is mounted in the folder stays, and is emptied too. */
function empty(folder: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) empty(path);
    try {
      (entry.isDirectory() ? rmdirSync : unlinkSync)(path);
    } catch (error) {
      if (!['EBUSY', 'ENOTEMPTY'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
    }
  }
}
