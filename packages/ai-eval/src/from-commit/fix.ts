// Reads a commit as a fix: the code before it, the tests that it changed, and the rest.
import { type FileSet, oneLine, shortList, UserError } from '@evalfarm/shared';
import { changesBetween, type FileChange, textOf } from '@evalfarm/shared/workspace';
import { type Commit, findCommit, foldersOf, pathMatcher, readCommit, readTree } from '@evalfarm/suites';
import { fixturesOf, javascript, python } from '../languages.ts';

export interface Fix {
  commit: Commit;
  parent: string;
  message: string;
  before: FileSet;
  after: FileSet;
  /** All the tests after the commit, with their helpers, data and configuration. */
  testFiles: Set<string>;
  /** Those of them that the commit added or changed. */
  hidden: FileSet;
  /** The test files that the commit deleted or renamed. */
  deletedTests: string[];
  /** Every other change. */
  solution: FileChange[];
}

export interface FixSelection {
  /** Globs for the files that belong to the tests. Default: the usual names. */
  hidden?: string[];
  /** Globs for the files to leave out of the workspace. */
  exclude?: string[];
}

const OTHER_TEST_FILE = /_(test\.(go|exs|cc|cpp)|(spec|test)\.rb)$|(^|\/)(src\/test|testdata|conftest\.py)(\/|$)/;
/** The user's suites, which hold copies of tests. */
const SUITES_FOLDER = 'evals/';
const TRAILER = /^([\w-]+-(by|id|on)|cc|link|fixes|closes|refs): .*\n?|^\(cherry picked from .*\n?/gim;
const MAX_NEW_NAMES = 100;

export async function readFix(repository: string, name: string, cwd: string, selection: FixSelection): Promise<Fix> {
  const commit = await findCommit(repository, name, cwd);
  const { parents, message } = await readCommit(commit);
  const [parent, second] = parents;
  const which = describeCommit({ commit, message });
  if (!parent) throw new UserError(`${which} is the first commit, so there is no code before it to start from.`);
  if (second) {
    throw new UserError(
      `${which} is a merge, and so is not one change. Name one of its commits, which this lists: git log ${parent.slice(0, 12)}..${second.slice(0, 12)}`,
    );
  }
  const isExcluded = pathMatcher(selection.exclude ?? []);
  const before = await readTree(await findCommit(repository, parent, cwd), isExcluded);
  const after = await readTree(commit, isExcluded);
  const testFiles = testFilesIn(after, selection.hidden);
  const changes = changesBetween(before, after);
  const hidden: FileSet = new Map(
    changes.flatMap(({ path, after }) => (after && testFiles.has(path) ? [[path, after] as const] : [])),
  );
  const folders = new Set([...after.keys()].flatMap(foldersOf));
  // A file whose place something else takes must go before that comes, and so with the solution.
  const isReplaced = (path: string): boolean =>
    after.has(path) || folders.has(path) || foldersOf(path).some((folder) => after.has(folder));
  const deleted = new Set([...testFilesIn(before, selection.hidden)].filter((path) => !isReplaced(path)));
  const solution = changes.filter(({ path }) => !hidden.has(path) && !deleted.has(path));
  const changedPaths = changes.map(({ path }) => path);
  const changed = shortList(changedPaths, 5) || 'nothing';
  if (hidden.size === 0) {
    throw new UserError(
      `${which} adds or changes no test, so nothing would show that it was fixed. It changes ${changed}. If tests are among them, name those with --hidden.`,
    );
  }
  if (solution.length === 0) {
    throw new UserError(
      `${which} changes only tests, so there is nothing to fix: ${changed}. If not all are tests, name those that are with --hidden.`,
    );
  }
  return { commit, parent, message, before, after, testFiles, hidden, deletedTests: [...deleted], solution };
}

export function describeCommit({ commit, message }: Pick<Fix, 'commit' | 'message'>): string {
  return `${commit.id.slice(0, 7)} ("${oneLine(subjectOf(message), 80)}")`;
}

export function subjectOf(message: string): string {
  return message.split('\n', 1)[0] as string;
}

function testFilesIn(files: FileSet, globs: string[] = []): Set<string> {
  const paths = [...files.keys()];
  if (globs.length > 0) return new Set(paths.filter(pathMatcher(globs)));
  const named = [
    ...python.testFiles(files),
    ...javascript.testFiles(files),
    ...paths.filter((path) => OTHER_TEST_FILE.test(path)),
  ];
  return new Set(fixturesOf(files, named).filter((path) => !path.startsWith(SUITES_FOLDER)));
}

export function promptOf({ message }: Fix): string {
  const [subject, ...body] = message.replaceAll('\r\n', '\n').split('\n');
  const description = `${subject}\n${body.join('\n').replace(TRAILER, '')}`.trim();
  return `${description}

Make this change to the project in /workspace. Tests that you cannot see will check it, and the tests that pass today must
still pass. Changes to the tests or to their set-up are thrown away.
`;
}

/** Names that the fix brings in and its tests use, though the prompt does not give them. No agent could guess those. */
export function namesMissingFromPrompt(fix: Fix): string[] {
  const wordsIn = (texts: (string | undefined)[]): Set<string> =>
    new Set(texts.flatMap((text) => text?.match(/[A-Za-z_]\w{2,}/g) ?? []));
  const inTests = wordsIn([...fix.hidden.values()].map(textOf));
  const known = wordsIn([fix.message, ...fix.solution.map(({ before }) => textOf(before))]);
  const added = wordsIn(fix.solution.flatMap(({ path, before, after }) => [textOf(after), before ? '' : path]));
  const oldFiles = [...fix.before.values()];
  return [...added]
    .filter((word) => inTests.has(word) && !known.has(word))
    .slice(0, MAX_NEW_NAMES)
    .filter((word) => !oldFiles.some((entry) => 'bytes' in entry && entry.bytes.includes(word)));
}
