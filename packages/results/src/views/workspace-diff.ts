import { clip, formatBytes, MiB, markCarriageReturns } from '@evalfarm/shared';
import { diffHunks } from '@evalfarm/shared/diff';
import { type LayerEntry, readContents } from '@evalfarm/shared/layers';
import { isGeneratedFile, textOf } from '@evalfarm/shared/workspace';
import type { Store } from '../store/store.ts';
import { type ChangedFile, changedFiles, workspaceOfTrial } from '../workspace/stored-workspace.ts';
import { type Page, readPage } from './paging.ts';

export interface FileDiff {
  path: string;
  kind: 'added' | 'removed' | 'changed';
  /** The lines of a unified diff. */
  lines: string[];
  /** Why `lines` is empty or incomplete, as for a binary file. */
  remark: string | null;
}

export interface WorkspaceDiff {
  files: Page<FileDiff>;
  /** The number of changed files that are left out as generated, such as those in .git. */
  byProducts: number;
  /** A setup script or the image may have added files, which the diff shows as added too. */
  hadSetup: boolean;
}

/** The same for `show`, which has no pages. `total` counts the changed files, of which `files` has the first. */
export interface TrialDiff extends Omit<WorkspaceDiff, 'files'> {
  files: FileDiff[];
  total: number;
}

const PAGE_SIZE = 20;
const TRIAL_DIFF_FILES = 200;
const MAX = { bytes: MiB, lines: 1000, lineChars: 2000 };

function fileDiff({ path, before, after }: ChangedFile, contentOf: (file: LayerEntry) => Buffer | undefined): FileDiff {
  const kind = before ? (after ? 'changed' : 'removed') : 'added';
  const withRemark = (remark: string | null, lines: string[] = []): FileDiff => ({ path, kind, lines, remark });
  if (Math.max(before?.size ?? 0, after?.size ?? 0) > MAX.bytes)
    return withRemark(`Over ${formatBytes(MAX.bytes)}, so not compared.`);
  if (before?.type === 'unknown') return withRemark('Its earlier content was too large to store.');
  const [was, is] = [before, after].map(
    (file) => file?.linkTo ?? textOf(file && { bytes: contentOf(file) ?? Buffer.alloc(0) }),
  );
  if (was === undefined || is === undefined) return withRemark('A binary file.');
  if (was === is) return withRemark(kind === 'changed' ? 'Only its mode changed.' : 'An empty file.');
  const lines = diffHunks(was, is);
  const cut = lines.length > MAX.lines ? `And ${lines.length - MAX.lines} more lines.` : null;
  const isSameButForEndings = was.replaceAll('\r\n', '\n') === is.replaceAll('\r\n', '\n');
  const endings = isSameButForEndings ? 'Only its line endings changed. ␍ is a carriage return.' : null;
  return withRemark(
    after?.type === 'symlink' ? 'A symbolic link.' : (endings ?? cut),
    lines.slice(0, MAX.lines).map((line) => markCarriageReturns(clip(line, MAX.lineChars))),
  );
}

export async function workspaceDiff(
  store: Store,
  id: string,
  { attempt, page }: { attempt?: number; page: number },
  pageSize = PAGE_SIZE,
): Promise<WorkspaceDiff> {
  const workspace = await workspaceOfTrial(store, id, attempt);
  const changes = changedFiles(workspace);
  const shown = changes.filter(({ path }) => !isGeneratedFile(path) && !isGeneratedFile(`${path}/`));
  const files = readPage(shown.length, page, pageSize, (start, end) => shown.slice(start, end));
  const entries = files.items.flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
  const contentOf = await readContents(entries.filter(({ type, size }) => type === 'file' && size <= MAX.bytes));
  return {
    files: { ...files, items: files.items.map((file) => fileDiff(file, contentOf)) },
    byProducts: changes.length - shown.length,
    hadSetup: !workspace.knowsStart || workspace.hadLaterSetup,
  };
}

export async function trialDiff(store: Store, id: string, attempt?: number): Promise<TrialDiff> {
  const { files, ...rest } = await workspaceDiff(store, id, { attempt, page: 1 }, TRIAL_DIFF_FILES);
  return { files: files.items, total: files.total, ...rest };
}
