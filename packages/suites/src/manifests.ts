// Chooses the starting files that a test's `install` gets. The fewer they are, the more tests share its image.
import { posix } from 'node:path';
import { DEFAULT_WORKDIR, type FileSet, tryJson, UserError } from '@evalfarm/shared';
import { textOf } from '@evalfarm/shared/workspace';
import { foldersOf, pathMatcher } from './files.ts';
import { resolvePath, type ShellCommand, shellCommands } from './shell-commands.ts';

const command = (source: string): RegExp => new RegExp(String.raw`(?<![\w.-])(?:${source})`, 'm');
const PYTHON_MANIFESTS = [
  '**/{pyproject.toml,setup.py,setup.cfg,Pipfile,Pipfile.lock,poetry.lock,poetry.toml,uv.lock,pdm.lock,.python-version}',
];

const NODE_MANIFESTS = [
  '**/{package.json,package-lock.json,npm-shrinkwrap.json,.npmrc,yarn.lock,.yarnrc,.yarnrc.yml,bun.lock,bun.lockb,bunfig.toml}',
  '**/{pnpm-lock.yaml,pnpm-workspace.yaml,.pnpmfile.cjs}',
  '**/.yarn/{releases,plugins,patches,cache}/**',
  '**/patches/*.patch',
];

/** For each other kind of command that installs a project's dependencies, the files that it reads. */
const PACKAGE_MANAGERS: { command: RegExp; reads: string[] }[] = [
  {
    command: command(String.raw`(?:uv|poetry|pdm|pipenv) (?:sync|install|export)\b|pip.* --group\b`),
    reads: PYTHON_MANIFESTS,
  },
  { command: command('go mod download'), reads: ['**/{go.mod,go.sum,go.work,go.work.sum}'] },
  {
    // Cargo refuses a package that has no source.
    command: command('cargo (?:fetch|vendor)'),
    reads: ['**/{Cargo.toml,Cargo.lock,rust-toolchain,rust-toolchain.toml,.cargo/config.toml,src/lib.rs,src/main.rs}'],
  },
  { command: command(String.raw`mvnw?\b.* dependency:`), reads: ['**/{pom.xml,mvnw}', '**/.mvn/**'] },
  {
    command: command(String.raw`gradlew?\b.*[ :]dependencies\b`),
    reads: ['**/{*.gradle,*.gradle.kts,gradle.properties,gradle.lockfile,gradlew}', '**/{gradle,buildSrc}/**'],
  },
  { command: command('bundle install'), reads: ['**/{Gemfile,Gemfile.lock,*.gemspec,.ruby-version,version.rb}'] },
  { command: command('composer install'), reads: ['**/{composer.json,composer.lock}'] },
];

/** These build the project itself, from any of its files. */
const INSTALLS_PROJECT = command(
  String.raw`(?:uv sync|poetry install|pdm (?:install|sync))\b(?!.*--no-(?:root|self|install-project|install-workspace))`,
);
/** These make a project of their own in the workspace, and may refuse one that is there. */
const STARTS_PROJECT = command(String.raw`(?:npm|pnpm|yarn|uv|poetry|pdm|cargo|go mod) init\b`);
/** These only mention other commands. */
const TAKES_NAMES = /^(echo|printf|which|type|command|apt|apt-get|apk|dnf|yum|ln|rm|grep|:)$/;
/** A flag that names the folder in which a command works. */
const FOLDER_FLAG = /\s(?:--(?:prefix|cwd|dir|directory|project|working-dir)|-C)[ =](\S+)/;

const NODE_TOOL = /^(?:.*\/)?(npm|pnpm|yarn|bun)(?:@.*)?$/;
const NODE_INSTALL =
  /^(npm (ci|clean-install)( .*)?|(npm|pnpm|bun) (i|install)|pnpm fetch|yarn( install| workspaces focus.*)?)$/;
const NODE_FLAG_WITH_VALUE =
  /^(-[CF]|--(prefix|cwd|dir|workspace|filter|omit|include|only|registry|loglevel|reporter|cache|userconfig|tag|before|cpu|os|libc|mutex|backend|linker|maxsockets|install-strategy|script-shell|location|(fetch|network)-[a-z-]+|[a-z-]+-(folder|dir)))$/;
const NOT_THE_PROJECT = /\s(-g|--global|--location[ =]global|-v|--version|-h|--help)(\s|$)/;

const PIP_FLAG_WITH_VALUE =
  /^(-[rcti]|--(requirement|constraint|target|prefix|root|src|cache-dir|log|python|(extra-)?index-url))$/;
