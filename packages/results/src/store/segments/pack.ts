// Writing segments. The caller provides the transaction.
import type { Steps } from '../steps.ts';
import type { Store } from '../store.ts';
import { packGradings } from './gradings.ts';
import { packMeasures } from './measures.ts';
import { changedSegments } from './segments.ts';

/** Readers make up for fewer changes than this in a few milliseconds, and writers pack a segment once for many. */
export const MAX_CHANGED_TRIALS = 512;
const SEGMENTS_PER_STEP = 100;

export function needsPacking(store: Store): boolean {
  return (store.sql<number>('SELECT count(*) FROM changed_trials').pluck().get() as number) >= MAX_CHANGED_TRIALS;
}

export function packChanges(store: Store): void {
  for (const ref of changedSegments(store)) {
    packMeasures(store, ref);
    packGradings(store, ref);
  }
  store.sql('DELETE FROM changed_trials').run();
}

/** For a run that is hidden, and about to lose its trials. */
export function* removeSegments(store: Store, run: string): Steps {
  store.sql('DELETE FROM changed_trials WHERE run = ?').run(run);
  for (const table of ['segments', 'segment_gradings']) {
    const remove = store.sql(
      `DELETE FROM ${table} WHERE rowid IN (SELECT rowid FROM ${table} WHERE run = ? LIMIT ${SEGMENTS_PER_STEP})`,
    );
    while (remove.run(run).changes > 0) yield;
  }
}
