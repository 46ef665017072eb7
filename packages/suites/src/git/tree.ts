// Reads a commit's files from git's objects. A checkout or an archive would depend on attributes and on the user's settings.
import { isUtf8 } from 'node:buffer';
import { existsSync, readFileSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import { type FileSet, formatBytes, hashOf, MAX, messageOf, UserError } from '@evalfarm/shared';
import { foldersOf } from '../files.ts';
import { type Commit, findCommit, isUrl } from './repository.ts';
import { git, gitAnswer, gitText } from './run-git.ts';

interface TreeEntry {
  mode: string;
  id: string;
  size: number;
  /** From the top of its own repository, which may be a submodule. */
  path: string;
}

interface Reading {
  files: FileSet;
  isExcluded(path: string): boolean;
  bytes: number;
}

const [LINK, SUBMODULE] = ['120000', '160000'];
const LFS_POINTER = /^version \S+\/spec\/v1\noid sha256:([\da-f]{64})\nsize (\d+)\n$/;
const MAX_POINTER_BYTES = 1024;
const OR_EXCLUDE = 'or leave it out with "exclude"';

/** The files of a commit, with those of its submodules, and with the content of files that are in Git LFS. */
export async function readTree(commit: Commit, isExcluded: (path: string) => boolean): Promise<FileSet> {
  const reading = { files: new Map(), isExcluded, bytes: 0 };
  await addTree(reading, commit, '');
  // Git does not make such a tree, but stores and fetches one.
  for (const path of reading.files.keys()) {
    const other = foldersOf(path).find((folder) => reading.files.has(folder));
    if (other)
      throw new UserError(
        `In the commit, "${other}" is a file or a link, and also the folder of "${path}". Use another commit, ${OR_EXCLUDE}.`,
      );
  }
  return reading.files;
}

async function addTree(reading: Reading, commit: Commit, prefix: string): Promise<void> {
  const entries = await listTree(commit, (path) => reading.isExcluded(prefix + path));
  const blobs = entries.filter(({ mode }) => mode !== SUBMODULE);
  countSize(reading, blobs, prefix);
  const contents = await readBlobs(commit, blobs);
  const usesLfs = blobs.some(
    ({ path }, index) => posix.basename(path) === '.gitattributes' && contents[index]?.includes('filter=lfs'),
  );
  for (const [index, { mode, path }] of blobs.entries()) {
    let bytes = contents[index] as Buffer;
    const pointer = usesLfs && bytes.length < MAX_POINTER_BYTES && LFS_POINTER.exec(bytes.toString());
    if (pointer) {
      countSize(reading, [{ path, size: Number(pointer[2]) }], prefix);
      bytes = await lfsContent(commit, prefix + path, bytes, pointer[1] as string);
    }
    const entry = mode === LINK ? { linkTo: bytes.toString() } : { bytes, executable: mode === '100755' };
    reading.files.set(prefix + path, entry);
  }
  for (const entry of entries.filter(({ mode }) => mode === SUBMODULE)) {
    const submodule = await findSubmodule(commit, entry).catch((error) => {
      const advice = `Run "git submodule update --init --recursive", ${OR_EXCLUDE}.`;
      throw new UserError(`The submodule ${prefix}${entry.path} cannot be read. ${advice}\n  ${messageOf(error)}`);
    });
    await addTree(reading, submodule, `${prefix}${entry.path}/`);
  }
}

async function listTree({ gitDir, id }: Commit, isExcluded: (path: string) => boolean): Promise<TreeEntry[]> {
  const listing = await git(gitDir, ['ls-tree', '-r', '-l', '-z', '--full-tree', id]);
  const lines = listing.toString('latin1').split('\0').slice(0, -1);
  return lines.flatMap((line) => {
    const tab = line.indexOf('\t');
    const [mode = '', , object = '', size] = line.slice(0, tab).split(/ +/);
    const name = Buffer.from(line.slice(tab + 1), 'latin1');
    const path = name.toString();
    if (isExcluded(path)) return [];
    if (!isUtf8(name) || /(^|\/)(\.{0,2}|\.git)(\/|$)/i.test(path))
      throw new UserError(`No workspace can have a file named ${JSON.stringify(path)}. Rename it, ${OR_EXCLUDE}.`);
    return { mode, id: object, size: Number(size) || 0, path };
  });
}

/** Refuses from the sizes alone, before any content is read. */
function countSize(reading: Reading, added: Pick<TreeEntry, 'path' | 'size'>[], prefix: string): void {
  reading.bytes += added.reduce((sum, { size }) => sum + size, 0);
  if (reading.bytes <= MAX.testFilesBytes && reading.files.size + added.length <= MAX.files) return;
  const largest = added.reduce((a, b) => (b.size > a.size ? b : a));
  throw new UserError(
    `The commit holds more than ${formatBytes(MAX.testFilesBytes)} or ${MAX.files} files, among them ${prefix}${largest.path} (${formatBytes(largest.size)}). Leave out what the tests do not need with "exclude", or put the repository in the test's image.`,
  );
}

async function readBlobs({ gitDir }: Commit, blobs: TreeEntry[]): Promise<Buffer[]> {
  const output = await git(gitDir, ['cat-file', '--batch', '--buffer'], {
    input: blobs.map(({ id }) => `${id}\n`).join(''),
  });
  let offset = 0;
  return blobs.map(({ id, size, path }) => {
    const header = `${id} blob ${size}\n`;
    const start = offset + header.length;
    if (output.toString('latin1', offset, start) !== header)
      throw new UserError(`${gitDir} lacks the content of ${path}. Fetch it, if this is a partial clone.`);
    offset = start + size + 1;
    return output.subarray(start, start + size);
  });
}

async function lfsContent({ gitDir, url }: Commit, path: string, pointer: Buffer, hash: string): Promise<Buffer> {
  const store = resolve(gitDir, await gitText(gitDir, ['rev-parse', '--git-common-dir']), 'lfs/objects');
  const stored = join(store, hash.slice(0, 2), hash.slice(2, 4), hash);
  const remote = url ? ['-c', `remote.origin.url=${url}`] : [];
  const bytes = existsSync(stored)
    ? readFileSync(stored)
    : await git(gitDir, [...remote, 'lfs', 'smudge'], { input: pointer }).catch(() => pointer);
  if (hashOf(bytes) === hash) return bytes;
  throw new UserError(
    `${path} is in Git LFS, and its content cannot be had. Install git-lfs and see that "git lfs fetch --all" works, ${OR_EXCLUDE}.`,
  );
}

/** Prefers the user's own checkout of the submodule, which needs no network. */
async function findSubmodule(parent: Commit, { id, path }: TreeEntry): Promise<Commit> {
  const checkout = parent.workTree && join(parent.workTree, path);
  if (checkout && existsSync(join(checkout, '.git'))) {
    const found = await findCommit(checkout, id, '/').catch(() => undefined);
    if (found) return found;
  }
  const config = ['config', '-z', '--blob', `${parent.id}:.gitmodules`];
  const paths = (await gitAnswer(parent.gitDir, [...config, '--get-regexp', '^submodule\\..*\\.path$'])) ?? '';
  const [key] = paths.split('\0').flatMap((line) => (line.endsWith(`\n${path}`) ? line.split('\n', 1) : []));
  const written = key && (await gitAnswer(parent.gitDir, [...config, '--get', key.replace(/path$/, 'url')]));
  if (!written) throw new UserError('.gitmodules gives no URL for it.');
  const origin = parent.url ?? (await gitAnswer(parent.gitDir, ['config', '--get', 'remote.origin.url']));
  const home = origin ?? parent.workTree ?? parent.gitDir;
  const url = resolveUrl(written.replace(/\0$/, ''), home);
  // As in git itself, a remote repository may not pull in one from this machine.
  if (parent.url && isOnThisMachine(url) && !isOnThisMachine(parent.url))
    throw new UserError(`Its URL is a path on this machine: ${url}`);
  return findCommit(url, id, parent.workTree ?? parent.gitDir);
}

function isOnThisMachine(repository: string): boolean {
  return !isUrl(repository) || /^file:/i.test(repository);
}

/** A submodule's URL may be relative to that of its parent. */
function resolveUrl(url: string, parent: string): string {
  if (!/^\.\.?\//.test(url)) return url;
  const [, host = '', path = ''] = /^([^/]+:\/\/[^/]*|[^/]+:|)(.*)$/.exec(parent) ?? [];
  return host + posix.join(path, url);
}
