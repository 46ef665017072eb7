import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { configFolderFrom, isFolder, productPath, UserError, unknownName } from '@evalfarm/shared';
import { FORMATS } from './formats/index.ts';

/** The folder of the user's named suites. They override built-in suites of the same name. */
const USER_SUITES_FOLDER = 'evals';

/** The path for messages: relative if it is below the working folder, and otherwise absolute. */
function displayPath(path: string): string {
  const relativePath = relative('', path);
  return relativePath.startsWith('..') || isAbsolute(relativePath) ? resolve(path) : relativePath || '.';
}

function isSuiteFile(name: string): boolean {
  return FORMATS.some((format) => format.discoveredFile?.test(name));
}

/** The suite files at or below a path. It follows links, and visits each folder once. */
function filesBelow(path: string, visited = new Set<string>()): string[] {
  if (!isFolder(path)) return existsSync(path) ? [displayPath(path)] : [];
  if (visited.has(realpathSync(path))) return [];
  visited.add(realpathSync(path));
  const names = readdirSync(path).sort();
  const own = names.find((name) => FORMATS.some(({ folderFile }) => folderFile?.test(name)));
  if (own) return [displayPath(join(path, own))];
  return names
    .filter((name) => !/^(\.|node_modules$)/.test(name) && (isSuiteFile(name) || isFolder(join(path, name))))
    .flatMap((name) => filesBelow(join(path, name), visited));
}

/** The suites that have a name, each with its path. */
export function namedSuites(cwd: string): Map<string, string> {
  const named = new Map<string, string>();
  // In a subfolder of a project, the project's suites have their names too.
  const own = [...new Set([configFolderFrom(cwd), cwd])];
  const searched = [productPath('suites'), ...own.flatMap((folder) => [join(folder, USER_SUITES_FOLDER), folder])];
  for (const searchFolder of searched.filter(isFolder)) {
    for (const entry of readdirSync(searchFolder, { withFileTypes: true })) {
      const path = join(searchFolder, entry.name);
      const isSuite = isFolder(path)
        ? !own.includes(searchFolder) && filesBelow(path).length > 0
        : isSuiteFile(entry.name);
      if (isSuite) named.set(entry.name.replace(/\.eval\.\w+(\.gz)?$/, ''), path);
    }
  }
  return named;
}

/** Where a suite is, by its path or its name in `cwd`. Undefined for one that is built in, or unknown. */
export function ownSuitePath(suite: string, cwd: string): string | undefined {
  if (filesBelow(resolve(cwd, suite)).length > 0) return resolve(cwd, suite);
  const path = namedSuites(cwd).get(suite);
  return path && dirname(path) !== productPath('suites') ? path : undefined;
}

/** The files of a suite that is given by its path or its name. */
export function findSuiteFiles(suite: string, cwd: string): string[] {
  const atPath = filesBelow(resolve(cwd, suite));
  if (atPath.length > 0) return atPath;
  const named = namedSuites(cwd);
  const path = named.get(suite);
  if (path && !existsSync(path)) throw new UserError(`${displayPath(path)} is a link that leads nowhere.`);
  if (path) return filesBelow(path);
  const folder = [suite, join(USER_SUITES_FOLDER, suite)].find((candidate) => isFolder(resolve(cwd, candidate)));
  if (folder !== undefined) {
    throw new UserError(
      `The folder ${folder} holds no tests: no file such as NAME.eval.yaml or NAME.eval.ts, and no folder with an eval.yaml, eval.json, eval.ts or task.toml. To run any other file, name that file.`,
    );
  }
  throw unknownName('suite', suite, named.keys(), 'Or give the path of a file or folder that exists.');
}
