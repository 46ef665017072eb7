// How a common project's tests are run, and its dependencies installed, when the user does not say.
import { posix } from 'node:path';
import { type FileSet, shellQuote, shortList, UserError } from '@evalfarm/shared';
import { textOf } from '@evalfarm/shared/workspace';
import type { DeclaredCheck } from '@evalfarm/suites';
import { javascript, packageJsonOf, python } from '../languages.ts';
import type { Fix } from './fix.ts';

export interface RunnerSelection {
  /** A command that runs the tests and writes JUnit XML to `junit`. */
  run?: string;
  /** The path of that report, or patterns for several. */
  junit?: string[];
  /** Run all of the project's test files, and not only those that the commit changed. That gives more guards. */
  allTests?: boolean;
  image?: string;
}

export interface Runner {
  check: Partial<DeclaredCheck>;
  /** Files with cases that the check does not run. */
  unused: string[];
  /** What the check needs besides the commit's tests. */
  hidden?: FileSet;
  image?: string;
  install?: string;
  user?: string;
}

const REPORT = '/tmp/junit.xml';
const JEST_REPORTER = '/opt/jest-junit';

/** By the package's name. Each is followed by the test files. */
const NODE_RUNNERS: Record<string, { run: string; install?: string }> = {
  vitest: { run: `CI=1 node_modules/.bin/vitest run --reporter=junit --outputFile=${REPORT}` },
  jest: {
    run: `JEST_JUNIT_OUTPUT_FILE=${REPORT} JEST_JUNIT_CLASSNAME='{filepath}' node_modules/.bin/jest --ci --reporters=${JEST_REPORTER}/node_modules/jest-junit --runTestsByPath`,
    install: `npm install --prefix ${JEST_REPORTER} jest-junit@16`,
  },
  mocha: { run: `node_modules/.bin/mocha --reporter=xunit --reporter-option=output=${REPORT}` },
};

export function chooseRunner(fix: Fix, selection: RunnerSelection): Runner {
  const { run, junit = [], allTests, image } = selection;
  const kinds = [
    { tests: python.testFiles(fix.after), runner: pytestRunner, install: () => pythonInstall(fix.before, image) },
    { tests: javascript.testFiles(fix.after), runner: nodeRunner, install: () => nodeInstall(fix.before) },
    { tests: [...fix.after.keys()].filter(isGoTest), runner: goRunner, install: () => undefined },
  ]
    .map((kind) => ({ ...kind, tests: kind.tests.filter((path) => fix.testFiles.has(path)) }))
    .map((kind) => ({ ...kind, changed: kind.tests.filter((path) => fix.hidden.has(path)) }))
    .filter(({ tests }) => tests.length > 0)
    .sort((a, b) => b.changed.length - a.changed.length || b.tests.length - a.tests.length);
  const [kind] = kinds;
  if (run) {
    const install = kind?.changed.length ? kind.install() : undefined;
    return { check: { run, junit: junit.length === 1 ? junit[0] : junit }, unused: [], install };
  }
  // If the commit changed only the tests' data or helpers, any of the tests may show it.
  const files = allTests || kind?.changed.length === 0 ? kind?.tests : kind?.changed;
  const runner = files && kind?.runner(files, fix);
  if (!kind || !runner) {
    throw new UserError(
      `It is not clear how to run ${shortList([...fix.hidden.keys()])}. Give the command with --run, and the JUnit XML file that it writes with --junit.`,
    );
  }
  const named = new Set(files);
  // Go compiles all the test files of a folder together.
  const goFolders = new Set(files.filter(isGoTest).map(posix.dirname));
  const isRun = (path: string): boolean => named.has(path) || goFolders.has(posix.dirname(path));
  return {
    ...runner,
    unused: kind.tests.filter((path) => !isRun(path)),
    install: [kind.install(), runner.install].filter(Boolean).join('\n') || undefined,
  };
}

export function isGoTest(path: string): boolean {
  return path.endsWith('_test.go');
}

type OwnRunner = Omit<Runner, 'unused'> | undefined;

