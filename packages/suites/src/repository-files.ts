import { realpathSync } from 'node:fs';
import { dirname, posix, relative } from 'node:path';
import { type FileSet, UserError } from '@evalfarm/shared';
import { committedFileWarnings } from './file-warnings.ts';
import { pathMatcher } from './files.ts';
import { findCommit, isCommitId } from './git/repository.ts';
import { readTree } from './git/tree.ts';
import type { TestInput } from './schema.ts';

export interface RepositoryFiles {
  files: FileSet;
  warnings: string[];
}

/** The starting files of a test that names a repository. `file` defines the test, and `folder` is the test's own. */
export async function repositoryFiles(
  { repository, commit: name, exclude }: TestInput,
  { file, folder, place }: { file: string; folder?: string; place: string },
): Promise<RepositoryFiles | undefined> {
  if (repository === undefined || name === undefined) return undefined;
  try {
    const commit = await findCommit(repository, name, dirname(file));
    // A test that is kept in the repository must not show the agent its own checks and solutions.
    const own = commit.workTree && relative(commit.workTree, realpathSync(folder ?? file));
    const ownPaths = own === '' ? [posix.basename(file), 'hidden', 'solutions', 'mcp'] : own ? [own] : [];
    const isExcluded = pathMatcher([...exclude, ...ownPaths]);
    const excluded: string[] = [];
    const files = await readTree(commit, (path) => {
      if (!isExcluded(path)) return false;
      excluded.push(path);
      return true;
    });
    const unused = exclude.filter((glob) => !excluded.some(pathMatcher([glob])));
    const moves = `${place}: "${name}" is ${commit.id} now, and may move. Name the id, to compare and regrade runs.`;
    const warnings = [
      ...(isCommitId(name, commit) ? [] : [moves]),
      ...unused.map((glob) => `${place}: exclude: "${glob}" matches no file of the commit.`),
      ...committedFileWarnings(commit.publicUrl ?? commit.workTree ?? commit.gitDir, files),
    ];
    return { files, warnings };
  } catch (error) {
    throw error instanceof UserError ? new UserError(`${place}: repository: ${error.message}`) : error;
  }
}
