// Makes and applies patches with git, in a temporary folder that holds only the files concerned.
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { FileSet } from '@evalfarm/shared';
import { changesBetween, entryAt, type FileChange } from '@evalfarm/shared/workspace';
import { foldersOf, writeFiles } from '../files.ts';
import { GitFailed, git, gitAnswer } from './run-git.ts';

function temporaryFolder(): { path: string } & Disposable {
  const path = realpathSync(mkdtempSync(join(tmpdir(), 'evalfarm-patch-')));
  return { path, [Symbol.dispose]: () => rmSync(path, { recursive: true, force: true }) };
}

/** A patch in git's format, with the content of binary files. */
export async function makePatch(changes: FileChange[]): Promise<Buffer> {
  using folder = temporaryFolder();
  const run = (...args: string[]): Promise<Buffer> => git(folder.path, args, { isolated: true });
  await run('init', '--quiet', '--template=');
  writeFiles(folder.path, [
    ['.git/info/attributes', { bytes: Buffer.from('* -text -ident !working-tree-encoding\n') }],
  ]);
  const trees: string[] = [];
  for (const side of ['before', 'after'] as const) {
    const workTree = join(folder.path, side);
    mkdirSync(workTree);
    for (const change of changes) if (change[side]) writeFiles(workTree, [[change.path, change[side]]]);
    await run('read-tree', '--empty');
    await run(`--work-tree=${workTree}`, 'add', '--all', '--force');
    trees.push((await run('write-tree')).toString().trim());
  }
  return await run('diff-tree', '--patch', '--binary', '--find-renames', ...trees);
}

/** Reads a patch as editors and shells save it. Each character of the result is one byte. */
export function readPatch(file: string): string {
  let bytes = readFileSync(file);
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)];
  if (encoding) bytes = Buffer.from(new TextDecoder(encoding).decode(bytes));
  let text = bytes.toString('latin1').replace(/^\xef\xbb\xbf/, '');
  // Git ends its own lines with LF, so CRLF on one of them means that the whole file was converted.
  if (/^(\+\+\+|diff) .*\r$/m.test(text)) text = text.replaceAll('\r\n', '\n');
  if (!text.endsWith('\n')) text += '\n';
  // Editors drop the blank line that ends a binary file's data.
  return text.includes('\nGIT binary patch\n') && !text.endsWith('\n\n') ? `${text}\n` : text;
}

export interface AppliedPatch {
  changes: FileChange[];
  /** The patch with the line endings that fitted. */
  text: string;
  /** The flag for its paths, `-p0` or `-p1`. */
  strip: string;
}

/** Finds the changes that a patch makes to these files. Throws GitFailed if it does not apply. */
export async function applyPatch(patch: string, files: FileSet): Promise<AppliedPatch> {
  let failure: unknown;
  for (const strip of stripFlagsFor(patch)) {
    for (const text of new Set([patch, withLineEndingsOf(files, patch)])) {
      try {
        return { changes: await tryPatch(Buffer.from(text, 'latin1'), strip, files), text, strip };
      } catch (error) {
        if (!(error instanceof GitFailed)) throw error;
        failure ??= error;
      }
    }
  }
  throw failure;
}

/** The likeliest first. Paths start with a/ and b/, or with nothing. */
function stripFlagsFor(patch: string): string[] {
  return /^(--- "?a|\+\+\+ "?b|diff --git "?a)\//m.test(patch) ? ['-p1'] : ['-p0', '-p1'];
}

async function tryPatch(input: Buffer, strip: string, files: FileSet): Promise<FileChange[]> {
  using folder = temporaryFolder();
  const apply = ['apply', strip, '--whitespace=nowarn'];
  const options = { input, isolated: true };
  // Of a renamed file, git lists only the new name, and so the old one for the reversed patch.
  const listings = await Promise.all(
    [[], ['--reverse']].map((way) => gitAnswer(folder.path, [...apply, ...way, '--numstat', '-z'], options)),
  );
  const paths = listings.flatMap((listing) => listing?.split('\0').slice(0, -1) ?? []).map(pathInNumstat);
  const pick = (entryOf: FileSet['get']): FileSet =>
    new Map(
      paths.flatMap((path) => {
        const entry = entryOf(path);
        return entry ? [[path, entry] as const] : [];
      }),
    );
  const before = pick((path) => files.get(path));
  writeFiles(folder.path, before);
  await git(folder.path, apply, options);
  const listed = new Set(paths);
  // A path whose folder has become a file or a link is gone.
  const isGone = (path: string): boolean =>
    foldersOf(path).some((parent) => listed.has(parent) && entryAt(join(folder.path, parent)));
  return changesBetween(
    before,
    pick((path) => (isGone(path) ? undefined : entryAt(join(folder.path, path)))),
  );
}

function pathInNumstat(line: string): string {
  return line.replace(/^\S+\t\S+\t/, '');
}

/** Gives the lines of each hunk the line endings of the file that it changes. */
function withLineEndingsOf(files: FileSet, patch: string): string {
  return patch
    .split(/^(?=--- .*\n\+\+\+ )/m)
    .map((section) => {
      const [header, name = ''] = /^--- (?:a\/)?([^\t\n]*).*\n.*\n/.exec(section) ?? [];
      const entry = files.get(Buffer.from(name, 'latin1').toString());
      if (!header || !entry || 'linkTo' in entry) return section;
      const ending = entry.bytes.includes('\r\n') ? '\r\n' : '\n';
      // A line before "\ No newline at end of file" has no ending to convert.
      const hunks = section.slice(header.length).replace(/(?<=^|\n)([-+ ][^\n]*?)\r?\n(?!\\)/g, `$1${ending}`);
      return header + hunks;
    })
    .join('');
}
