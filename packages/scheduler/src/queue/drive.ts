import { setTimeout as sleep } from 'node:timers/promises';
import type { FarmAddress } from '@evalfarm/shared';
import type { Recorded } from '../store/record.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { cellsOf } from '../store/trials.ts';
import { collect } from './collect.ts';
import { enqueueRun, enqueueTrials } from './enqueue.ts';
import { Queues } from './queues.ts';

export interface RunObserver {
  onRecorded(recorded: Recorded): void;
  onRunning(trials: number): void;
}

const POLL_MS = 25;

/** Keeps one run going on one farm: enqueues what is pending, and stores what comes back. */
export class RunDriver {
  private readonly queues: Queues;
  private pending: number;

  constructor(
    private readonly store: Store,
    private readonly run: Run,
    farm: FarmAddress,
    private readonly observer: RunObserver,
  ) {
    this.queues = new Queues(farm);
    this.pending = cellsOf(store, run.id).reduce((sum, cell) => sum + cell.pending, 0);
  }

  /** Returns when no trial is pending, or soon after `signal`. */
  async drive(signal: AbortSignal): Promise<void> {
    await enqueueRun(this.store, this.queues, this.run);
    while (this.pending > 0 && !signal.aborted) {
      await this.drain();
      const active = await Promise.all(this.queues.all().map((queue) => queue.getActiveCount()));
      this.observer.onRunning(active.reduce((sum, count) => sum + count, 0));
      if (this.pending > 0) await sleep(POLL_MS);
    }
  }

  /** Stores everything that waits in Redis. */
  async drain(): Promise<void> {
    for (;;) {
      const { recorded, isDrained } = await collect(this.store, this.queues);
      if (isDrained) return;
      const retries = recorded.filter(({ effect }) => effect === 'retry').map(({ trial }) => trial);
      this.pending -= recorded.length - retries.length;
      for (const one of recorded) this.observer.onRecorded(one);
      await enqueueTrials(this.queues, this.run, retries);
    }
  }

  [Symbol.dispose](): void {
    this.queues[Symbol.dispose]();
  }
}
