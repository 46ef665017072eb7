import { storedWorkspace, trialsOf } from '@evalfarm/results';
import { planValidation } from '@evalfarm/scheduler';
import { type AttemptResult, groupBy, type PlannedTest } from '@evalfarm/shared';
import {
  type LoadedSuites,
  loadSuites,
  selectTests,
  strictProblems,
  type TestValidation,
  validateTest,
} from '@evalfarm/suites';
import { checkOptions } from './check-options.ts';
import { DEFAULT_VALIDATE_REPEATS } from './defaults.ts';
import type { JudgeOption } from './options.ts';
import { cwdOf, type FolderOptions, type Permissions, type ProgressOptions, type TestSelection } from './options.ts';
import { judgeSpecOf } from './planning.ts';
import { InProcessRunner } from './runners/in-process-runner.ts';

export interface ValidateOptions extends FolderOptions, TestSelection, Permissions, JudgeOption, ProgressOptions {
  suites: string[];
  /** Only load the suites, which needs no Docker. */
  static?: boolean;
  /** Also apply the stricter rules that the built-in suites must meet. */
  strict?: boolean;
  /** Trials for each right solution. Default 2. */
  repeats?: number;
  concurrency?: number;
  /** How long to wait for a judge that is down. Default "30m". */
  patience?: string;
}

export interface Validation {
  ok: boolean;
  /** Null with `static`. */
  run: string | null;
  tests: TestValidation[];
}

/** Runs each test's own solutions, to verify that its checks pass the right ones and fail the wrong ones. */
export async function validate(options: ValidateOptions): Promise<Validation> {
  checkOptions('validate', options, 'suites');
  const loaded = await loadSuites(options.suites, cwdOf(options));
  const suites = { ...loaded, tests: selectTests(loaded.tests, options) };
  const { run, tests } = options.static ? validateStatically(suites, options) : await runSolutions(suites, options);
  return { ok: tests.every(({ problems }) => problems.length === 0), run, tests };
}

function validateStatically({ tests }: LoadedSuites, { strict = false }: ValidateOptions): Omit<Validation, 'ok'> {
  return {
    run: null,
    tests: tests.map((test) => ({
      suite: test.suite,
      test: test.spec.name,
      rows: [],
      judge: null,
      problems: strictProblems(test, strict),
    })),
  };
}

async function runSolutions(suites: LoadedSuites, options: ValidateOptions): Promise<Omit<Validation, 'ok'>> {
  const { strict = false, repeats = DEFAULT_VALIDATE_REPEATS } = options;
  await using runner = new InProcessRunner(options);
  const plan = planValidation(suites, { ...options, repeats, judge: judgeSpecOf(options, cwdOf(options)) });
  const run = await runner.submit({ ...plan, origin: { ...plan.origin, validation: true } }, {}, cwdOf(options));
  await runner.wait(run);

  const { store } = runner;
  const byCell = groupBy(trialsOf(store, run.id), ({ test, target }) => [`${test} ${run.targets[target]?.agent}`]);
  const tests: TestValidation[] = [];
  for (const [position, test] of suites.tests.entries()) {
    const results = {
      trialsBy: (agent: string) => byCell.get(`${position} ${agent}`) ?? [],
      blob: (hash: string) => store.blob(hash),
      workspace: (result: AttemptResult, stepCount: number) =>
        storedWorkspace(store, run.tests[position] as PlannedTest, result, stepCount),
    };
    tests.push(await validateTest(test, results, strict));
  }
  return { run: run.id, tests };
}
