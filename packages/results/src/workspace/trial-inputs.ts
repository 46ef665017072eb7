import type { AttemptResult, BlobHash, Limits, PlannedTest } from '@evalfarm/shared';
import { findAttempt } from '../reports/trial-detail.ts';
import { findRun } from '../store/runs.ts';
import type { Store } from '../store/store.ts';

/** What it takes to rebuild a trial's container. Files are named by their blobs' hashes. */
export interface TrialInputs {
  trial: string;
  /** The hash of its TestSpec. */
  test: BlobHash;
  limits: Limits;
  /** The file of results that the run was imported from, or the bundle that it came in. */
  importedFrom?: string;
  receivedFrom?: string;
  /** Undefined while no attempt has ended. */
  result?: AttemptResult;
}

export function trialInputs(store: Store, id: string, attempt?: number): TrialInputs {
  const { trial, result } = findAttempt(store, id, attempt);
  const { origin, tests } = findRun(store, trial.run);
  const { spec, limits } = tests[trial.test] as PlannedTest;
  const { importedFrom, receivedFrom } = origin;
  return { trial: trial.id, test: spec, limits, importedFrom, receivedFrom, result };
}
