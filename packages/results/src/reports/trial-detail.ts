import {
  type AttemptResult,
  addUsage,
  type CheckLog,
  hashOf,
  imageKeyOf,
  type LiveTrace,
  NO_USAGE,
  type PlannedTest,
  parseCheckLogs,
  parseTrace,
  type Trace,
  type TrialTimes,
  trialId,
  UserError,
} from '@evalfarm/shared';
import { countTracePieces, liveTraceOf } from '../store/live-traces.ts';
import { testsSetAside } from '../store/overrides.ts';
import { resolveRun, tryResolveRun } from '../store/run-names.ts';
import { findRun, type Run, specOf } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { attemptsOf, findTrial, regradesOfTrial, type StoredAttempt, type StoredTrial } from '../store/trials.ts';
import type { TrialDiff } from '../views/workspace-diff.ts';
import { type TrialRecord, trialRecord } from './trial-record.ts';
import { type TrialProgress, trialProgress } from './trial-state.ts';

export interface TrialDetail extends TrialRecord, TrialProgress {
  trace: Trace['turns'];
  sideCalls: Trace['sideCalls'];
  acts: Trace['acts'];
  /** For an attempt without a result: what the model was sent last, and has not answered. */
  unanswered: LiveTrace['unanswered'];
  /** The number of the attempt that the trace is from, counted from 1. */
  shownAttempt: number | null;
  /** The trial whose work this one graded again, and the trials that graded this one's again. */
  regradeOf: string | null;
  regrades: string[];
  /** The store lacks starting files of the workspace that the agent left alone, as when the image has many. */
  workspaceIsPartial: boolean;
  hasWorkspace: boolean;
  /** What each failed check ran and read. */
  checkLogs: CheckLog[];
  /** Null if the worker recorded none. */
  times: TrialTimes | null;
  /** Only from `show` with its option `diff`. */
  diff?: TrialDiff;
}

/** `given` is a number in the latest run, or RUN.NUMBER with anything that stands for a run. */
function trialIdOf(store: Store, given: string): string {
  const [, named, number] = /^(?:(.+)\.)?(\d+)$/s.exec(given) ?? [];
  if (number === undefined) return given;
  const run = named === undefined ? resolveRun(store) : tryResolveRun(store, named);
  return run === undefined ? given : trialId(run, Number(number));
}

/**
 * Finds a trial as `trialIdOf` does. `result` is that of attempt number `attempt` (from 1).
 * Without `attempt`, it is that of the attempt that counts or, if none does, of the last one that finished.
 */
export function findAttempt(
  store: Store,
  id: string,
  attempt?: number,
): { trial: StoredTrial; history: StoredAttempt[]; result: AttemptResult | undefined } {
  const trial = findTrial(store, trialIdOf(store, id));
  const history = attemptsOf(store, trial.id);
  if (attempt !== undefined && attempt > history.length) {
    throw new UserError(`--attempt: trial ${trial.id} has had ${history.length}, not ${attempt}.`);
  }
  const result = attempt
    ? history[attempt - 1]?.result
    : (trial.result ?? history.findLast((one) => one.result)?.result);
  return { trial, history, result };
}

export function trialDetail(
  store: Store,
  id: string,
  attempt?: number,
  /** The trial's run, if the caller has already read it. */
  run?: Run,
): { detail: TrialDetail; result: AttemptResult | undefined } {
  const { trial, history } = findAttempt(store, id, attempt);
  const progress = trialProgress(store, trial, history);
  const shownAttempt = attempt ?? attemptToShow(store, trial, progress);
  const shown = history[(shownAttempt ?? 0) - 1];
  const result = shown?.result;
  const live = shown && !result?.trace ? liveTraceOf(store, shown.id) : undefined;
  const { turns, ...rest } = live ?? { ...traceOf(store, result), unanswered: [] };
  const soFar = shown && live && !result ? figuresSoFar(shown, live) : {};
  // Overrides are about the attempt that counts.
  const overrides = result?.attempt === trial.result?.attempt ? trial.overrides : null;
  const ofRun = run ?? findRun(store, trial.run);
  const record = trialRecord(ofRun, { ...trial, result, overrides });
  const links = { regradeOf: trial.regradeOf, regrades: regradesOfTrial(store, trial.id) };
  // A trial without a container has not read what its test's image has in the workspace.
  const unread = result?.start && !result.image && specOf(store, ofRun.tests[trial.test] as PlannedTest);
  const workspaceIsPartial = Boolean(
    result?.start?.imageListing || result?.snapshotTooLarge || (unread && imageKeyOf(unread)),
  );
  const evidence = {
    hasWorkspace: Boolean(result?.snapshots.length),
    checkLogs: parseCheckLogs(store.blob(result?.checkLogs ?? '')),
    times: result?.times ?? null,
  };
  return {
    detail: {
      ...record,
      ...soFar,
      ...progress,
      shownAttempt,
      trace: turns,
      ...rest,
      ...links,
      ...evidence,
      workspaceIsPartial,
    },
    result,
  };
}

/** The attempt that counts or, if none does, the last that has something to show. A score that a rerun replaces has not. */
function attemptToShow(store: Store, trial: StoredTrial, { history }: TrialProgress): number | null {
  const index = history.findLastIndex(({ id, state, result }) =>
    trial.result ? id === trial.result.attempt : state === 'running' || result || countTracePieces(store, id) > 0,
  );
  return index < 0 || (!trial.result && history[index]?.result?.outcome.status === 'scored') ? null : index + 1;
}

function figuresSoFar({ worker }: StoredAttempt, { turns, sideCalls }: LiveTrace): Partial<TrialRecord> {
  const usage = [...turns, ...sideCalls].reduce((sum, call) => addUsage(sum, call.usage), NO_USAGE);
  return { worker, turns: turns.length, usage };
}

/** Changes whenever the trial's state, attempts, trace or overrides do, and is much cheaper to get than they are. */
export function trialRevision(store: Store, id: string): string {
  const { trial, history: attempts } = findAttempt(store, id);
  const { state, inProgress, history } = trialProgress(store, trial, attempts);
  const parts = history.map((one) => `${one.state}:${countTracePieces(store, one.id)}`);
  const decided = JSON.stringify([trial.overrides, testsSetAside(store, trial.run).get(trial.test)]);
  return [state, inProgress, trial.round, hashOf(decided), ...parts].join(' ');
}

export function traceOf(store: Store, result: AttemptResult | undefined): Trace {
  return parseTrace(store.blob(result?.trace ?? ''));
}
