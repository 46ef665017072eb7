import { BlobSpool, type Run, specOf, storedWorkspace, trialsOf } from '@evalfarm/results';
import { planValidation, type ValidationPlan } from '@evalfarm/scheduler';
import { type AttemptResult, groupBy, type PlannedTest, type TestSpec } from '@evalfarm/shared';
import {
  describeTests,
  type SelectedTests,
  selectTests,
  strictProblems,
  type TestValidation,
  validateTest,
} from '@evalfarm/suites';
import { checkOptions } from './check-options.ts';
import { DEFAULT_VALIDATE_REPEATS } from './defaults.ts';
import type { EnvOption, JudgeOption } from './options.ts';
import {
  cwdOf,
  type FolderOptions,
  type ImageCacheOption,
  type Permissions,
  type ProgressOptions,
  type SubsetOptions,
  type TestSelection,
} from './options.ts';
import { judgeOptions } from './planning.ts';
import { type ProvenanceOptions, withProvenance } from './provenance.ts';
import { InProcessRunner } from './runners/in-process-runner.ts';

export interface ValidateOptions
  extends FolderOptions,
    TestSelection,
    SubsetOptions,
    Permissions,
    JudgeOption,
    EnvOption,
    ProgressOptions,
    ProvenanceOptions,
    ImageCacheOption {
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
  const { tests: globs, tags, first, sample, seed, env } = options;
  const selected = await selectTests(options.suites, cwdOf(options), { tests: globs, tags, first, sample, seed, env });
  const { run, tests } = await (options.static ? validateStatically : runSolutions)(selected, options);
  for (const warning of selected.notes.warnings()) options.onMessage?.(warning);
  for (const { suite, test, reason } of selected.notes.cannotRun)
    tests.push({ suite, test, rows: [], judge: null, problems: [`it cannot run: ${reason}`] });
  return { ok: tests.every(({ problems }) => problems.length === 0), run, tests };
}

async function validateStatically(
  selected: SelectedTests,
  { strict = false, onMessage }: ValidateOptions,
): Promise<Omit<Validation, 'ok'>> {
  return {
    run: null,
    tests: await describeTests(selected, (test) => {
      for (const warning of test.warnings ?? []) onMessage?.(warning);
      return { suite: test.suite, test: test.spec.name, rows: [], judge: null, problems: strictProblems(test, strict) };
    }),
  };
}

async function submit(
  runner: InProcessRunner,
  selected: SelectedTests,
  options: ValidateOptions,
): Promise<{ run: Run; planned: ValidationPlan['tests'] }> {
  const { repeats = DEFAULT_VALIDATE_REPEATS } = options;
  const judge = judgeOptions(options, cwdOf(options));
  using blobs = new BlobSpool();
  const { plan, tests } = await planValidation(selected, { ...options, repeats, ...judge }, blobs);
  for (const warning of tests.flatMap(({ warnings = [] }) => warnings)) options.onMessage?.(warning);
  const validation = { ...plan, origin: { ...plan.origin, validation: true } };
  const run = await runner.submit(await withProvenance(validation, { command: options.command }), {}, cwdOf(options));
  return { run, planned: tests };
}

async function runSolutions(selected: SelectedTests, options: ValidateOptions): Promise<Omit<Validation, 'ok'>> {
  const { strict = false } = options;
  await using runner = new InProcessRunner(options);
  const { run, planned } = await submit(runner, selected, options);
  await runner.wait(run);

  const { store } = runner;
  const byCell = groupBy(trialsOf(store, run.id), ({ test, target }) => [`${test} ${run.targets[target]?.agent}`]);
  const tests: TestValidation[] = [];
  for (const [position, test] of planned.entries()) {
    const stored = run.tests[position] as PlannedTest;
    const results = {
      trialsBy: (agent: string) => byCell.get(`${position} ${agent}`) ?? [],
      blob: (hash: string) => store.blob(hash),
      workspace: (result: AttemptResult, stepCount: number) => storedWorkspace(store, stored, result, stepCount),
    };
    tests.push(await validateTest({ ...test, spec: specOf(store, stored) as TestSpec }, results, strict));
  }
  return { run: run.id, tests };
}
