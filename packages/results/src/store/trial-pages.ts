// Going through a run's trials in pages, for work that must not keep other writers waiting.
import type { Store } from './store.ts';

const TRIALS_PER_PAGE = 200;

/** `@after` is from `trialPageStarts`. */
export const IS_IN_PAGE = `run = @run AND number > @after AND number <= @after + ${TRIALS_PER_PAGE}`;

/** For each page of the run's trials, the number that comes before its first. */
export function* trialPageStarts(store: Store, run: string): Generator<number> {
  const next = store.sql<number | null>('SELECT min(number) - 1 FROM trials WHERE run = ? AND number > ?').pluck();
  for (let after = next.get(run, 0); typeof after === 'number'; after = next.get(run, after + TRIALS_PER_PAGE))
    yield after;
}
