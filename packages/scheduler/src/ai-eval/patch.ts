import { type FileEntry, type FileSet, unpackFiles } from '@evalfarm/shared';
import type { Results } from '../results/results.ts';
import type { TrialRecord } from '../results/trial-record.ts';
import { changesBetween, type FileChange, isByProduct, textOf } from '../workspace/changes.ts';
import { hunksOf } from '../workspace/hunks.ts';
import { staysInside } from './project.ts';

/** One trial's work. */
export interface Patch {
  trial: TrialRecord;
  changes: FileChange[];
  /** As git writes one. It only names a binary file. */
  text: string;
  /** Changed files that grading did not see, or that are not the project's to have. */
  leftOut: string[];
}

function modeOf(entry: FileEntry): string {
  return 'linkTo' in entry ? '120000' : entry.executable ? '100755' : '100644';
}

function quoted(path: string): string {
  const octal = (char: string): string => `\\${char.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return /[\p{Cc}" \\]/u.test(path) ? `"${path.replace(/[^ !#-[\]-~\u0080-\uffff]/g, octal)}"` : path;
}

function fileText({ path, before, after }: FileChange): string {
  // git writes a change from a file to a link as two.
  if (before && after && 'linkTo' in before !== 'linkTo' in after)
    return fileText({ path, before, after: undefined }) + fileText({ path, before: undefined, after });
  const [a, b] = [quoted(`a/${path}`), quoted(`b/${path}`)];
  const [from, to] = [before ? a : '/dev/null', after ? b : '/dev/null'];
  const [was, is] = [textOf(before), textOf(after)];
  const lines = [`diff --git ${a} ${b}`];
  if (!before && after) lines.push(`new file mode ${modeOf(after)}`);
  if (before && !after) lines.push(`deleted file mode ${modeOf(before)}`);
  if (before && after && modeOf(before) !== modeOf(after))
    lines.push(`old mode ${modeOf(before)}`, `new mode ${modeOf(after)}`);
  if (was === undefined || is === undefined) lines.push(`Binary files ${from} and ${to} differ`);
  else if (was !== is) lines.push(`--- ${from}`, `+++ ${to}`, hunksOf(was, is).join('\n'));
  return `${lines.join('\n')}\n`;
}

/** The snapshot came out of the agent's container, so its names are not trusted. */
function isPlainPath(path: string): boolean {
  return !/[\\\0]/.test(path) && path.split('/').every((part) => !/^\.{0,2}$/.test(part));
}

/** `keeps` says which paths belong in a patch. */
export async function patchOf(
  results: Results,
  trial: TrialRecord,
  starting: FileSet,
  keeps: (path: string) => boolean,
): Promise<Patch> {
  const workspace = await unpackFiles(Buffer.from(await results.workspace(trial.trial)));
  const all = changesBetween(starting, workspace).filter(({ path }) => !isByProduct(path));
  const isKept = ({ path, after }: FileChange): boolean =>
    isPlainPath(path) && keeps(path) && !(after && 'linkTo' in after && !staysInside(path, after.linkTo));
  const changes = all.filter(isKept);
  const leftOut = all.filter((change) => !isKept(change)).map(({ path }) => path);
  return { trial, changes, text: changes.map(fileText).join(''), leftOut };
}

/** The highest score first and, of equals, the shortest. */
export function comparePatches(a: Patch, b: Patch): number {
  return (b.trial.score ?? 0) - (a.trial.score ?? 0) || a.text.length - b.text.length;
}
