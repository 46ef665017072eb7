import { resolve } from 'node:path';
import type { Limits } from '@evalfarm/shared';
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

export interface ListOptions
  extends Pick<FolderOptions, 'cwd'>,
    TestSelection,
    SubsetOptions,
    EnvOption,
    MessageOptions {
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
export async function listSuites(options: Pick<FolderOptions, 'cwd'> = {}): Promise<ListedSuite[]> {
  checkOptions('listSuites', options);
  const cwd = cwdOf(options);
  const listed: ListedSuite[] = [];
  for (const suite of namedSuites(cwd).keys()) {
    const { count, tags } = await selectTests([suite], cwd);
    listed.push({ suite, tests: count, tags: [...tags].sort() });
  }
  return listed;
}

export async function listTests(options: ListOptions = {}): Promise<ListedTest[]> {
  checkOptions('listTests', options);
  const { suites, tests, tags, first, sample, seed, env } = options;
  const cwd = cwdOf(options);
  const names = suites?.length ? suites : [...namedSuites(cwd).keys()];
  const selected = await selectTests(names, cwd, { tests, tags, first, sample, seed, env, areSuitesApart: true });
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
