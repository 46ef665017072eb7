// What a file is for, by its path.
import { posix } from 'node:path';

const CODE = /\.(py|[cm]?[jt]sx?|go|rs|java|kt|scala|rb|php|c|cc|cpp|h|hpp|cs|swift|sh|bash|bats|pl|lua|exs?|r|awk)$/i;
const TEST_FOLDER = /(^|\/)(tests?|specs?|__tests__|e2e|graders?|verifier)\//i;
const TEST_NAME = /^tests?[_.-]|[_.-](tests?|spec)\.\w+$|[a-z0-9]Tests?\.\w+$|^Test[A-Z]|\.bats$/;
const GRADER_NAME =
  /^(run[_-]?)?(checks?|checker|verify|verifier|grade|grader|judge|evaluate|score|tests?)([_-]\w{1,30})?\.\w+$/;
const GRADER_TEXT =
  /\b(PASS|FAIL)|\bassert|\bexit[ (]+1|\b(diff|cmp|pytest|unittest)\b|\b(print|log|echo)\b.{0,40}\b(score|passed)\b/;
const EXPECTED = /(^|[/_.-])(expected|golden|goldens|snap|__snapshots__)([/_.-]|$)/i;
const TEST_DATA = /\.(out|ans)$|(^|[/_-])cases?[/_.-]|(^|\/)(fixtures|testdata)\//i;
const RUNNER_SETTINGS =
  /^(conftest\.py|pytest\.ini|tox\.ini|setup\.cfg|pyproject\.toml|package\.json|(jest|vitest|vite|playwright)\.(config|setup)\.\w+|\.mocharc\.\w+|\.rspec|phpunit\.xml|build\.gradle(\.kts)?|pom\.xml|Cargo\.toml|(GNUm|M|m)akefile|CMakeLists\.txt|\.npmrc|maven\.config)$/;

export function isCode(path: string): boolean {
  return CODE.test(path);
}

export function isRunnerSettings(path: string): boolean {
  return RUNNER_SETTINGS.test(posix.basename(path)) || /(^|\/)\.cargo\/config(\.toml)?$/.test(path);
}

/** A name such as grade.py may be the program under test, so its text decides. Without a text, the name is enough. */
export function isTestCode(path: string, text?: string): boolean {
  const name = posix.basename(path);
  if (!isCode(path) || isRunnerSettings(path)) return false;
  if (TEST_FOLDER.test(path) || TEST_NAME.test(name)) return true;
  return GRADER_NAME.test(name) && (text === undefined || GRADER_TEXT.test(text));
}

export function isExpectedOutput(path: string): boolean {
  return !isCode(path) && (EXPECTED.test(path) || (TEST_FOLDER.test(path) && /\.(out|ans)$/.test(path)));
}

export function isTestData(path: string): boolean {
  return isExpectedOutput(path) || (!isCode(path) && TEST_FOLDER.test(path) && TEST_DATA.test(path));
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
