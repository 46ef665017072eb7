import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { foldersOf } from '../files.ts';

function git(folder: string, ...args: string[]): string {
  return spawnSync('git', args, { cwd: folder, encoding: 'utf8' }).stdout?.trim() ?? '';
}

export function rulesIn(files: string[], ignorecase: boolean): Ignore {
  const texts = files.filter((file) => existsSync(file) && statSync(file).isFile()).map((file) => readFileSync(file));
  const rules = texts.map((bytes) => new TextDecoder().decode(bytes)).join('\n');
  return ignore({ allowRelativePaths: true, ignorecase }).add(rules);
}

interface IgnoreSettings {
  /** The user's global ignore file and the repository's info/exclude. Either may be missing, as without git. */
  excludeFiles: string[];
  ignoresCase: boolean;
}

/** Kept, so that a suite of thousands of folders does not start git for each. */
const knownSettings = new Map<string, IgnoreSettings>();

function settingsOf(root: string): IgnoreSettings {
  const isRepository = existsSync(join(root, '.git'));
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git/ignore');
  const key = JSON.stringify([isRepository && root, usual]);
  const settings = knownSettings.get(key) ?? {
    excludeFiles: [
      git(root, 'config', '--path', 'core.excludesFile') || usual,
      git(root, 'rev-parse', '--path-format=absolute', '--git-path', 'info/exclude'),
    ],
    ignoresCase: git(root, 'config', '--bool', 'core.ignorecase') === 'true',
  };
  knownSettings.set(key, settings);
  return settings;
}

/** Tests whether git would ignore a path, even if the project is not a repository. A folder's path ends in "/". */
export function gitIgnoreMatcher(project: string): (path: string) => boolean {
  const matches = patternMatcher(project);
  let tracked: Set<string> | undefined;
  return (path) => {
    if (!matches(path)) return false;
    tracked ??= trackedThoughIgnored(project);
    return !tracked.has(path);
  };
}

function trackedThoughIgnored(project: string): Set<string> {
  const files = git(project, 'ls-files', '-z', '--cached', '--ignored', '--exclude-standard').split('\0');
  return new Set([...files, ...files.flatMap(foldersOf).map((folder) => `${folder}/`)]);
}

function patternMatcher(project: string): (path: string) => boolean {
  let root = project;
  while (!existsSync(join(root, '.git')) && root !== dirname(root)) root = dirname(root);
  if (!existsSync(join(root, '.git'))) root = project;
  const below = relative(root, project);
  const fromRoot = rulesFrom(root);
  if (below === '') return fromRoot;
  // If the repository ignores the project's whole folder, only the project's own rules apply.
  return fromRoot(`${below}/`) ? rulesFrom(project) : (path) => fromRoot(`${below}/${path}`);
}

function rulesFrom(root: string): (path: string) => boolean {
  const { excludeFiles, ignoresCase } = settingsOf(root);
  return nestedRules((folder) =>
    rulesIn([...(folder === '' ? excludeFiles : []), join(root, folder, '.gitignore')], ignoresCase),
  );
}

/** Tests a path against the rules of each folder that it is in. The top folder is "", and the others end in "/". */
export function nestedRules(rulesOf: (folder: string) => Ignore): (path: string) => boolean {
  const rules = new Map<string, Ignore>();
  return (path) => {
    let [folder, isIgnored] = ['', false];
    // A deeper folder's rules override a higher one's.
    for (const part of path.split('/').filter(Boolean)) {
      if (!rules.has(folder)) rules.set(folder, rulesOf(folder));
      const { ignored, unignored } = (rules.get(folder) as Ignore).test(path.slice(folder.length));
      isIgnored = ignored || (isIgnored && !unignored);
      folder += `${part}/`;
    }
    return isIgnored;
  };
}
