import { basename, posix } from 'node:path';
import { type FileSet, MAX, shellQuote, UserError } from '@evalfarm/shared';
import { type AppliedPatch, applyPatch, readPatch } from './git/patch.ts';
import { GitFailed } from './git/run-git.ts';

/** A solution's script prints this after the patch's name, when the patch fails in the container. */
export const DOES_NOT_APPLY = 'does not apply';
const NO_TOOL = 'the image has neither git nor patch, so ';
const PATCH_IN_WORKSPACE = '.evalfarm-solution.patch';

export interface PatchBase {
  /** The workspace, as far as it is known without running anything. */
  files: FileSet;
  /** The scripts that run on it before the patch. */
  scripts: string[];
  /** The image may hold files of the workspace. */
  hasOwnImage: boolean;
}

export interface PatchAction {
  files: FileSet;
  run?: string;
  /** The files that the script is known to delete. */
  deleted: string[];
}

/**
 * Turns a patch into files to copy and a script. It is applied here if it can be, since that works for any image and
 * shows a mistake at once. After a script, which may change any file, it is applied in the container. So is a patch
 * to the image's own files.
 */
export async function patchAction(file: string, { files, scripts, hasOwnImage }: PatchBase): Promise<PatchAction> {
  const patch = readPatch(file);
  if (!/^(diff --git|\+\+\+) /m.test(patch))
    throw new UserError(`${file} holds no changes. Make it with "git diff --binary".`);
  if (/^Binary files .* differ$/m.test(patch))
    throw new UserError(`${file} names a binary file without its content. Make it with "git diff --binary".`);
  let applied: AppliedPatch;
  try {
    applied = await applyPatch(patch, files);
  } catch (error) {
    if (!(error instanceof GitFailed)) throw error;
    const namesOwnFile = [...patch.matchAll(/^--- a\/([^\t\n]+)/gm)].some(([, path]) => !files.has(path as string));
    if (scripts.length > 0 || (hasOwnImage && namesOwnFile)) return inContainer(file, patch, '-p1');
    throw new UserError(
      `${file} ${DOES_NOT_APPLY} to the test's files. Those must be the files before the fix: for a commit, its parent's. If they are, make it again with "git diff --binary", from the top of the workspace.\n  ${error.message.replaceAll('\n', '\n  ')}`,
    );
  }
  const { changes, text, strip } = applied;
  if (scripts.length > 0) return inContainer(file, text, strip);
  const written: FileSet = new Map(changes.flatMap(({ path, after }) => (after ? [[path, after] as const] : [])));
  const deleted = changes.flatMap(({ path, after }) => (after ? [] : path));
  const run = deletionScript(deleted, [...written.keys()]);
  return Buffer.byteLength(run) > MAX.commandBytes / 2
    ? inContainer(file, text, strip)
    : { files: written, run: run || undefined, deleted };
}

/** The script runs after the files are copied, and copying has already removed whatever was in their way. */
function deletionScript(deleted: string[], written: string[]): string {
  const isInTheWay = (path: string): boolean =>
    written.some((other) => other.startsWith(`${path}/`) || path.startsWith(`${other}/`));
  const paths = deleted.filter((path) => !isInTheWay(path));
  if (paths.length === 0) return '';
  const folders = [...new Set(paths.map(posix.dirname))].filter((folder) => folder !== '.');
  const words = (list: string[]): string => list.map(shellQuote).join(' ');
  const removeEmpty = folders.length > 0 ? `\nrmdir -p -- ${words(folders)} 2>/dev/null || true` : '';
  return `rm -f -- ${words(paths)}${removeEmpty}`;
}

function inContainer(file: string, patch: string, strip: string): PatchAction {
  const complaint = shellQuote(`${basename(file)} ${DOES_NOT_APPLY}`);
  const run = `complaint=
if command -v git >/dev/null; then git apply ${strip} --whitespace=nowarn; elif command -v patch >/dev/null; then patch ${strip} -f; else complaint=${shellQuote(NO_TOOL)}; false; fi < ${PATCH_IN_WORKSPACE} >&2 || { echo "$complaint"${complaint} >&2; exit 1; }
rm ${PATCH_IN_WORKSPACE}`;
  return { files: new Map([[PATCH_IN_WORKSPACE, { bytes: Buffer.from(patch, 'latin1') }]]), run, deleted: [] };
}
