import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { BlobSpool, type Run, type TargetEstimate } from '@evalfarm/results';
import { assertMayResume } from '@evalfarm/scheduler';
import { type BlobHolder, type CannotRun, type Plan, type StoppingRule, UserError } from '@evalfarm/shared';
import { namedSuites } from '@evalfarm/suites';
import type { ApplyOptions } from './ai-eval/patches.ts';
import type { ProjectOptions } from './ai-eval/project.ts';
import { checkOptions } from './check-options.ts';
import { estimatePlan } from './estimate.ts';
import { Gates } from './gates.ts';
import { CallNotifier } from './notify/call-notifier.ts';
import { cwdOf, type FarmOptions, type GateOptions, type NotifyOption, type RunSelection } from './options.ts';
import { configFolderOf, type PlanningOptions, planFrom } from './planning.ts';
import { checkNaming, type NamingOptions, type ProvenanceOptions, withProvenance } from './provenance.ts';
import type { TrustOption } from './received.ts';
import { buildReport, type RunReport } from './report.ts';
import { checkFarmOptions, openRunner, type Runner } from './runners/runner.ts';
import { type StoppingOptions, withStoppingRule } from './stopping.ts';
import { readSweep, type SweepFileOptions } from './sweeps/read.ts';
import { withSweep } from './sweeps/record.ts';

/**
 * The flags of `evalfarm run`.
 * `project`, `image`, `install`, `maxIterations` and `apply` are for the suite "ai-eval".
 */
export interface RunOptions
  extends PlanningOptions,
    FarmOptions,
    GateOptions,
    ProjectOptions,
    ApplyOptions,
    StoppingOptions,
    NamingOptions,
    NotifyOption,
    ProvenanceOptions {
  suites: string[];
  maxIterations?: number;
  /** Takes the matching trials from the store, and runs only the rest. */
  reuse?: boolean;
}

export interface ResumeOptions extends RunSelection, FarmOptions, GateOptions, ApplyOptions, TrustOption, NotifyOption {
  retryErrors?: boolean;
  /** A new budget for the whole run, in USD. What the run has already spent counts against it. */
  budget?: number;
}

export interface DryRun {
  tests: string[];
  cannotRun: CannotRun[];
  repeats: number;
  /** The number of trials. */
  total: number;
  costUsd: number | null;
  targets: TargetEstimate[];
  /** The run's stopping rule. With one, the trials and the cost are the most that they can be. */
  stopping?: StoppingRule;
}

const NO_BLOBS: BlobHolder = { keys: () => [], get: () => undefined, set() {} };
const AI_EVAL = 'ai-eval';
const AI_EVAL_FLAGS = {
  maxIterations: '--max-iter',
  apply: '--apply',
  project: '--cwd',
  image: '--image',
  install: '--install',
} as const;

export async function run(given: RunOptions | SweepFileOptions): Promise<RunReport> {
  const options = checkedOptions('run', given);
  if ('dryRun' in options && options.dryRun) throw new UserError('run has no option "dryRun". Call dryRun instead.');
  await using notifier = new CallNotifier(options);
  await using runner = openRunner(notifier.runnerOptions);
  const { created, gates } = await submit(runner, options);
  if (options.detach) return await runner.results.summary(created.id);
  await notifier.wait(runner, created);
  return await finalReport(runner, created, gates, notifier, options);
}

function checkedOptions(caller: string, given: RunOptions | SweepFileOptions): RunOptions {
  checkOptions(caller, given);
  const options = 'file' in given && given.file !== undefined ? readSweep(given) : (given as RunOptions);
  checkOptions(caller, options, 'suites');
  return options;
}

/** The plan and its blobs are let go as soon as the run is stored. */
async function submit(runner: Runner, options: RunOptions): Promise<{ created: Run; gates: Gates }> {
  using blobs = new BlobSpool();
  const { plan, configFolder, gates } = await prepare(options, blobs);
  const recorded = await withProvenance(withSweep(plan, options, configFolder), options);
  return {
    created: await runner.submit(recorded, { budget: options.budget, reuse: options.reuse }, configFolder),
    gates,
  };
}

