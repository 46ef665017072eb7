// Finds a commit, in a repository on this machine or in a cached copy of a remote one.
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hashOf, UserError } from '@evalfarm/shared';
import { GitFailed, git, gitAnswer, gitText, withoutCredentials } from './run-git.ts';

export interface Commit {
  id: string;
  gitDir: string;
  /** The top folder of a repository on this machine, unless it is bare. */
  workTree?: string;
  /** Where a cached repository was fetched from. */
  url?: string;
  /** That URL without a password or token. */
  publicUrl?: string;
}

const FULL_ID = /^([\da-f]{40}|[\da-f]{64})$/i;
const REMOTE_HEAD = 'refs/evalfarm/HEAD';
const FETCH_TRIES = 5;

/** Git's own rule: it has "://", or a colon before its first slash. */
export function isUrl(repository: string): boolean {
  return /^[^/]+:/.test(repository);
}

/** Whether the name will mean this commit tomorrow too. */
export function isCommitId(name: string, { id }: Commit): boolean {
  return id.startsWith(name.toLowerCase());
}

/** `repository` is a URL, or any folder of a repository as a path from `base`. `name` is anything that git resolves. */
export async function findCommit(repository: string, name: string, base: string): Promise<Commit> {
  for (const value of [repository, name]) {
    if (!/^[^-\p{Cc}]\P{Cc}*$/u.test(value))
      throw new UserError(`${JSON.stringify(withoutCredentials(value))} is not the name of a repository or a commit.`);
  }
  if (isUrl(repository))
    return { ...(await findRemoteCommit(repository, name)), publicUrl: withoutCredentials(repository) };
  return findLocalCommit(resolve(base, repository.replace(/^~(?=\/)/, homedir)), name);
}

async function findLocalCommit(folder: string, name: string): Promise<Commit> {
  if (!existsSync(folder)) throw new UserError(`There is no folder ${folder}.`);
  const gitDir = await gitText(folder, ['rev-parse', '--absolute-git-dir']).catch((error) => {
    throw error instanceof GitFailed ? new UserError(`Git cannot read ${folder}: ${error.message}`) : error;
  });
  const workTree = folder === gitDir ? undefined : await gitAnswer(folder, ['rev-parse', '--show-toplevel']);
  const id = await commitId(gitDir, name);
  if (id) return { id, gitDir, workTree };
  throw new UserError(`${workTree ?? gitDir} has no commit "${name}". ${await adviceOnMissing(gitDir, name)}`);
}

async function adviceOnMissing(gitDir: string, name: string): Promise<string> {
  if (name.includes('..')) return 'That is a range. Name one commit.';
  if (await isShallow(gitDir))
    return 'It is a shallow clone: run "git fetch --unshallow" there, or check out with "fetch-depth: 0" in CI.';
  return /^[\da-f]+$/i.test(name) ? 'Fetch it, or give more digits of its id.' : '"git log" lists those that it has.';
}

async function isShallow(gitDir: string): Promise<boolean> {
  return (await gitText(gitDir, ['rev-parse', '--is-shallow-repository'])) === 'true';
}

async function commitId(gitDir: string, name: string): Promise<string | undefined> {
  // In two steps, since a name such as ":/text" would take the suffix for its own. A range gives more than an id.
  const object = await gitAnswer(gitDir, ['rev-parse', '--verify', '--quiet', name]);
  if (!object || !FULL_ID.test(object)) return undefined;
  return gitAnswer(gitDir, ['rev-parse', '--verify', '--quiet', `${object}^{commit}`]);
}

async function findRemoteCommit(url: string, name: string): Promise<Commit> {
  const gitDir = await cacheFor(url);
  // An id cannot move, so a cached one needs no network. Any other name is looked up afresh.
  let id = /^[\da-f]{7,}$/i.test(name) ? await commitId(gitDir, name) : undefined;
  if (id?.startsWith(name.toLowerCase()) && (await isComplete(gitDir, id))) return { id, gitDir, url };

  const own = name.replace(/^HEAD\b/, REMOTE_HEAD);
  const [ref] = /^refs\/(?!heads\/|tags\/)[^\s~^:*]+/.exec(name) ?? [];
  const head = own === name ? [] : [`+HEAD:${REMOTE_HEAD}`];
  const refspecs = [
    '+refs/heads/*:refs/heads/*',
    '+refs/tags/*:refs/tags/*',
    ...head,
    ...(ref ? [`+${ref}:${ref}`] : []),
  ];
  await fetchRefs(gitDir, url, refspecs);
  id = await commitId(gitDir, own);
  if (!id && FULL_ID.test(name)) {
    // It may be on no branch, as a pull request's commits are. A server that refuses this has no such commit to give.
    await fetchRefs(gitDir, url, [`+${name}:refs/evalfarm/${name}`]).catch(() => {});
    id = await commitId(gitDir, name);
  }
  if (!id) throw new UserError(`${withoutCredentials(url)} has no commit "${name}".`);
  return { id, gitDir, url };
}

/** A fetch that was interrupted may have left a commit without its files. */
async function isComplete(gitDir: string, id: string): Promise<boolean> {
  return (await gitAnswer(gitDir, ['rev-list', '--quiet', '--objects', '--no-walk', id, '--'])) !== undefined;
}

async function cacheFor(url: string): Promise<string> {
  const home = process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
  const gitDir = resolve(home, 'evalfarm/repositories', `${hashOf(withoutCredentials(url)).slice(0, 16)}.git`);
  if (existsSync(gitDir)) return gitDir;
  mkdirSync(dirname(gitDir), { recursive: true, mode: 0o700 });
  const temporary = mkdtempSync(`${gitDir}-`);
  try {
    await git(temporary, ['init', '--quiet', '--bare', '--template=']);
    renameSync(temporary, gitDir);
  } catch (error) {
    rmSync(temporary, { recursive: true, force: true });
    // Another process may have made it meanwhile.
    if (!existsSync(gitDir)) throw error;
  }
  return gitDir;
}

async function fetchRefs(gitDir: string, url: string, refspecs: string[]): Promise<void> {
  const flags = ['--quiet', '--prune', '--update-shallow', '--no-write-fetch-head', '--no-recurse-submodules'];
  for (let tries = 1; ; tries++) {
    try {
      await git(gitDir, ['fetch', ...flags, '--', url, ...refspecs]);
      return;
    } catch (error) {
      if (!(error instanceof GitFailed)) throw error;
      // Another process is fetching into the same cache.
      if (tries === FETCH_TRIES || !/\.lock\b|lock ref/.test(error.message))
        throw new UserError(`${withoutCredentials(url)} could not be fetched: ${error.message}`);
      await sleep(200 * tries);
    }
  }
}

/** The commit's parents and its message. The parents are read from the commit itself, since a shallow clone hides them. */
export async function readCommit({ gitDir, id }: Commit): Promise<{ parents: string[]; message: string }> {
  const [header = ''] = (await gitText(gitDir, ['cat-file', 'commit', id])).split('\n\n', 1);
  const format = ['--no-show-signature', '--encoding=UTF-8', '--format=%B'];
  return {
    parents: [...header.matchAll(/^parent (\w+)$/gm)].map(([, parent]) => parent as string),
    message: (await gitText(gitDir, ['log', '-1', ...format, id, '--'])).trim(),
  };
}
