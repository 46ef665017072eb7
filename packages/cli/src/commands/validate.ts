import {
  judgeValidation,
  type LoadedSuites,
  loadSuites,
  planValidation,
  selectTests,
  staticProblems,
  type TestValidation,
} from '@evalfarm/scheduler';
import { EXIT } from '../exit-codes.ts';
import type { CommonOptions, Permissions, Selection } from '../options.ts';
import { Sweep } from '../sweep.ts';
import { finishInTerminal } from '../terminal-sweep.ts';
import { printResult } from '../view/text.ts';
import { renderValidation } from '../view/validation.ts';

interface Options extends CommonOptions, Selection, Permissions {
  static?: boolean;
  strict?: boolean;
  repeats: number;
  concurrency?: number;
}

export default async function validate(names: string[], options: Options): Promise<number> {
  const loaded = await loadSuites(names, process.cwd());
  const suites = { ...loaded, tests: selectTests(loaded.tests, options) };
  const { run, tests } = options.static ? readOnly(suites, options) : await prove(suites, options);
  const ok = tests.every(({ problems }) => problems.length === 0);
  printResult(options, { ok, run, tests }, () => renderValidation(tests, run !== null));
  return ok ? EXIT.ok : EXIT.gateFailed;
}

function readOnly({ tests }: LoadedSuites, { strict = false }: Options): { run: null; tests: TestValidation[] } {
  return {
    run: null,
    tests: tests.map((test) => ({
      suite: test.suite,
      test: test.spec.name,
      rows: [],
      problems: staticProblems(test, strict),
    })),
  };
}

async function prove(suites: LoadedSuites, options: Options): Promise<{ run: string; tests: TestValidation[] }> {
  const plan = planValidation(suites, options);
  await using sweep = new Sweep(options);
  using begun = await sweep.begin(options.store, plan);
  const { store, run } = begun;
  await finishInTerminal(sweep, store, run);
  return { run: run.id, tests: await judgeValidation(store, run, suites.tests, options.strict ?? false) };
}