const REQUIREMENTS_FLAG = /(?:^|\s)(?:-[rc][ \t]*|--(?:requirement|constraint)[ \t=]+)['"]?([^\s'";&|)]+)/g;
const LOCAL_REQUIREMENT = /^[ \t]*(?:-e|--editable)?[ \t=]*(?:\.|file:)/m;

/** `patterns` are the test's `installFiles`, which it gets besides the manifests that its commands read. */
export function filesForInstall(script: string, files: FileSet, patterns: string[], place: string): FileSet {
  const paths = [...files.keys()].filter((path) => !/(^|\/)\.git\//.test(path));
  const unused = patterns.find((pattern) => !paths.some(pathMatcher([pattern])));
  if (unused !== undefined)
    throw new UserError(`${place}: installFiles: "${unused}" matches none of the test's files.`);

  const folders = new Set(['', ...paths.flatMap(foldersOf)]);
  const commands = commandsFor(script, folders);
  const inProject = commands.filter((one) => folders.has(inWorkspace(workingFolderOf(one))));
  const text = inProject.map(({ words }) => words.join(' ')).join('\n');
  const requirements = requirementFiles(commands, files);
  const local = commands.flatMap(pathsForPip);
  const needsAll =
    INSTALLS_PROJECT.test(text) ||
    local.some((path) => folders.has(path)) ||
    requirements.some((path) => LOCAL_REQUIREMENT.test(textOf(files.get(path)) ?? ''));
  const isManifest = pathMatcher([
    ...(inProject.some(installsNodeProject) ? NODE_MANIFESTS : []),
    ...PACKAGE_MANAGERS.flatMap(({ command, reads }) => (command.test(text) ? reads : [])),
  ]);
  const manifests = paths.filter((path) => !/(^|\/)node_modules\//.test(path) && isManifest(path));
  const isNamed = pathMatcher([...patterns, ...manifests.flatMap((path) => namedInPackageJson(path, files))]);
  const given = new Set(needsAll ? paths : [...manifests, ...requirements, ...local, ...paths.filter(isNamed)]);
  return new Map([...files].filter(([path]) => given.has(path)));
}

/** The script's commands that may read starting files, which are in `folders`. */
function commandsFor(script: string, folders: Set<string>): ShellCommand[] {
  const commands = shellCommands(script, DEFAULT_WORKDIR).filter(({ words }) => !TAKES_NAMES.test(words[0] as string));
  const startsProject = (one: ShellCommand): boolean => {
    const folder = STARTS_PROJECT.test(one.words.join(' ')) ? workingFolderOf(one) : cloneFolderOf(one);
    return folder !== undefined && folders.has(inWorkspace(folder));
  };
  return commands.some(startsProject) ? [] : commands;
}

function cloneFolderOf({ words, folder }: ShellCommand): string | undefined {
  if (!words.includes('git') || !words.includes('clone')) return undefined;
  const last = words.findLast((word) => !word.startsWith('-')) as string;
  return resolvePath(folder, last.includes(':') ? posix.basename(last, '.git') : last);
}

function workingFolderOf({ words, folder }: ShellCommand): string {
  return resolvePath(folder, FOLDER_FLAG.exec(words.join(' '))?.[1] ?? '.');
}

function inWorkspace(path: string): string {
  return posix.relative(DEFAULT_WORKDIR, path);
}

/** Whether the command installs what a package.json lists, and not packages that it names itself. */
function installsNodeProject({ words }: ShellCommand): boolean {
  const start = words.findIndex((word) => NODE_TOOL.test(word));
  // As in "corepack enable yarn".
  const isArgument = words.slice(0, start).some((word) => /^(enable|prepare|use|install|add)$/.test(word));
  if (start < 0 || isArgument) return false;
  const [tool, args] = [NODE_TOOL.exec(words[start] as string)?.[1], words.slice(start + 1)];
  const isValue = (arg: string, flag = ''): boolean =>
    NODE_FLAG_WITH_VALUE.test(flag) ||
    (tool === 'npm' && flag === '-w') ||
    (flag.startsWith('-') && /^(true|false|\d+)$/.test(arg));
  const operands = args.filter((arg, index) => !arg.startsWith('-') && !isValue(arg, args[index - 1]));
  return NODE_INSTALL.test([tool, ...operands].join(' ')) && !NOT_THE_PROJECT.test(` ${args.join(' ')}`);
}

function pipArguments({ words }: ShellCommand): string[] {
  const start = words.findIndex((word) => /(^|\/)pip[\d.]*$/.test(word));
  return start < 0 ? [] : words.slice(start + 1);
}

/** The folders and archives that pip is told to install, from the top of the workspace. */
function pathsForPip(one: ShellCommand): string[] {
  const args = pipArguments(one);
  if (!args.includes('install')) return [];
  return args.flatMap((arg, index) => {
    const flag = args[index - 1] ?? '';
    const path = arg.replace(/^(-e|--editable=)|\[.*\]$/g, '');
    // To pip, a bare word is the name of a package, even if there is such a folder.
    const isPath =
      /^(-e|--editable)/.test(arg) || /^(-e|--editable)$/.test(flag) || /^[.$]|\/|\.(whl|zip|tar\.gz)$/.test(path);
    return path && isPath && !PIP_FLAG_WITH_VALUE.test(flag) ? inWorkspace(resolvePath(one.folder, path)) : [];
  });
}

/** The files that pip is given, and those that they include. */
function requirementFiles(commands: ShellCommand[], files: FileSet): string[] {
  const namedIn = (text: string, folder: string): string[] =>
    [...text.matchAll(REQUIREMENTS_FLAG)].map(([, name]) => inWorkspace(resolvePath(folder, name as string)));
  const found = new Set(commands.flatMap((one) => namedIn(pipArguments(one).join(' '), one.folder)));
  for (const path of found)
    for (const included of namedIn(textOf(files.get(path)) ?? '', posix.join(DEFAULT_WORKDIR, path, '..')))
      found.add(included);
  return [...found].filter((path) => files.has(path));
}

/** A workspace's programs, which npm links only if they exist, and the packages that are depended on by their path. */
function namedInPackageJson(path: string, files: FileSet): string[] {
  if (posix.basename(path) !== 'package.json') return [];
  const manifest = (tryJson(textOf(files.get(path))?.trimStart() ?? '') ?? {}) as Record<string, unknown>;
  const textsIn = (field: unknown): string[] =>
    (typeof field === 'string' ? [field] : Object.values(field ?? {})).filter((value) => typeof value === 'string');
  const programs = path === 'package.json' ? [] : textsIn(manifest.bin);
  const local = [manifest.dependencies, manifest.devDependencies, manifest.optionalDependencies]
    .flatMap(textsIn)
    .flatMap((version) => /^file:(.+)/.exec(version)?.[1] ?? []);
  return [...programs, ...local].map((name) => posix.join(posix.dirname(path), name));
}
