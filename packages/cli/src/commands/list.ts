import { type LoadedTest, loadSuites, namedSuites, selectTests } from '@evalfarm/scheduler';
import { inert } from '@evalfarm/shared';
import { EXIT } from '../exit-codes.ts';
import type { CommonOptions, Selection } from '../options.ts';
import { headed, printResult } from '../view/text.ts';

type Options = CommonOptions & Selection;

export default async function list(suites: string[], options: Options): Promise<number> {
  const cwd = process.cwd();
  const names = suites.length > 0 ? suites : [...namedSuites(cwd).keys()];
  // Loaded one by one: suites that are only listed together may well share a test's name.
  const loaded = await Promise.all(names.map(async (name) => ({ name, tests: (await loadSuites([name], cwd)).tests })));
  if (suites.length > 0 || options.test || options.tag)
    listTests(
      selectTests(
        loaded.flatMap(({ tests }) => tests),
        options,
      ),
      options,
    );
  else listSuites(loaded, options);
  return EXIT.ok;
}

function listSuites(loaded: { name: string; tests: LoadedTest[] }[], options: Options): void {
  const suites = loaded.map(({ name, tests }) => ({
    suite: name,
    tests: tests.length,
    tags: [...new Set(tests.flatMap(({ tags }) => tags))].sort(),
  }));
  const rows = suites.map(({ suite, tests, tags }) => [suite, String(tests), tags.join(', ')].map(inert));
  printResult(options, suites, () => headed(['suite', 'tests', 'tags'], rows));
}

function listTests(loaded: LoadedTest[], options: Options): void {
  const tests = loaded.map(({ suite, tags, spec }) => ({
    suite,
    test: spec.name,
    tags,
    steps: spec.steps.length,
    checks: spec.steps.flatMap((step) => step.checks.map(({ name }) => name)),
    solutions: spec.solutions.map(({ name }) => name),
  }));
  const rows = tests.map(({ suite, test, tags, checks, solutions }) =>
    [suite, test, String(checks.length), tags.join(', '), solutions.join(', ')].map(inert),
  );
  printResult(options, tests, () => headed(['suite', 'test', 'checks', 'tags', 'solutions'], rows));
}
