import { type BlobHash, type BlobHolder, MISSING_BLOB, newRunId, type Origin, UserError } from '@evalfarm/shared';
import { abandonedDrafts, removeAbandoned } from './run-removal.ts';
import { RunWriter } from './run-writer.ts';
import { hasRun } from './runs.ts';
import { inShortTransactions, type Steps } from './steps.ts';
import type { Store } from './store.ts';
import { unusedBlobsAmong } from './unused-blobs.ts';

/** `get` need only give the blobs that the store lacks. */
export type BlobSource = Pick<BlobHolder, 'keys' | 'get'>;

/** Many, since each step reads every attempt to learn which blobs are in use. */
const BLOBS_PER_STEP = 50_000;

/**
 * A run that is still being written: it has rows in the other tables, but none in `runs`. So no reader finds it, and it
 * need not be written in one transaction. Its rows in `plan_blobs` keep `gc` from its blobs, and its lock tells it from
 * a draft whose process has died.
 */
export class RunDraft {
  readonly id: string;
  private readonly lock: Disposable;

  constructor(private readonly store: Store) {
    do this.id = newRunId();
    while (hasRun(store, this.id) || holdsBlobs(store, this.id));
    this.lock = store.locks.lockRun(this.id);
  }

  get isEmpty(): boolean {
    return !holdsBlobs(this.store, this.id);
  }

  *addBlobs(blobs: BlobSource): Steps {
    const { store } = this;
    for (const hash of blobs.keys()) {
      if (!store.hasBlob(hash)) {
        const bytes = blobs.get(hash);
        if (!bytes) throw new UserError(`${MISSING_BLOB} ${hash}, which "gc" may have removed. Try again.`);
        store.putBlobs([[hash, bytes]]);
      }
      store.sql('INSERT OR IGNORE INTO plan_blobs VALUES (?, ?)').run(this.id, hash);
      yield;
    }
  }

  /** Lets go of blobs that a run now holds. */
  *forgetBlobs(hashes: Iterable<BlobHash>): Steps {
    for (const hash of hashes) {
      this.store.sql('DELETE FROM plan_blobs WHERE run = ? AND hash = ?').run(this.id, hash);
      yield;
    }
  }

  /** Unless it has been published, the draft is then abandoned. */
  [Symbol.dispose](): void {
    this.lock[Symbol.dispose]();
  }

  async discard(): Promise<void> {
    this.lock[Symbol.dispose]();
    await inShortTransactions(this.store, removalOf(this.store, this.id));
  }
}

export interface NewRunParts<Result> {
  origin?: Origin;
  budgetUsd?: number;
  blobs: BlobSource;
  /** Adds the tests, targets and trials. The blobs are in the store by then. */
  write(writer: RunWriter): Steps<Result>;
  /** Called inside the transaction that makes the run visible. */
  onPublish(run: string): void;
}

/** Stores a run of any size without keeping other writers waiting. If anything throws, nothing of it stays. */
export async function storeRun<Result>(store: Store, parts: NewRunParts<Result>): Promise<Result> {
  const draft = new RunDraft(store);
  const { origin, budgetUsd } = parts;
  const writer = new RunWriter(store, { id: draft.id, createdAt: Date.now(), origin, budgetUsd, isDraft: true });
  function* steps(): Steps<Result> {
    yield* draft.addBlobs(parts.blobs);
    // This comes second, since a plan that was interrupted most likely has the same blobs.
    for (const id of abandonedDrafts(store)) yield* removalOf(store, id);
    const result = yield* parts.write(writer);
    writer.publish(Date.now());
    draft[Symbol.dispose]();
    parts.onPublish(draft.id);
    return result;
  }
  try {
    return await inShortTransactions(store, steps());
  } catch (error) {
    // If the store itself has failed, the next run or gc removes the draft.
    await draft.discard().catch(() => {});
    throw error;
  }
}

function holdsBlobs(store: Store, run: string): boolean {
  return store.sql('SELECT 1 FROM plan_blobs WHERE run = ?').get(run) !== undefined;
}

function removalOf(store: Store, run: string): Steps {
  const ofPlan = (hashes: BlobHash[]): void => {
    for (const hash of unusedBlobsAmong(store, hashes)) store.sql('DELETE FROM blobs WHERE hash = ?').run(hash);
  };
  return removeAbandoned(store, run, { ofPlan }, BLOBS_PER_STEP);
}
