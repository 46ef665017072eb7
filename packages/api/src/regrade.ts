import { existsSync } from 'node:fs';
import { BlobSpool, type PairComparison, type Run, type RunSummary, regradeChanges } from '@evalfarm/results';
import { assertWorkspacesKept, planSelection, type Regrade, TEST_NOT_LOADED } from '@evalfarm/scheduler';
import { type BlobHolder, judgeOf, NOP, type Plan, UserError } from '@evalfarm/shared';
import { selectTests } from '@evalfarm/suites';
import { checkOptions } from './check-options.ts';
import { CallNotifier } from './notify/call-notifier.ts';
import {
  cwdOf,
  type EnvOption,
  type FarmOptions,
  type NotifyOption,
  type Permissions,
  type RunSelection,
  type TestSelection,
} from './options.ts';
import { judgeOptions } from './planning.ts';
import { type ProvenanceOptions, withProvenance } from './provenance.ts';
import { assertSuitesAreOwn, storedTests, type TrustOption } from './received.ts';
import { openRunner, type Runner } from './runners/runner.ts';

export interface RegradeOptions
  extends RunSelection,
    FarmOptions,
    TestSelection,
    EnvOption,
    ProvenanceOptions,
    TrustOption,
    NotifyOption,
    Pick<Permissions, 'allowNetwork'> {
  /** The model that judges the tests' rubrics. Default: the run's own judge. */
  judge?: string;
  /** The suites to load the tests from. Default: the ones that the run used. */
  suites?: string[];
}

export interface RegradeChanges {
  /** For each target, its old scores compared with its new ones, both without overrides. */
  changes: PairComparison[];
  leftOut: { test: string; reason: string }[];
  /** How many trials went from an error to a score, and how many the other way. */
  scoresGained: number;
  scoresLost: number;
  /** How many trials were pending or cancelled, and so had no work to grade. */
  unfinished: number;
}

/** The summary of the new run. With `detach`, it has no changes yet. */
export type RegradeReport = RunSummary & Partial<RegradeChanges>;

/**
 * Grades a run's stored snapshots with the current version of its tests, and stores that as a new run.
 * It calls no model but the judge.
 */
export async function regrade(options: RegradeOptions = {}): Promise<RegradeReport> {
  checkOptions('regrade', options);
  await using notifier = new CallNotifier(options);
  await using runner = openRunner(notifier.runnerOptions);
  const { results } = runner;
  const old = await results.run(options.run);
  const { run, leftOut, unfinished } = await submit(runner, old, options);
  if (options.detach) return await results.summary(run.id);
  await notifier.wait(runner, run);

  const isSelection = Boolean(options.tests?.length || options.tags?.length);
  return {
    ...(await results.summary(run.id)),
    ...(await regradeChanges(results.trials(old.id), results.trials(run.id))),
    // Tests that the user did not select are not reported as left out.
    leftOut: leftOut.filter(({ reason }) => reason !== TEST_NOT_LOADED || !isSelection),
    unfinished,
  };
}

async function submit(runner: Runner, old: Run, options: RegradeOptions): Promise<Regrade> {
  using blobs = new BlobSpool();
  const plan = await (old.origin.receivedFrom !== undefined && options.trust
    ? storedTests(runner.results, old, options)
    : currentTests(old, options, blobs));
  const regrade = await runner.regrade(old, await withProvenance(plan, { command: options.command }), cwdOf(options));
  const reasons = new Map(plan.origin?.cannotRun?.map(({ test, reason }) => [test, reason]));
  return {
    ...regrade,
    leftOut: regrade.leftOut.map(({ test, reason }) => ({ test, reason: reasons.get(test) ?? reason })),
  };
}

/** The run's tests, loaded again from their suites. */
async function currentTests(run: Run, options: RegradeOptions, blobs: BlobHolder): Promise<Plan> {
  assertWorkspacesKept(run);
  const { id, origin, tests } = run;
  if (origin.receivedFrom !== undefined && !options.suites) assertSuitesAreOwn(run, cwdOf(options));
  const { names, cwd } = options.suites ? { names: options.suites, cwd: undefined } : (origin.suites ?? {});
  if (!names) throw new UserError(`Run ${id} does not say where its suites are. Name them with --suite.`);
  const filter = {
    tests: options.tests,
    tags: options.tags,
    env: options.env,
    among: new Set(tests.map(({ name }) => name)),
  };
  const current = await selectTests(names, cwd && existsSync(cwd) ? cwd : cwdOf(options), filter);
  if (current.count === 0) throw new UserError(`None of the tests of run ${id} is in ${names.join(', ')}.`);
  const { judge = judgeOf(run), judgeProtocols } = judgeOptions(options, cwdOf(options));
  return planSelection(
    current,
    { targets: [NOP] },
    { allowNetwork: options.allowNetwork, repeats: 1, judge, judgeProtocols },
    blobs,
  );
}
