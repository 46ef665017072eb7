// What a stopping rule reads of a run's trials, and what it decides about them.
import type { StoppingState } from '@evalfarm/shared';
import type { Store } from './store.ts';
import type { TrialRow } from './trials.ts';

export interface TrialScore extends Pick<TrialRow, 'number' | 'test' | 'target' | 'repeat'> {
  /** Without overrides: one that a person chose after seeing it would bias the rule. */
  score: number | null;
  /** 1 if it may still get a score: it is pending, or was cancelled with its run. One that was cancelled alone is like an error. */
  isOpen: number;
}

type Numbers = [first: number, last: number];

const CANCEL = "UPDATE trials SET status = 'cancelled', unneeded = 1, round = round + 1";

export function trialScores(store: Store, run: string, numbers: Numbers): TrialScore[] {
  return store
    .sql<TrialScore>(
      `SELECT number, test, target, repeat, coalesce(original_score, score) AS score,
         status = 'pending' OR (status = 'cancelled' AND NOT unneeded AND NOT cancelled_alone) AS isOpen
       FROM trials WHERE run = ? AND number BETWEEN ? AND ? ORDER BY number`,
    )
    .all(run, numbers);
}

/** Returns how many trials it cancelled. One that is already running may still report a score, which is kept. */
export function cancelTarget(store: Store, run: string, target: number): number {
  return store.sql(`${CANCEL} WHERE run = ? AND target = ? AND status = 'pending'`).run(run, target).changes;
}

export function cancelTrials(store: Store, run: string, numbers: Numbers): number {
  return store.sql(`${CANCEL} WHERE run = ? AND number BETWEEN ? AND ? AND status = 'pending'`).run(run, numbers)
    .changes;
}

/** Takes back all that the rule has decided, so that it decides again from the first trial. */
export function restartStoppingRule(store: Store, run: string): void {
  store.sql('UPDATE runs SET stopping = NULL WHERE id = ?').run(run);
  store
    .sql(
      `UPDATE trials SET status = 'pending', unneeded = 0, round = round + 1, failures = 0, losses = 0
       WHERE run = ? AND status = 'cancelled' AND unneeded`,
    )
    .run(run);
}

export function setWeight(store: Store, run: string, number: number, weight: number): void {
  store
    .sql('UPDATE trials SET weight = @weight WHERE run = @run AND number = @number AND weight != @weight')
    .run({ run, number, weight });
}

export function saveStoppingState(store: Store, run: string, state: StoppingState): void {
  store.sql('UPDATE runs SET stopping = ?, revision = revision + 1 WHERE id = ?').run(JSON.stringify(state), run);
}

export function stoppingStateOf(store: Store, run: string): StoppingState {
  const json = store.sql<string | null>('SELECT stopping FROM runs WHERE id = ?').pluck().get(run);
  return json ? JSON.parse(json) : { blocks: 0, stops: [] };
}