/** Finishes a run from the store. Its suites are not read again. */
export async function resume(options: ResumeOptions = {}): Promise<RunReport> {
  checkOptions('resume', options);
  const { retryErrors, budget, trust } = options;
  await using notifier = new CallNotifier(options);
  await using runner = openRunner(notifier.runnerOptions);
  const stored = await runner.results.run(options.run);
  assertMayResume(stored, options);
  const { project } = stored.origin;
  if (options.apply && !project) throw new UserError(`--apply is for a run of ai-eval, which ${stored.id} is not.`);
  const gates = await Gates.load(stored, options);
  const reopened = await runner.resume(
    stored,
    { retryErrors, budget, trust },
    configFolderOf(project?.folder, cwdOf(options)),
  );
  if (options.detach) return await runner.results.summary(stored.id);
  if (reopened) await notifier.wait(runner, reopened);
  else notifier.postEnd(runner, stored);
  return await finalReport(runner, stored, gates, notifier, options);
}

/** What `run` would do, and what that may cost, going by earlier runs in the store. */
export async function dryRun(given: RunOptions | SweepFileOptions): Promise<DryRun> {
  const options = checkedOptions('dryRun', given);
  checkFarmOptions(options);
  // Reuse reads a test's spec, to see whether work on it can be regraded.
  using spool = options.reuse ? new BlobSpool() : undefined;
  const { plan, configFolder } = await prepare(options, spool ?? NO_BLOBS);
  const targets = await estimatePlan(plan, options, configFolder);
  const total = targets.reduce((sum, { trials }) => sum + trials, 0);
  const costUsd = targets.reduce<number | null>(
    (sum, one) => (sum === null || one.costUsd === null ? null : sum + one.costUsd),
    0,
  );
  const cannotRun = plan.origin?.cannotRun ?? [];
  return {
    tests: plan.tests.map(({ name }) => name),
    cannotRun,
    repeats: plan.repeats,
    total,
    costUsd,
    targets,
    stopping: plan.origin?.stopping,
  };
}

/** Plans the run and loads its gates, so that bad input is refused before any trial is paid for. */
async function prepare(
  options: RunOptions,
  blobs: BlobHolder,
): Promise<{ plan: Plan; configFolder: string; gates: Gates }> {
  checkNaming(options);
  const { plan: whole, configFolder } = await planOf(options, blobs);
  const plan = withStoppingRule(whole, options);
  for (const notice of plan.notices) options.onMessage?.(notice);
  return { plan, configFolder, gates: await Gates.load(plan, options) };
}

async function planOf(options: RunOptions, blobs: BlobHolder): Promise<{ plan: Plan; configFolder: string }> {
  const { suites } = options;
  const cwd = cwdOf(options);
  // If the user has a suite of their own called "ai-eval", the name means that suite.
  const isAiEval = suites.includes(AI_EVAL) && !existsSync(resolve(cwd, AI_EVAL)) && !namedSuites(cwd).has(AI_EVAL);
  if (isAiEval && suites.length > 1)
    throw new UserError(
      `${AI_EVAL} runs by itself. To keep it as a test of a suite: evalfarm generate-eval --save FOLDER`,
    );
  if (isAiEval) return (await import('./ai-eval/plan.ts')).planAiEval(options);
  const misplacedFlag = Object.entries(AI_EVAL_FLAGS).find(
    ([name]) => (options[name as keyof typeof AI_EVAL_FLAGS] ?? false) !== false,
  );
  if (misplacedFlag)
    throw new UserError(
      `${misplacedFlag[1]} is for "run ${AI_EVAL}". A suite's tests have their own "feedback", "image" and "install".`,
    );
  return { plan: await planFrom(suites, options, cwd, blobs), configFolder: cwd };
}

async function finalReport(
  { results }: Runner,
  finished: Run,
  gates: Gates,
  notifier: CallNotifier,
  options: FarmOptions & ApplyOptions,
): Promise<RunReport> {
  const report = await buildReport(results, finished.id, gates);
  notifier.postGates(report);
  if (!finished.origin.project) return report;
  return { ...report, ...(await (await import('./ai-eval/patches.ts')).reportPatches(results, finished, options)) };
}
