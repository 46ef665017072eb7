import { resolve } from 'node:path';
import { type Limits, UserError } from '@evalfarm/shared';
import { describeTests, type LoadedTest, namedSuites, selectTests } from '@evalfarm/suites';
import { checkOptions } from './check-options.ts';
import {
  cwdOf,
  type EnvOption,
  type FolderOptions,
  type MessageOptions,
  type SubsetOptions,
  type TestSelection,
} from './options.ts';

export interface TestInfo {
  suite: string;
  name: string;
  tags: string[];
  /** One for each step. */
  prompts: string[];
  checks: string[];
  limits: Limits;
}

export interface ListedSuite {
  suite: string;
  tests: number;
  tags: string[];
}

export interface ListedTest {
  suite: string;
  test: string;
  tags: string[];
  steps: number;
  checks: string[];
  solutions: string[];
}

export interface ListSuitesOptions extends Pick<FolderOptions, 'cwd'> {
  /** Called for a suite that was found, not named, and does not load. It is then left out. By default the call throws. */
  onBrokenSuite?(suite: string, message: string): void;
}

export interface ListOptions extends ListSuitesOptions, TestSelection, SubsetOptions, EnvOption, MessageOptions {
  /** Default: every suite that `listSuites` finds. */
  suites?: string[];
}

/** Loads suites as `run` does. Throws a UserError if any is bad, but leaves out Harbor tasks that cannot run. */
export async function loadSuites(suites: string[], cwd = process.cwd()): Promise<TestInfo[]> {
  checkOptions('loadSuites', { suites, cwd });
  return describeTests(await selectTests(suites, resolve(cwd)), (test) => ({
    suite: test.suite,
    name: test.spec.name,
    tags: test.tags,
    prompts: test.spec.steps.map(({ prompt }) => prompt),
    checks: checkNames(test),
    limits: test.limits,
  }));
}

/** Lists the built-in suites, and those in `cwd` and its evals/ folder. */
export async function listSuites(options: ListSuitesOptions = {}): Promise<ListedSuite[]> {
  checkOptions('listSuites', options);
  const cwd = cwdOf(options);
  return forEachSuite(options, async (suite) => {
    const { count, tags } = await selectTests([suite], cwd);
    return { suite, tests: count, tags: [...tags].sort() };
  });
}

async function forEachSuite<T>(options: ListSuitesOptions, read: (suite: string) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (const suite of namedSuites(cwdOf(options)).keys()) {
    try {
      results.push(await read(suite));
    } catch (error) {
      if (!(error instanceof UserError && options.onBrokenSuite)) throw error;
      options.onBrokenSuite(suite, error.message);
    }
  }
  return results;
}

export async function listTests(options: ListOptions = {}): Promise<ListedTest[]> {
  checkOptions('listTests', options);
  const { suites, env, onBrokenSuite } = options;
  if (suites?.length) return testsOf(suites, options);
  const cwd = cwdOf(options);
  try {
    return await testsOf([...namedSuites(cwd).keys()], options);
  } catch (error) {
    if (!(error instanceof UserError && onBrokenSuite)) throw error;
    // Only now is each suite read whole, which is slow. If none is broken, the same error comes again.
    const sound = await forEachSuite(options, async (suite) => {
      await describeTests(await selectTests([suite], cwd, { env }), () => {});
      return suite;
    });
    return testsOf(sound, options);
  }
}

async function testsOf(names: string[], options: ListOptions): Promise<ListedTest[]> {
  const { tests, tags, first, sample, seed, env } = options;
  const selected = await selectTests(names, cwdOf(options), {
    tests,
    tags,
    first,
    sample,
    seed,
    env,
    areSuitesApart: true,
  });
  const listed = await describeTests(selected, (test) => ({
    suite: test.suite,
    test: test.spec.name,
    tags: test.tags,
    steps: test.spec.steps.length,
    checks: checkNames(test),
    solutions: test.spec.solutions.map(({ name }) => name),
  }));
  for (const notice of selected.notes.notices()) options.onMessage?.(notice);
  return listed;
}

function checkNames({ spec }: LoadedTest): string[] {
  return spec.steps.flatMap(({ checks }) => checks.map(({ name }) => name));
}
