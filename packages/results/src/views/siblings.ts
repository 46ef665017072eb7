import { findAttempt } from '../reports/trial-detail.ts';
import { trialRecord } from '../reports/trial-record.ts';
import { findRun } from '../store/runs.ts';
import { siblingsOf } from '../store/siblings.ts';
import type { Store } from '../store/store.ts';
import { findTrial } from '../store/trials.ts';
import { type TrialListItem, trialListItem } from './trials.ts';

const MAX_SIBLINGS = 200;

/** The trials that can be read beside this one. The first is the default. */
export function siblingList(store: Store, id: string): TrialListItem[] {
  const { trial } = findAttempt(store, id);
  const run = findRun(store, trial.run);
  return siblingsOf(store, trial, MAX_SIBLINGS).map((one) => trialListItem(trialRecord(run, findTrial(store, one))));
}
