import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The database file. A folder that has it is a store. */
export const STORE_FILE = 'evalfarm.db';

/**
 * The path of a file that ships with evalfarm. It works from this source and from packages/cli/dist, which are equally
 * deep.
 */
export function productPath(relative: string): string {
  return join(fileURLToPath(new URL('../../../', import.meta.url)), relative);
}

export function bundlePath(name: string): string {
  return productPath(`packages/cli/dist/${name}`);
}

/** Follows links. */
export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

const WRITABLE_BY_ALL = 0o002;

/**
 * The nearest folder, from `start` upwards, that holds one of `paths`. The search ends with a git repository's root. It
 * enters neither the home folder, which is no one project's, nor a folder such as /tmp, where another user could have put
 * a config that sends the keys elsewhere.
 */
export function findUpwards(start: string, paths: string[]): string | undefined {
  for (let folder = resolve(start); ; folder = dirname(folder)) {
    if (paths.some((path) => existsSync(join(folder, path)))) return folder;
    const parent = dirname(folder);
    if (parent === folder || parent === homedir() || existsSync(join(folder, '.git'))) return undefined;
    const stats = existsSync(parent) ? statSync(parent) : undefined;
    if (!stats || stats.mode & WRITABLE_BY_ALL || ![0, process.getuid?.()].includes(stats.uid)) return undefined;
  }
}
