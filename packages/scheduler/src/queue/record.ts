// Applies what came back from the workers to the trials in the store.

import {
  dropReusedWork,
  finishTrial,
  markLost,
  markScripted,
  type Store,
  saveAttempt,
  saveEvent,
  saveTracePiece,
  startNextRound,
  type TrialRow,
  trialRow,
  trialsRunningOn,
} from '@evalfarm/results';
import {
  type AttemptEvent,
  type AttemptResult,
  type BlobHash,
  emptyResult,
  NOT_REGRADABLE,
  type TracePiece,
} from '@evalfarm/shared';
import { LOST_WORKERS_BEFORE_ALONE, MAX_LOST_WORKERS, shouldRetry } from '../retry-rules.ts';

/** What came back from one job. */
export interface JobResult {
  trial: string;
  round: number;
  /** Null when the job's worker was lost. */
  result: AttemptResult | null;
  artifacts: [BlobHash, Buffer][];
}

/** What a job's result did to its trial. `trial` is the state after the change. */
export interface TrialUpdate {
  /**
   * `finished`: it has its final score or error.
   * `cut-off`: the budget or the worker stopped it, and it is still pending.
   */
  effect: 'finished' | 'retry' | 'cut-off';
  trial: TrialRow;
  result: AttemptResult | null;
}

/** Stores a batch in one transaction. Storing any part of it a second time changes nothing. */
export function recordResults(
  store: Store,
  events: AttemptEvent[],
  jobResults: JobResult[],
  pieces: TracePiece[] = [],
): TrialUpdate[] {
  return store.transaction(() => {
    for (const event of events) saveEvent(store, event);
    for (const piece of pieces) saveTracePiece(store, piece);
    return jobResults.flatMap(({ trial: id, round, result, artifacts }) => {
      const trial = trialRow(store, id);
      if (!trial) return [];
      store.putBlobs(artifacts);
      return (result ? recordResult(store, trial, round, result) : recordLostWorker(store, trial, round)) ?? [];
    });
  });
}

/**
 * Records a lost worker for each trial that `worker` was running.
 * For when its Redis died too, leaving no jobs to find.
 */
export function recordDeadFarm(store: Store, run: string, worker: string): TrialUpdate[] {
  const lost = trialsRunningOn(store, run, worker).map((one) => ({ ...one, result: null, artifacts: [] }));
  return recordResults(store, [], lost);
}

function recordResult(store: Store, trial: TrialRow, round: number, result: AttemptResult): TrialUpdate | undefined {
  const { id, status, failures } = trial;
  const { outcome } = result;
  if (outcome.status !== 'cut-off' || outcome.wasStarted) saveAttempt(store, id, result);
  if (result.scripted) markScripted(store, trial);
  if (round < trial.firstRound) return undefined;

  // The first score counts, from any of the trial's jobs and even after its run is cancelled, unless the trial is already an
  // error. Any other outcome counts only if it is from the trial's latest job, which has the current round.
  const counts =
    outcome.status === 'scored' ? status === 'pending' || status === 'cancelled' : isCurrentRound(trial, round);
  if (!counts) return undefined;
  if (outcome.status === 'cut-off') return { effect: 'cut-off', trial: startNextRound(store, trial), result };
  // Some work proves to be beyond regrading only when a worker tries. A run with --reuse then runs the agent after all.
  if (outcome.status === 'error' && outcome.message.includes(NOT_REGRADABLE) && dropReusedWork(store, id))
    return { effect: 'retry', trial: startNextRound(store, trial), result };
  if (shouldRetry(outcome, failures))
    return { effect: 'retry', trial: startNextRound(store, { ...trial, failures: failures + 1 }), result };
  finishTrial(store, id, result);
  return { effect: 'finished', trial: { ...trial, status: outcome.status }, result };
}

function recordLostWorker(store: Store, trial: TrialRow, round: number): TrialUpdate | undefined {
  if (!isCurrentRound(trial, round)) return undefined;
  const lost = markLost(store, trial.id);
  // A trial that had not started cannot have killed the worker.
  const losses = trial.losses + (lost ? 1 : 0);
  if (!lost || losses < MAX_LOST_WORKERS)
    return { effect: 'retry', trial: startNextRound(store, { ...trial, losses }), result: null };

  const { attempt, worker, startedAt, limits } = lost;
  const message = `${losses} workers died under this trial, the last ${losses - LOST_WORKERS_BEFORE_ALONE} while it ran alone`;
  const result = emptyResult(worker, limits, { status: 'error', kind: 'worker', message, retryable: false });
  return recordResult(store, trial, round, { ...result, attempt, startedAt });
}

function isCurrentRound(trial: TrialRow, round: number): boolean {
  return trial.status === 'pending' && trial.round === round;
}
