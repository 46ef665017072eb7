import { type FileSet, tryJson } from '@evalfarm/shared';
import { textOf } from '@evalfarm/shared/workspace';
import type { DeclaredCheck } from '@evalfarm/suites';

/** How a project's own tests are run. */
export interface ProjectTests {
  check: Partial<DeclaredCheck>;
  /** Paths that are restored for grading, so that the agent's changes to them have no effect. */
  fixtures: string[];
  hidden: FileSet;
}

/** All that differs between a Python project and a JavaScript one. */
export interface Language {
  name: 'python' | 'javascript';
  isSource(path: string): boolean;
  harnessFile(code: string): string;
  runner: 'pytest' | 'nodeTest';
  command(file: string): string;
  /** Instructions for the model that writes the harness. */
  rules: string;
  hasCases: RegExp;
  asserts: RegExp;
  /** Matches the lines that import the test runner, as opposed to the project's code. */
  runnerImports: RegExp;
  /** Matches the error for a missing package. Group 1 is the package's name. */
  missingPackage: RegExp;
  /** The files that have cases. */
  testFiles(files: FileSet): string[];
  projectTests(files: FileSet): ProjectTests | undefined;
}

const PYTEST_SECTIONS: Record<string, RegExp> = {
  'pytest.ini': /^/,
  'pyproject.toml': /^\[tool\.pytest/m,
  'tox.ini': /^\[pytest\]/m,
  'setup.cfg': /^\[tool:pytest\]/m,
};

const TEST_FOLDER = /^(test|spec)\/|(^|\/)(tests|__tests__|__snapshots__|__mocks__)\//;
const RUNNER_CONFIG = /(^|\/)((jest|vitest|ava)\.config|\.mocharc)\.\w+$/;

/** Finds test files by name and content. By name alone, source such as t_test.py would be restored at every grading. */
function filesWithCases(files: FileSet, name: RegExp, { isSource, hasCases }: Language): string[] {
  return [...files].flatMap(([path, entry]) =>
    name.test(path) && isSource(path) && hasCases.test(textOf(entry) ?? '') ? path : [],
  );
}

/** The test files, plus their helpers, data and configuration. */
export function fixturesOf(files: FileSet, tests: string[]): string[] {
  return [
    ...new Set([...tests, ...[...files.keys()].filter((path) => TEST_FOLDER.test(path) || RUNNER_CONFIG.test(path))]),
  ];
}

function pythonTests(files: FileSet): ProjectTests | undefined {
  const paths = [...files.keys()];
  const tests = python.testFiles(files);
  if (tests.length === 0) return undefined;
  const conftests = paths.filter((path) => /(^|\/)conftest\.py$/.test(path));
  const config = [...files].find(
    ([path, entry]) => Object.hasOwn(PYTEST_SECTIONS, path) && PYTEST_SECTIONS[path]?.test(textOf(entry) ?? ''),
  );
  // Grading uses a copy of pytest's configuration, so that the agent may change the rest of a pyproject.toml.
  const hidden: FileSet = new Map(config && [[`.evalfarm-${config[0]}`, config[1]]]);
  return {
    check: { pytest: tests, support: [...conftests, ...hidden.keys()] },
    fixtures: fixturesOf(files, [...tests, ...conftests]),
    hidden,
  };
}

interface PackageJson {
  scripts?: Record<string, string>;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
  workspaces?: unknown;
  packageManager?: unknown;
}

/** `trimStart` drops a byte order mark, as npm does. */
export function packageJsonOf(files: FileSet): PackageJson {
  return (tryJson(textOf(files.get('package.json'))?.trimStart() ?? '') ?? {}) as PackageJson;
}

function nodeTests(files: FileSet): ProjectTests | undefined {
  const fixtures = fixturesOf(files, javascript.testFiles(files));
  const own = fixtures.filter(
    (path) => /\.[cm]?js$/.test(path) && /['"]node:test['"]/.test(textOf(files.get(path)) ?? ''),
  );
  if (own.length > 0) return { check: { nodeTest: own }, fixtures, hidden: new Map() };
  // With any other runner, the whole test script is one guard. It is copied here, so the agent cannot change it.
  const script = packageJsonOf(files).scripts?.test;
  if (typeof script !== 'string' || fixtures.length === 0) return undefined;
  return { check: { succeeds: `export CI=1 PATH=/node_modules/.bin:$PATH; ${script}` }, fixtures, hidden: new Map() };
}

export const python: Language = {
  name: 'python',
  isSource: (path) => path.endsWith('.py'),
  harnessFile: () => '.evalfarm/eval_harness.py',
  runner: 'pytest',
  command: (file) => `python3 -m pytest ${file}`,
  rules: `Write it for pytest. It will be .evalfarm/eval_harness.py, and runs from the project's root. Put the folder that the
project's code is imported from at the start of sys.path, so that no installed copy is tested in its place. No conftest.py,
configuration or plugin is loaded, so define your own fixtures, and use asyncio.run for coroutines.`,
  hasCases: /\bdef test/,
  asserts: /\bassert|\b(raises|warns|fail)\(/,
  runnerImports: /^\s*(import|from) (pytest|unittest)\b.*/gm,
  missingPackage: /No module named '(\w+)'/,
  testFiles: (files) => filesWithCases(files, /(^|\/)(test_[^/]*|[^/]*_test|tests)\.py$/, python),
  projectTests: pythonTests,
};

export const javascript: Language = {
  name: 'javascript',
  isSource: (path) => /\.[cm]?[jt]sx?$/.test(path) && !/\.(min|d)\.[jt]s$/.test(path),
  // The extension follows the code's syntax, so that it loads whatever "type" the project's package.json sets.
  harnessFile: (code) => `.evalfarm/eval_harness.${/^(import\b(?!\s*\()|export\b)/m.test(code) ? 'mjs' : 'cjs'}`,
  runner: 'nodeTest',
  command: (file) => `node --test ${file}`,
  rules: `Write it as an ES module in plain JavaScript, for node:test and node:assert/strict. It will be
.evalfarm/eval_harness.mjs, so the project's files are one folder up, as in '../src/app.js'. It runs from the project's root.
Name each file as it is on disk. Node cannot load TypeScript by itself: use what the project has for that, such as tsx or typescript.`,
  hasCases: /(?<![\w.])(test|it|describe)(\.\w+)*\s*\(/,
  asserts: /\bassert\b|\bthrow\b/,
  runnerImports: /^.*['"](node:)?(test|assert)(\/strict)?['"]\)?;?\s*$/gm,
  missingPackage: /Cannot find (?:module|package) '((?:@[\w.-]+\/)?\w[\w.-]*)/,
  testFiles: (files) =>
    filesWithCases(files, /(^|\/)(tests?|__tests__|spec)\/|[./_-](test|spec)\.[^/]+$|^test[.-]/, javascript),
  projectTests: nodeTests,
};

export function isSource(path: string): boolean {
  return python.isSource(path) || javascript.isSource(path);
}

/** Whether the file declares a project's dependencies. */
export function isManifest(path: string): boolean {
  return /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-lock\.yaml|(requirements\/.*|[^/]*(requirements|constraints)[^/]*)\.(txt|in)|pyproject\.toml|setup\.(py|cfg)|Pipfile(\.lock)?|(poetry|uv)\.lock)$/.test(
    path,
  );
}
