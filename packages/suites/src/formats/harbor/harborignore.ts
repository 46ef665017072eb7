import { existsSync, lstatSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { type FileSet, isFolder, UserError } from '@evalfarm/shared';
import { readFolder } from '../../files.ts';
import { nestedRules, rulesIn } from '../../git/gitignore.ts';

const RULES = '.harborignore';

/**
 * Reads a folder of tests or of a solution without its .harborignore files, what they name, and links to that. Harbor
 * reads such a file nowhere else, not even at the top of a task.
 */
export function readUnignored(folder: string): FileSet {
  const isIgnored = nestedRules((below) => {
    const file = join(folder, below, RULES);
    if (lstatSync(file, { throwIfNoEntry: false }) && !(existsSync(file) && statSync(file).isFile()))
      throw new UserError(`${file} is not a file of patterns. Remove it.`);
    return rulesIn([file], false);
  });
  const isKept = (path: string): boolean => posix.basename(path) !== RULES && !isIgnored(path);
  const files = readFolder(folder, isKept, isKept);
  for (const [path, entry] of files) {
    if (!('linkTo' in entry)) continue;
    const target = posix.join(posix.dirname(path), entry.linkTo);
    if (target !== '.' && !isKept(isFolder(join(folder, target)) ? `${target}/` : target)) files.delete(path);
  }
  return files;
}
