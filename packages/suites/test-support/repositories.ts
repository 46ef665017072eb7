// Git repositories and test folders for unit tests. Each `folder` is a path from `root`.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type FileEntry, type FileSet, type TestSpec, UserError, unpackFiles } from '@evalfarm/shared';
import { expect, vi } from 'vitest';
import { writeFiles } from '../src/files.ts';
import { loadSuites } from '../src/load.ts';

/** Null deletes the file. */
type Files = Record<string, string | Buffer | FileEntry | null>;

interface Loaded {
  spec: TestSpec;
  warnings: string[];
  /** The starting files, and their .git folder. */
  tree: FileSet;
  gitFolder: FileSet;
  filesOf(hash: string | undefined): Promise<FileSet>;
}

export let root = '';

/** For `beforeEach`. Returns the clean-up. */
export function makeRoot(): () => void {
  root = mkdtempSync(join(tmpdir(), 'repository-'));
  vi.stubEnv('XDG_CACHE_HOME', join(root, 'cache'));
  return () => rmSync(root, { recursive: true });
}

export function fileSet(files: Files): FileSet {
  return new Map(
    Object.entries(files)
      .filter(([, one]) => one !== null)
      .map(([path, one]) => [
        path,
        typeof one === 'string' || Buffer.isBuffer(one) ? { bytes: Buffer.from(one) } : one,
      ]),
  );
}

export function texts(files: FileSet): Record<string, string> {
  return Object.fromEntries([...files].map(([path, one]) => [path, 'linkTo' in one ? one.linkTo : String(one.bytes)]));
}

export function write(folder: string, files: Files): void {
  for (const path of Object.keys(files)) rmSync(join(root, folder, path), { force: true, recursive: true });
  writeFiles(join(root, folder), fileSet(files));
}

export function git(folder: string, ...args: string[]): string {
  const settings = ['-c', 'user.name=u', '-c', 'user.email=u@localhost', '-c', 'protocol.file.allow=always'];
  return execFileSync('git', [...settings, ...args], { cwd: join(root, folder), encoding: 'latin1', stdio: 'pipe' });
}

export function commit(folder: string, files: Files): string {
  mkdirSync(join(root, folder), { recursive: true });
  git(folder, 'init', '-q', '-b', 'main');
  write(folder, files);
  git(folder, 'add', '-A', '-f');
  git(folder, 'commit', '-q', '-m', 'm');
  return git(folder, 'rev-parse', 'HEAD').trim();
}

export async function load(fields: object, files: Files = {}, folder = 'test'): Promise<Loaded> {
  write(folder, {
    'eval.json': JSON.stringify({ prompt: 'p', checks: { c: { succeeds: 'true' } }, ...fields }),
    ...files,
  });
  const { tests, blobs } = await loadSuites([folder], root);
  const filesOf = async (hash?: string): Promise<FileSet> => (hash ? unpackFiles(blobs.get(hash)) : new Map());
  const [{ spec, warnings }] = tests;
  const [tree, gitFolder] = await Promise.all(spec.steps[0].prepare.map(({ files }) => filesOf(files)));
  return { spec, warnings, tree, gitFolder, filesOf };
}

export async function loadError(...args: Parameters<typeof load>): Promise<string> {
  const error = await load(...args).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  return error.message;
}
