import { clip, formatBytes, MiB } from '@evalfarm/shared';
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

const PAGE_SIZE = 20;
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
  return withRemark(
    after?.type === 'symlink' ? 'A symbolic link.' : cut,
    lines.slice(0, MAX.lines).map((line) => clip(line, MAX.lineChars)),
  );
}

export async function workspaceDiff(
  store: Store,
  id: string,
  { attempt, page }: { attempt?: number; page: number },
): Promise<WorkspaceDiff> {
  const workspace = await workspaceOfTrial(store, id, attempt);
  const changes = changedFiles(workspace);
  const shown = changes.filter(({ path }) => !isGeneratedFile(path) && !isGeneratedFile(`${path}/`));
  const files = readPage(shown.length, page, PAGE_SIZE, (start, end) => shown.slice(start, end));
  const entries = files.items.flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
  const contentOf = await readContents(entries.filter(({ type, size }) => type === 'file' && size <= MAX.bytes));
  return {
    files: { ...files, items: files.items.map((file) => fileDiff(file, contentOf)) },
    byProducts: changes.length - shown.length,
    hadSetup: !workspace.knowsStart,
  };
}
