// What a file is for, by its path.
import { posix } from 'node:path';

const CODE =
  /\.(py|[cm]?[jt]sx?|go|rs|java|kt|scala|rb|php|c|cc|cpp|h|hpp|cs|swift|sh|bash|bats|pl|pm|t|lua|exs?|r|awk|sql|hs|dart|zig)$/i;
const TEST_FOLDER = /(^|\/)(tests?|specs?|__tests__|e2e|graders?|grading|verifier|t)\//i;
const TEST_NAME = /^tests?[_.-]|[_.-](tests?|spec)\.\w+$|(\wTests?|[a-z0-9](Spec|IT))\.\w+$|^Test[A-Z]|\.(bats|t)$/;
const GRADER_NAME =
  /^(run[_-]?)?(checks?|checker|verify|verifier|grade|grader|judge|eval(uate)?|score|tests?)([_-][\w-]{1,30})?(\.\w+)?$|[_.-](check|grader)\.\w+$/;
const GRADER_TEXT =
  /\b(PASS|FAIL)|\bassert|\bexit[ (]+[1"]|\b(diff|cmp|pytest|unittest)\b|\b(print|log|echo|puts)\b.{0,40}\b(score|passed)\b/;
/** More often a program's name, so its text has to be plainer. */
const MAYBE_GRADER_NAME =
  /^(run[_-]?)?(validate|compare|scorer|bench(mark)?|ci|smoke|selftest|harness|accept(ance)?)([_-]\w{1,30})?\.\w+$/;
const EXPECTED = /(^|[/_.-])(expected|golden|goldens|snap|snapshots?|approved|want)([/_.-]|$)|(?<!^a)\.(out|ans)$/i;
const TEST_DATA = /(^|[/_-])(test_?)?(cases?|vectors)[/_.-]|(^|\/)(testdata|__fixtures__)\/|\.(in|feature)$/i;
const NO_DATA =
  /\.(md|rst|toml|ini|cfg|lock|properties|log|pyc|bak|orig)$|(^|\/)(\.|requirements|tsconfig|Dockerfile|MANIFEST|openapi|swagger)[^/]*$|\.\w+\.in$/;
const RUNNER_SETTINGS =
  /(^|\/)(conftest\.py|\.?pytest\.ini|tox\.ini|setup\.cfg|pyproject\.toml|\.coveragerc|(package|composer)\.json|(jest|vitest|vite|playwright|karma|ava)\.(conf|config|setup)\.\w+|\.mocharc\.\w+|\.rspec|Rakefile|phpunit\.xml(\.dist)?|build\.gradle(\.kts)?|pom\.xml|Cargo\.toml|nextest\.toml|(GNUm|M|m)akefile|[Jj]ustfile|CMakeLists\.txt|\.npmrc|maven\.config|\.cargo\/config(\.toml)?|\.gitlab-ci\.yml|\.travis\.yml|\.(github\/workflows|circleci)\/[\w.-]+)$/;

export function isCode(path: string): boolean {
  return CODE.test(path);
}

export function isRunnerSettings(path: string): boolean {
  return RUNNER_SETTINGS.test(path);
}

/** It says what the project is called. */
export function isManifest(path: string): boolean {
  return /^(package\.json|composer\.json|pyproject\.toml|setup\.(py|cfg)|Cargo\.toml|go\.mod|pom\.xml|[\w-]+\.gemspec)$/.test(
    path,
  );
}

/** A runner finds it by its name. */
export function hasTestName(path: string): boolean {
  return isCode(path) && TEST_NAME.test(posix.basename(path));
}

/** A name such as grade.py may be the program under test, so its text decides. Without a text, the name is enough. */
export function isTestCode(path: string, text?: string): boolean {
  const name = posix.basename(path);
  if (isRunnerSettings(path) || !(isCode(path) || (!name.includes('.') && text?.startsWith('#!')))) return false;
  if (TEST_FOLDER.test(path) || TEST_NAME.test(name)) return true;
  if (MAYBE_GRADER_NAME.test(name))
    return text === undefined || /\b(PASS|FAIL)|\b(diff|cmp) .{0,100}(expected|\|\| exit)/.test(text);
  return GRADER_NAME.test(name) && (text === undefined || GRADER_TEXT.test(text));
}

export function isExpectedOutput(path: string): boolean {
  return !isCode(path) && EXPECTED.test(path);
}

export function isTestData(path: string): boolean {
  if (isCode(path) || isRunnerSettings(path)) return false;
  return isExpectedOutput(path) || ((TEST_FOLDER.test(path) || TEST_DATA.test(path)) && !NO_DATA.test(path));
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

/** A file's text as its program and its tests. Rust has both in one file. */
export function splitTests(path: string, text = ''): { source: string; tests: string } {
  if (isTestCode(path, text)) return { source: '', tests: text };
  const start = path.endsWith('.rs') ? text.indexOf('#[cfg(test)]') : -1;
  if (start >= 0) return { source: text.slice(0, start), tests: text.slice(start) };
  return { source: (isCode(path) || text.startsWith('#!')) && !isRunnerSettings(path) ? text : '', tests: '' };
}
