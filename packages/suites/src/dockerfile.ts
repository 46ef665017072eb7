import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { basename, dirname, join, posix, relative } from 'node:path';
import dockerignore from '@balena/dockerignore';
import { type ArchiveEntry, type BlobHash, type BlobSet, packFiles, UserError } from '@evalfarm/shared';
import { assertWithinSizeLimit, JUNK_NAMES } from './files.ts';

type Context = Map<string, ArchiveEntry>;
/** A folder's path ends with a slash. */
type PathTest = (path: string) => boolean;

const TEST_MATERIAL =
  /(^|\/)((hidden|mcp|solutions|\.evalfarm)\/|([^/]*\.)?eval\.(m?[jt]s|ya?ml|json|jsonl|ndjson|csv|tsv|parquet)(\.gz)?$)/i;
const SECRETS_BESIDE_SUITE = /^(\.git\/|\.env$)/;

/**
 * Tests whether a path must stay out of the build context. A `COPY . .` must not show the agent the checks, their git
 * history or the user's keys.
 */
export function excludedFromImage(suiteFile: string, dockerfile: string): PathTest {
  const suite = relative(dirname(dockerfile), suiteFile);
  const holdsSuite = !suite.startsWith('../');
  return (path) =>
    JUNK_NAMES.has(basename(path)) ||
    TEST_MATERIAL.test(path) ||
    path === suite ||
    (holdsSuite && SECRETS_BESIDE_SUITE.test(path));
}

/** Stores a folder, by default the Dockerfile's, as `docker build` would send it, without the excluded paths. */
export async function storeBuildContext(
  dockerfile: string,
  place: string,
  blobs: BlobSet,
  isExcluded: PathTest = () => false,
  folder = dirname(dockerfile),
): Promise<BlobHash> {
  if (!existsSync(dockerfile)) throw new UserError(`${place}: image.dockerfile: there is no file ${dockerfile}`);
  const ignoreFile = [`${dockerfile}.dockerignore`, join(folder, '.dockerignore')].find(existsSync);
  const rules = ignoreFile ? readFileSync(ignoreFile, 'utf8').replace(/^\ufeff/, '') : '';
  const context = readContext(folder, rules, isExcluded);
  // The engine needs an ignored Dockerfile too. It keeps it from COPY if the context's .dockerignore names it.
  if (!context.has(relative(folder, dockerfile)) && !context.has('.dockerignore'))
    context.set('.dockerignore', { bytes: Buffer.from('Dockerfile\n.dockerignore\n') });
  context.set('Dockerfile', { bytes: readFileSync(dockerfile) });
  return blobs.add(await packFiles(context));
}

function readContext(root: string, rules: string, isExcluded: PathTest): Context {
  const ignored = dockerignore({ ignorecase: false }).add(rules);
  const hasExceptions = /^\s*!/m.test(rules);
  const context: Context = new Map();
  let bytes = 0;

  /** Adds a path and all below it. Returns whether any of that was excluded. */
  const add = (path: string): boolean => {
    const source = join(root, path);
    const stats = lstatSync(source);
    if (isExcluded(stats.isDirectory() ? `${path}/` : path)) return true;
    const isIgnored = ignored.ignores(path);
    if (stats.isDirectory() && (!isIgnored || hasExceptions)) {
      const sizeBefore = context.size;
      const hasExcluded = readdirSync(source)
        .map((name) => add(posix.join(path, name)))
        .includes(true);
      // The engine makes a file's folders by itself, so only an empty folder or an unusual mode needs an entry.
      const needsEntry = context.size > sizeBefore ? modeOf(stats) !== 0o755 : !hasExcluded;
      if (needsEntry && !isIgnored) context.set(path, { folderMode: modeOf(stats) });
      return hasExcluded;
    }
    if (isIgnored || stats.isSocket()) return false;
    bytes += stats.size;
    assertWithinSizeLimit(root, context.size + 1, bytes);
    if (stats.isSymbolicLink()) context.set(path, { linkTo: readlinkSync(source) });
    else if (stats.isFile()) context.set(path, { bytes: readFileSync(source), mode: modeOf(stats) });
    else throw new UserError(`${source} is not a file, folder or link. Remove it.`);
    return false;
  };
  for (const name of readdirSync(root)) add(name);
  return context;
}

/** Leaves out the bits that depend on how a repository was cloned, so that every clone gives a test the same hash. */
function modeOf(stats: Stats): number {
  // A folder inherits the setgid bit, and a umask of 002 lets the group write.
  const mode = stats.mode & (stats.isDirectory() ? 0o1777 : 0o7777);
  return mode === 0o664 || mode === 0o775 ? mode & ~0o020 : mode;
}
