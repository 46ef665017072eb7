import { existsSync, lstatSync, readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { type Env, type FileSet, formatBytes, isFolder, MAX, STORE_FILE, UserError } from '@evalfarm/shared';
import { entryAt, isGeneratedFile, linkStaysInside } from '@evalfarm/shared/workspace';
import { gitIgnoreMatcher, hasSecretName, holdsSecret, secretsOf } from '@evalfarm/suites';

/** The user's code, without the files that must not be sent to a model or copied into a sandbox. */
export interface Project {
  folder: string;
  files: FileSet;
  /** Files left out because they seem to contain a secret. The user may not expect that. */
  withheld: string[];
}

export function projectFolder(path: string): string {
  if (!isFolder(path)) throw new UserError(`--cwd: there is no folder ${path}`);
  return realpathSync(path);
}

/** Tests whether a file is part of the project, from its path alone. */
export function projectPathFilter(folder: string): (path: string) => boolean {
  const isIgnored = gitIgnoreMatcher(folder);
  return (path) =>
    !isGeneratedFile(`${path}/`) &&
    !/(^|\/)(\.evalfarm|\.DS_Store)(\/|$)/i.test(path) &&
    !hasSecretName(path) &&
    !isIgnored(path);
}

/** Whether the folder is a store, a virtualenv or a saved test (a copy of the project, perhaps with solutions). */
function isExcludedFolder(folder: string): boolean {
  const has = (name: string): boolean => existsSync(join(folder, name));
  return has(STORE_FILE) || has('pyvenv.cfg') || (has('files') && ['eval.yaml', 'eval.ts', 'eval.json'].some(has));
}

function* pathsIn(folder: string): Generator<string> {
  const belongs = projectPathFilter(folder);
  const parents = [''];
  for (const parent of parents) {
    for (const entry of readdirSync(join(folder, parent), { withFileTypes: true })) {
      const path = parent + entry.name;
      if (!entry.isDirectory()) {
        if (belongs(path)) yield path;
      } else if (belongs(`${path}/`) && !isExcludedFolder(join(folder, path))) parents.push(`${path}/`);
    }
  }
}

export function readProject(path: string, env: Env): Project {
  const folder = projectFolder(path);
  const project: Project = { folder, files: new Map(), withheld: [] };
  const paths: string[] = [];
  let bytes = 0;
  for (const name of pathsIn(folder)) {
    bytes += lstatSync(join(folder, name)).size;
    if (paths.push(name) <= MAX.files && bytes <= MAX.testFilesBytes) continue;
    throw new UserError(
      `${folder} holds more than ${formatBytes(MAX.testFilesBytes)} or ${MAX.files} files, by ${name}. Put what the tests do not need into a .gitignore, or name a smaller folder with --cwd.`,
    );
  }
  const secrets = secretsOf(env);
  for (const name of paths.sort()) {
    const entry = entryAt(join(folder, name));
    if (!entry || ('linkTo' in entry && !linkStaysInside(name, entry.linkTo))) continue;
    if ('bytes' in entry && holdsSecret(entry.bytes, secrets)) project.withheld.push(name);
    else project.files.set(name, entry);
  }
  return project;
}
