import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { groupBy, type SuiteCommit, UserError } from '@evalfarm/shared';
import { findSuiteFiles } from '../find.ts';
import { gitAnswer, gitText } from './run-git.ts';

/** The commit of each repository that holds one of these suites. Without git, or outside a repository, there is none. */
export async function suiteCommits(suites: string[], cwd: string): Promise<SuiteCommit[]> {
  const files = suites.flatMap((suite) => findSuiteFiles(suite, cwd)).map((file) => realpathSync(resolve(file)));
  const commits: SuiteCommit[] = [];
  for (const [root, own] of groupBy(files, repositoryAbove))
    commits.push(...(await commitOf(root, own).catch(unlessGitFailed)));
  return commits;
}

function unlessGitFailed(error: unknown): [] {
  if (error instanceof UserError) return [];
  throw error;
}

function repositoryAbove(path: string): string[] {
  const folder = dirname(path);
  if (folder === path) return [];
  return existsSync(join(folder, '.git')) ? [folder] : repositoryAbove(folder);
}

async function commitOf(root: string, files: string[]): Promise<SuiteCommit[]> {
  // The commit says nothing about ignored files, such as the built-in suites in node_modules.
  const input = files.map((file) => `./${relative(root, file)}\0`).join('');
  const ignored = (await gitAnswer(root, ['check-ignore', '-z', '--stdin'], { input })) ?? '';
  if (ignored.split('\0').length > files.length) return [];
  const status = ['--no-optional-locks', 'status', '--porcelain=v2', '--branch', '--untracked-files=normal'];
  const lines = (await gitText(root, status)).split('\n');
  const commit = /^# branch\.oid ([\da-f]+)$/m.exec(lines.join('\n'))?.[1];
  return commit ? [{ repository: basename(root), commit, dirty: lines.some((line) => !line.startsWith('#')) }] : [];
}
