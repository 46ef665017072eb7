// When a person may override a verdict or set a test aside, and undo that.
import {
  type CheckResult,
  type Override,
  type OverrideRequest,
  type SetAsideRequest,
  UserError,
  unknownName,
  verdictOfChecks,
} from '@evalfarm/shared';
import { type OverriddenTrial, overriddenTrial } from './reports/overrides.ts';
import { findAttempt } from './reports/trial-detail.ts';
import { type TrialRecord, trialRecord } from './reports/trial-record.ts';
import { EPSILON } from './statistics/scores.ts';
import { supersedingRun } from './store/lineage.ts';
import { saveOverrides, saveSetAside, type TestSetAside } from './store/overrides.ts';
import { findRun, type Run } from './store/runs.ts';
import type { Store } from './store/store.ts';
import { findTrial } from './store/trials.ts';

/** A test after it was set aside, or brought back. */
export interface SetAsideResult {
  run: string;
  test: string;
  setAside: Omit<TestSetAside, 'test'> | null;
  /** Only from `setAside`, if a regrade stands for this test in trends and in the leaderboard: that run. */
  supersededBy?: string;
}

const WHY_NO_VERDICT = {
  error: 'it is an error. Rerun or regrade it, or set its test aside',
  pending: 'it has not finished',
  cancelled: 'it was cancelled',
};

/** It replaces an earlier override of the same check, or of the whole trial. */
export function overrideVerdict(store: Store, trial: string, request: OverrideRequest): OverriddenTrial {
  const { check = null, score, reason, by } = request;
  const result = editOverrides(store, trial, (graded, overrides) => {
    if (graded.status !== 'scored')
      throw new UserError(`Trial ${graded.trial} has no verdict to override: ${WHY_NO_VERDICT[graded.status]}.`);
    const was = check === null ? { score: graded.score as number, reason: null } : checkToOverride(graded, check);
    const original = { score: was.score, reason: was.reason };
    const added = { check, score, original, reason, by, at: new Date().toISOString() };
    return [...overrides.filter((other) => other.check !== check), added];
  });
  return withSuperseding(store, findTrial(store, result.trial).run, result);
}

function withSuperseding<Result extends { test: string }>(store: Store, run: string, result: Result): Result {
  const supersededBy = supersedingRun(store, run, result.test);
  return supersededBy ? { ...result, supersededBy } : result;
}

/** Without `check`, it undoes all of the trial's overrides. */
export function undoOverride(store: Store, trial: string, check?: string): OverriddenTrial {
  return editOverrides(store, trial, (graded, overrides) => {
    if (overrides.length === 0) throw new UserError(`Trial ${graded.trial} has no override.`);
    const checks = overrides.flatMap((override) => override.check ?? []);
    if (check !== undefined && !checks.includes(check)) throw unknownName('overridden check', check, checks);
    return check === undefined ? [] : overrides.filter((override) => override.check !== check);
  });
}

/** `edit` gets the trial as it was graded, and returns the overrides that it is to have. */
function editOverrides(
  store: Store,
  given: string,
  edit: (graded: TrialRecord, overrides: Override[]) => Override[],
): OverriddenTrial {
  const { id, run: runId } = findAttempt(store, given).trial;
  // A run may be large, so it is read before the scheduler's writes have to wait.
  const run = findRun(store, runId);
  return store.transaction(() => {
    const trial = findTrial(store, id);
    const graded = trialRecord(run, { ...trial, overrides: null });
    saveOverrides(store, id, graded.checks, edit(graded, JSON.parse(trial.overrides ?? '[]')));
    const { score, original, overrides = [] } = trialRecord(run, findTrial(store, id));
    return overriddenTrial(
      run,
      { ...trial, score: score as number, originalScore: (original ?? graded).score as number },
      overrides,
    );
  });
}

function checkToOverride({ trial, checks, score }: TrialRecord, name: string): CheckResult {
  const [check, twin] = checks.filter((one) => one.name === name);
  const instead = 'Override the whole trial instead.';
  if (checks.length === 0) throw new UserError(`Trial ${trial} has no checks. ${instead}`);
  if (!check)
    throw unknownName(
      'check',
      name,
      checks.map((one) => one.name),
    );
  if (twin) throw new UserError(`Trial ${trial} has several checks named "${name}". ${instead}`);
  // An imported file may have scored its trials in another way.
  const isMean = checks.some(({ weight }) => weight > 0) && checks.every(({ weight }) => weight >= 0);
  if (!isMean || Math.abs(verdictOfChecks(checks).score - (score as number)) > EPSILON)
    throw new UserError(`The score of trial ${trial} does not follow from its checks. ${instead}`);
  return check;
}

export function setTestAside(store: Store, given: string, { test, reason, by }: SetAsideRequest): SetAsideResult {
  const run = findRun(store, given);
  const result = saveDecision(store, run, testPosition(run, test), { reason, by, at: new Date().toISOString() });
  return withSuperseding(store, run.id, result);
}

export function undoSetAside(store: Store, given: string, test: string): SetAsideResult {
  const run = findRun(store, given);
  const position = testPosition(run, test);
  if (!run.setAside?.[position]) throw new UserError(`The test "${test}" is not set aside in run ${run.id}.`);
  return saveDecision(store, run, position, null);
}

function saveDecision(store: Store, run: Run, position: number, setAside: SetAsideResult['setAside']): SetAsideResult {
  store.transaction(() => saveSetAside(store, run.id, position, setAside));
  return { run: run.id, test: run.tests[position]?.name as string, setAside };
}

/** `given` is a test's name, or SUITE/NAME as `show` prints it. */
function testPosition({ tests }: Run, given: string): number {
  const names = tests.map(({ name }) => name);
  const position = names.includes(given)
    ? names.indexOf(given)
    : tests.findIndex(({ suite, name }) => `${suite}/${name}` === given);
  if (position < 0) throw unknownName('test', given, names);
  return position;
}
