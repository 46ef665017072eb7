import { setTimeout as sleep } from 'node:timers/promises';
import type { Store } from './store.ts';

/** Work on the store that may be committed at each `yield`. */
export type Steps<Result = void> = Generator<void, Result>;

const TRANSACTION_MS = 500;
const BACKGROUND_TRANSACTION_MS = 200;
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
export async function inShortTransactions<Result>(
  store: Store,
  steps: Steps<Result>,
  transactionMs = TRANSACTION_MS,
): Promise<Result> {
  try {
    for (;;) {
      const last = store.uncheckedTransaction(() => {
        const deadline = performance.now() + transactionMs;
        let step = steps.next();
        while (!step.done && performance.now() < deadline) step = steps.next();
        return step;
      });
      if (last.done) return last.value;
      await sleep(PAUSE_MS);
    }
  } finally {
    // If a commit has failed, the steps still hold their locks.
    steps.return(undefined as Result);
  }
}

/** For work that can wait: it lets other writers in more often. */
export function inBackground<Result>(store: Store, steps: Steps<Result>): Promise<Result> {
  return inShortTransactions(store, steps, BACKGROUND_TRANSACTION_MS);
}
