// Chooses the starting files that a test's `install` gets. The fewer they are, the more tests share its image.
import { posix } from 'node:path';
import { type FileSet, tryJson, UserError } from '@evalfarm/shared';
import { textOf } from '@evalfarm/shared/workspace';
import { pathMatcher } from './files.ts';

/** A command's flags, up to its end. */
const ONLY_FLAGS = String.raw`(?:[ \t]+(?:--(?:prefix|cwd|dir|workspace|filter|omit|include|registry)[ \t]+\S+|-[wC][ \t]+\S+|(?!-g\b|--global\b)-\S+|\d?>+[ \t]*\S+))*[ \t]*(?:$|[;&|)#'"])`;
const command = (source: string): RegExp => new RegExp(String.raw`(?<![\w.-])(?:${source})`, 'm');
const PYTHON_MANIFESTS = [
  '**/{pyproject.toml,setup.py,setup.cfg,Pipfile,Pipfile.lock,poetry.lock,poetry.toml,uv.lock,pdm.lock,.python-version}',
];

/** For each kind of command that installs a project's dependencies, the files that it reads. */
const PACKAGE_MANAGERS: { command: RegExp; reads: string[] }[] = [
  {
    command: command(
      String.raw`npm\b[^\n;&|]* (?:ci|clean-install)\b|(?:npm|pnpm|bun)\b[^\n;&|]*? (?:i|install)${ONLY_FLAGS}|pnpm fetch|yarn(?: install| workspaces focus)\b|(?<=^[ \t]*|[;&|(][ \t]*)yarn${ONLY_FLAGS}`,
    ),
    reads: [
      '**/{package.json,package-lock.json,npm-shrinkwrap.json,.npmrc,yarn.lock,.yarnrc,.yarnrc.yml,bun.lock,bun.lockb,bunfig.toml}',
      '**/{pnpm-lock.yaml,pnpm-workspace.yaml,.pnpmfile.cjs}',
      '**/.yarn/{releases,plugins,patches,cache}/**',
      '**/patches/*.patch',
    ],
  },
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
  String.raw`pip3? install\b[^\n;&|]*[ \t]['"]?\.(?:\/[\w./-]*)?(?:\[[^\]\n]*\])?['"]?(?=\s|$|[;&|)])|(?:uv sync|poetry install|pdm (?:install|sync))\b(?![^\n;&|]*--no-(?:root|self|install-project|install-workspace))`,
);
/** These make a project of their own in the workspace, and may refuse one that is there. */
const STARTS_PROJECT = command(
  String.raw`(?:npm|pnpm|yarn|uv|poetry|pdm|cargo|go mod) init\b|git clone\b[^\n;&|]*[ \t]['"]?(?:\.|\/workspace)\/?['"]?(?=\s|$|[;&|)])`,
);
/** The commands that run in another folder: to the end of their subshell, or until the script comes back. */
const ELSEWHERE =
  /\(\s*cd[ \t]+['"]?\/(?!workspace\b)[^)]*\)|\bcd[ \t]+['"]?\/(?!workspace\b).*?(?=\bcd[ \t]+['"]?(?:\/workspace\b|-)|$)/gs;
const REQUIREMENTS_FLAG = /(?:^|\s)(?:-[rc][ \t]*|--(?:requirement|constraint)[ \t=]+)['"]?([^\s'";&|)]+)/g;
const LOCAL_REQUIREMENT = /^[ \t]*(?:-e|--editable)?[ \t=]*(?:\.|file:)/m;

/** `patterns` are the test's `installFiles`, which it gets besides the manifests that its commands read. */
export function filesForInstall(script: string, files: FileSet, patterns: string[], place: string): FileSet {
  const paths = [...files.keys()].filter((path) => !/(^|\/)\.git\//.test(path));
  const unused = patterns.find((pattern) => !paths.some(pathMatcher([pattern])));
  if (unused !== undefined)
    throw new UserError(`${place}: installFiles: "${unused}" matches none of the test's files.`);

  const joined = script.replaceAll('\\\n', ' ').replace(ELSEWHERE, '');
  const commands = STARTS_PROJECT.test(joined) ? '' : joined;
  const requirements = /\bpip/.test(commands) ? requirementFiles(commands, files) : [];
  const needsAll =
    INSTALLS_PROJECT.test(commands) ||
    requirements.some((path) => LOCAL_REQUIREMENT.test(textOf(files.get(path)) ?? ''));
  const isManifest = pathMatcher(
    PACKAGE_MANAGERS.flatMap(({ command, reads }) => (command.test(commands) ? reads : [])),
  );
  const manifests = paths.filter((path) => !/(^|\/)node_modules\//.test(path) && isManifest(path));
  const isNamed = pathMatcher([...patterns, ...manifests.flatMap((path) => namedInPackageJson(path, files))]);
  const given = new Set(needsAll ? paths : [...manifests, ...requirements, ...paths.filter(isNamed)]);
  return new Map([...files].filter(([path]) => given.has(path)));
}

/** The files that pip is given, and those that they include. */
function requirementFiles(script: string, files: FileSet): string[] {
  const namedIn = (text: string): string[] => [...text.matchAll(REQUIREMENTS_FLAG)].map(([, name]) => name as string);
  const folders = ['', ...[...script.matchAll(/\bcd[ \t]+['"]?([^\s'";&|)]+)/g)].map(([, folder]) => folder as string)];
  const inWorkspace = (folder: string, name: string): string =>
    posix.relative('/workspace', posix.resolve('/workspace', folder, name));
  const found = new Set(namedIn(script).flatMap((name) => folders.map((folder) => inWorkspace(folder, name))));
  for (const path of found)
    for (const name of namedIn(textOf(files.get(path)) ?? '')) found.add(inWorkspace(posix.dirname(path), name));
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
