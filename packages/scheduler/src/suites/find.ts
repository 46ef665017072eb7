import { existsSync, readdirSync, statSync } from 'node:fs';
import { isAbsolute, join, relative, resolve } from 'node:path';
import { productPath, UserError, unknownName } from '@evalfarm/shared';
import { FORMATS } from './formats/index.ts';

/** Where suites may be called by name: the user's come before the built-in ones. */
const USER_SHELF = 'evals';

/** Short in messages when it is below the working folder. */
function shown(path: string): string {
  const way = relative('', path);
  return way.startsWith('..') || isAbsolute(way) ? resolve(path) : way || '.';
}

function isSuiteFile(name: string): boolean {
  return FORMATS.some((format) => format.found?.test(name));
}

function filesBelow(path: string): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats ? [shown(path)] : [];
  const entries = readdirSync(path, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  const own = entries.find(({ name }) => FORMATS.some(({ folderFile }) => folderFile?.test(name)));
  if (own) return [shown(join(path, own.name))];
  return entries
    .filter((entry) => !/^(\.|node_modules$)/.test(entry.name) && (entry.isDirectory() || isSuiteFile(entry.name)))
    .flatMap(({ name }) => filesBelow(join(path, name)));
}

/** The suites that have a name, each with its path. */
export function namedSuites(cwd: string): Map<string, string> {
  const named = new Map<string, string>();
  for (const shelf of [productPath('suites'), join(cwd, USER_SHELF), cwd].filter(existsSync)) {
    for (const entry of readdirSync(shelf, { withFileTypes: true })) {
      const path = join(shelf, entry.name);
      const isSuite = entry.isDirectory() ? shelf !== cwd && filesBelow(path).length > 0 : isSuiteFile(entry.name);
      if (isSuite) named.set(entry.name.replace(/\.eval\.\w+$/, ''), path);
    }
  }
  return named;
}

/** The files of a suite that is given by its path or its name. */
export function findSuiteFiles(suite: string, cwd: string): string[] {
  const atPath = filesBelow(resolve(cwd, suite));
  if (atPath.length > 0) return atPath;
  const named = namedSuites(cwd);
  const path = named.get(suite);
  if (path) return filesBelow(path);
  if (existsSync(resolve(cwd, suite))) {
    throw new UserError(
      `The folder ${suite} holds no tests. A suite is a *.eval.ts file, or folders that each hold an eval.ts or a task.toml.`,
    );
  }
  throw unknownName('suite', suite, named.keys(), 'Or give the path of a file or folder that exists.');
}
