import { BlobSpool, type Run, specOf, storedWorkspace } from '@evalfarm/results';
import { type PlanOptions, planValidation, type ValidationPlan, withOrigin } from '@evalfarm/scheduler';
import { type AttemptResult, type Plan, UserError } from '@evalfarm/shared';
import {
  describeTests,
  type LoadedTest,
  type SelectedTests,
  selectTests,
  strictProblems,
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
import { challengeTests, resolveAdversary } from './validation/adversary.ts';
import { trialsByTest, type ValidatedTest, type ValidationFarm } from './validation/follow-up.ts';
import type {
  AdversaryOptions,
  AdversarySummary,
  MutateOptions,
  MutationSummary,
  TestValidation,
} from './validation/types.ts';

export interface ValidateOptions
  extends FolderOptions,
    TestSelection,
    SubsetOptions,
    Permissions,
    JudgeOption,
    EnvOption,
    ProgressOptions,
    ProvenanceOptions,
    ImageCacheOption,
    MutateOptions,
    AdversaryOptions {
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
  /** With `mutate`. */
  mutation?: MutationSummary;
  /** With `adversary`. */
  adversary?: AdversarySummary;
}

/** Options that mean nothing without another. Those that `run` has too are left out, since programs pass them on. */
const NEEDS = { mutants: 'mutate', minKilled: 'mutate', maxCost: 'adversary', saveWrong: 'adversary' } as const;

/** Runs each test's own solutions, to verify that its checks pass the right ones and fail the wrong ones. */
export async function validate(options: ValidateOptions): Promise<Validation> {
  checkOptions('validate', options, 'suites');
  assertOptionsGoTogether(options);
  const { tests: globs, tags, first, sample, seed, env } = options;
  const selected = await selectTests(options.suites, cwdOf(options), { tests: globs, tags, first, sample, seed, env });
  const { run, tests, ...more } = await (options.static ? validateStatically : runSolutions)(selected, options);
  for (const warning of selected.notes.warnings()) options.onMessage?.(warning);
  for (const { suite, test, reason } of selected.notes.cannotRun)
    tests.push({ suite, test, rows: [], judge: null, problems: [`it cannot run: ${reason}`] });
  const ok = tests.every(({ problems }) => problems.length === 0) && !more.mutation?.problem;
  return { ok, run, tests, ...more };
}

function assertOptionsGoTogether(options: ValidateOptions): void {
  const flag = (option: string): string => `--${option.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
  for (const [option, needed] of Object.entries(NEEDS)) {
    if (options.static && options[needed])
      throw new UserError(`--static runs nothing, so it cannot go with --${needed}.`);
    if (options[option as keyof typeof NEEDS] && !options[needed])
      throw new UserError(`${flag(option)} needs --${needed}.`);
  }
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

async function submit(runner: InProcessRunner, plan: Plan, options: ValidateOptions, budget?: number): Promise<Run> {
  const validation = withOrigin(plan, { validation: true });
  return runner.submit(await withProvenance(validation, { command: options.command }), { budget }, cwdOf(options));
}

async function submitSolutions(
  runner: InProcessRunner,
  selected: SelectedTests,
  planOptions: PlanOptions,
  options: ValidateOptions,
): Promise<{ run: Run; planned: ValidationPlan['tests'] }> {
  using blobs = new BlobSpool();
  const { plan, tests } = await planValidation(selected, planOptions, blobs);
  for (const warning of tests.flatMap(({ warnings = [] }) => warnings)) options.onMessage?.(warning);
  return { run: await submit(runner, plan, options), planned: tests };
}

async function runSolutions(selected: SelectedTests, options: ValidateOptions): Promise<Omit<Validation, 'ok'>> {
  const { strict = false, repeats = DEFAULT_VALIDATE_REPEATS, allowNetwork, keepProcesses, signal } = options;
  const planOptions = { repeats, allowNetwork, keepProcesses, ...judgeOptions(options, cwdOf(options)) };
  const agent = options.adversary && (await resolveAdversary(options.adversary, options, cwdOf(options)));
  await using runner = new InProcessRunner(options);
  const { run, planned } = await submitSolutions(runner, selected, planOptions, options);
  await runner.wait(run);

  const { store } = runner;
  const tests: ValidatedTest[] = [];
  for (const [position, { stored, trialsBy }] of trialsByTest(store, run).entries()) {
    const load = (): LoadedTest => ({ ...planned[position], spec: specOf(store, stored) }) as LoadedTest;
    const results = {
      trialsBy,
      blob: (hash: string) => store.blob(hash),
      workspace: (result: AttemptResult, stepCount: number) => storedWorkspace(store, stored, result, stepCount),
    };
    tests.push({ stored, trialsBy, load, validation: await validateTest(load(), results, strict) });
  }

  const farm: ValidationFarm = {
    store,
    planOptions,
    onMessage: (message) => options.onMessage?.(message),
    async run(plan, budget) {
      const next = await submit(runner, plan, options, budget);
      // After a stop, the run is stored with its trials pending, and so each is reported as not run.
      if (!signal?.aborted) await runner.wait(next);
      return next;
    },
  };
  const mutation = options.mutate && (await (await import('./validation/mutate.ts')).mutateTests(farm, tests, options));
  const adversary = agent && (await challengeTests(farm, tests, agent));
  return {
    run: run.id,
    tests: tests.map(({ validation }) => validation),
    ...(mutation && { mutation }),
    ...(adversary && { adversary }),
  };
}
