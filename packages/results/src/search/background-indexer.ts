import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { bundlePath, messageOf } from '@evalfarm/shared';
import { searchRuns } from '../store/run-names.ts';
import { storeRevisionOf } from '../store/run-totals.ts';
import { isIndexWhole, runsWithIndex } from '../store/search-index/files.ts';
import type { Store } from '../store/store.ts';

/** Starting the thread takes a tenth of a second, and a search reads the trials of this long quickly by itself. */
const INTERVAL_MS = 15_000;

/** Keeps the search index up to date, on a thread that exists only while there is something to index. */
export class BackgroundIndexer {
  private readonly timer = setInterval(() => this.catchUp(), INTERVAL_MS).unref();
  private readonly stop = new Int32Array(new SharedArrayBuffer(4));
  private running: Promise<void> | undefined;
  private stateWhenWhole = '';
  private lastFailure = '';

  constructor(
    private readonly store: Store,
    private readonly onMessage: (message: string) => void,
  ) {}

  catchUp(): void {
    if (this.running || this.store.locks.isReadOnly || Atomics.load(this.stop, 0) > 0) return;
    this.running = this.runThread()
      .catch((error) => {
        const failure = `The search index was not updated, so searches are slower: ${messageOf(error)}`;
        if (failure !== this.lastFailure) this.onMessage(failure);
        this.lastFailure = failure;
      })
      .finally(() => {
        this.running = undefined;
      });
  }

  /** Asks the thread to stop, because terminating it in the middle of a query can abort the whole process. */
  async [Symbol.asyncDispose](): Promise<void> {
    clearInterval(this.timer);
    Atomics.store(this.stop, 0, 1);
    await this.running;
  }

  /** It opens the indexes only after a change to the store, or the removal of one of them. */
  private isBehind(): boolean {
    const { store } = this;
    const state = `${storeRevisionOf(store)} ${runsWithIndex(store)}`;
    if (state === this.stateWhenWhole) return false;
    if (searchRuns(store, {}).some((run) => !isIndexWhole(store, run))) return true;
    this.stateWhenWhole = state;
    return false;
  }

  private async runThread(): Promise<void> {
    if (!this.isBehind()) return;
    const workerData = { folder: this.store.folder, stop: this.stop };
    await once(new Worker(bundlePath('index-thread.js'), { workerData }), 'exit');
  }
}