function pytestRunner(files: string[], { after, testFiles }: Fix): OwnRunner {
  const own = python.projectTests(after);
  const support = own?.check.support?.filter((path) => testFiles.has(path) || own.hidden.has(path));
  return { check: { pytest: files, support }, hidden: own?.hidden };
}

function nodeRunner(files: string[], { before, after }: Fix): OwnRunner {
  const forNode = new Set([javascript.projectTests(after)?.check.nodeTest ?? []].flat());
  if (files.some((path) => forNode.has(path)))
    return { check: { nodeTest: files.filter((path) => forNode.has(path)) } };
  const { dependencies, devDependencies } = packageJsonOf(before);
  const [, runner] =
    Object.entries(NODE_RUNNERS).find(([name]) => name in { ...dependencies, ...devDependencies }) ?? [];
  if (!runner) return undefined;
  return { check: { run: [runner.run, ...files.map(asArgument)].join(' '), junit: REPORT }, install: runner.install };
}

function goRunner(files: string[], { before }: Fix): OwnRunner {
  const module = textOf(before.get('go.mod'));
  if (!module) return undefined;
  const packages = [...new Set(files.map((path) => shellQuote(`./${posix.dirname(path)}`)))];
  return {
    check: { run: `go test -v ${packages.join(' ')} 2>&1 | go-junit-report > ${REPORT}`, junit: REPORT },
    image: `golang:${/^go (\d+\.\d+)/m.exec(module)?.[1] ?? 'latest'}`,
    install: 'go mod download\nGOBIN=/usr/local/bin go install github.com/jstemmer/go-junit-report/v2@v2.1.0',
    // Go keeps the modules in the home of the user who downloads them, unless the image says otherwise.
    user: 'root',
  };
}

function asArgument(path: string): string {
  if (/^\w[\w./-]*$/.test(path)) return path;
  return shellQuote(path.startsWith('-') ? `./${path}` : path);
}

function nodeInstall(files: FileSet): string | undefined {
  const { scripts = {}, dependencies, devDependencies, workspaces, packageManager } = packageJsonOf(files);
  if (!workspaces && Object.keys({ ...dependencies, ...devDependencies }).length === 0) return undefined;
  // The project's own hooks build it or set up git, and install has neither its source nor its repository.
  const hooks = ['preinstall', 'install', 'postinstall', 'prepare'].filter((hook) => scripts[hook]);
  const start = hooks.length > 0 ? `npm pkg delete ${hooks.map((hook) => `scripts.${hook}`).join(' ')}\n` : '';
  const pnpm = /^pnpm@[\d.]+/.exec(String(packageManager))?.[0] ?? 'pnpm@10';
  if (files.has('pnpm-lock.yaml')) return `${start}npm install -g ${pnpm}\npnpm install --frozen-lockfile`;
  if (files.has('yarn.lock')) return `${start}command -v yarn || npm install -g yarn\nyarn install --frozen-lockfile`;
  return start + (files.has('package-lock.json') || files.has('npm-shrinkwrap.json') ? 'npm ci' : 'npm install');
}

function pythonInstall(files: FileSet, image: string | undefined): string | undefined {
  const lists = [...files.keys()].filter((path) =>
    /^((dev|test)[-_])?requirements([-_/](base|dev|tests?|testing))?\.txt$/.test(path),
  );
  const metadata = ['pyproject.toml', 'setup.cfg', 'setup.py'].map((path) => textOf(files.get(path))).join('\n');
  const hasDependencies = /dependencies(\s*=|\])|install_requires|extras_require/.test(metadata);
  const extras = metadata.split(/optional-dependencies|extras_require/)[1] ?? '';
  const extra = ['test', 'tests', 'testing', 'dev'].find((name) => new RegExp(`\\b${name}['"]?\\s*[=:]`).test(extras));
  const wanted = [
    ...lists.map((path) => `-r ${path}`),
    ...(hasDependencies && !files.has('requirements.txt') ? [extra ? `-e '.[${extra}]'` : '-e .'] : []),
    // The default image has pytest.
    ...(image ? ['pytest'] : []),
  ];
  return wanted.length > 0 ? `pip install ${wanted.join(' ')}` : undefined;
}
