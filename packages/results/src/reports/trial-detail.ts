import {
  type AttemptResult,
  type CheckLog,
  parseCheckLogs,
  parseTrace,
  type Trace,
  type TrialTimes,
  trialId,
  UserError,
} from '@evalfarm/shared';
import { resolveRun, tryResolveRun } from '../store/run-names.ts';
import { findRun, type Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { attemptsOf, findTrial, regradesOfTrial, type StoredAttempt, type StoredTrial } from '../store/trials.ts';
import type { TrialDiff } from '../views/workspace-diff.ts';
import { type TrialRecord, trialRecord } from './trial-record.ts';

export interface TrialDetail extends TrialRecord {
  trace: Trace['turns'];
  sideCalls: Trace['sideCalls'];
  acts: Trace['acts'];
  /** Every attempt, oldest first. */
  history: StoredAttempt[];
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
  const { trial, history, result } = findAttempt(store, id, attempt);
  const { turns, ...rest } = traceOf(store, result);
  const record = trialRecord(run ?? findRun(store, trial.run), { ...trial, result });
  const links = { regradeOf: trial.regradeOf, regrades: regradesOfTrial(store, trial.id) };
  const workspaceIsPartial = Boolean(result?.start?.imageListing || result?.snapshotTooLarge);
  const evidence = {
    hasWorkspace: Boolean(result?.snapshots.length),
    checkLogs: parseCheckLogs(store.blob(result?.checkLogs ?? '')),
    times: result?.times ?? null,
  };
  return { detail: { ...record, trace: turns, ...rest, history, ...links, ...evidence, workspaceIsPartial }, result };
}

export function traceOf(store: Store, result: AttemptResult | undefined): Trace {
  return parseTrace(store.blob(result?.trace ?? ''));
}
