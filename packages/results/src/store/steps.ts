import { setTimeout as sleep } from 'node:timers/promises';
import type { Store } from './store.ts';

/** Work on the store that may be committed at each `yield`. */
export type Steps<Result = void> = Generator<void, Result>;

const TRANSACTION_MS = 500;
/** A writer that waits for SQLite's lock tries every 100 ms, so it gets its turn in a pause of this length. */
const PAUSE_MS = 110;

/** The caller provides the transaction. */
export function allAtOnce<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** Lets other writers in between. It is for the rows of a draft, so foreign keys are not checked. */
export async function inShortTransactions<Result>(store: Store, steps: Steps<Result>): Promise<Result> {
  for (;;) {
    const last = store.uncheckedTransaction(() => {
      const deadline = performance.now() + TRANSACTION_MS;
      let step = steps.next();
      while (!step.done && performance.now() < deadline) step = steps.next();
      return step;
    });
    if (last.done) return last.value;
    await sleep(PAUSE_MS);
  }
}
