import { setTimeout as sleep } from 'node:timers/promises';
import type { FarmAddress } from '@evalfarm/shared';
import type { Recorded } from '../store/record.ts';
import { type Run, saveActivity } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { collect } from './collect.ts';
import { publishRun } from './enqueue.ts';
import { Feeder } from './feeder.ts';
import { type ModelWait, ModelWatch } from './model-watch.ts';
import { Queues } from './queues.ts';

/** What is going on right now. */
export interface Activity {
  running: number;
  waits: ModelWait[];
}

export interface RunObserver {
  onRecorded(recorded: Recorded): void;
  onActivity(activity: Activity): void;
  say(message: string): void;
}

const POLL_MS = 25;
const SAVE_ACTIVITY_MS = 500;

/** Keeps one run going on one farm: enqueues what is pending, and stores what comes back. */
export class RunDriver {
  private readonly queues: Queues;
  private readonly feeder: Feeder;
  private readonly watch: ModelWatch;
  private saved = { at: 0, json: '' };

  /** `patienceMs` is how long to wait for a paused model when nothing else is left to do. */
  constructor(
    private readonly store: Store,
    private readonly run: Run,
    farm: FarmAddress,
    private readonly observer: RunObserver,
    patienceMs: number,
  ) {
    this.queues = new Queues(farm);
    this.feeder = new Feeder(store, this.queues, run);
    this.watch = new ModelWatch(this.queues, run, patienceMs, (message) => observer.say(message));
  }

  /** Returns when every trial is settled or cut off by the budget, or soon after `signal`. */
  async drive(signal: AbortSignal): Promise<void> {
    await publishRun(this.store, this.queues, this.run);
    while (!signal.aborted) {
      await this.drain();
      const { running, waits } = await this.observe();
      await this.feeder.feed(running, new Set(waits.filter(({ paused }) => paused).map(({ model }) => model)));
      if (this.feeder.awaited().length === 0) return;
      await sleep(POLL_MS);
    }
  }

  /** Stores everything that waits in Redis. */
  async drain(): Promise<void> {
    for (;;) {
      const { recorded, isDrained } = await collect(this.store, this.queues);
      if (isDrained) return;
      for (const one of recorded) this.observer.onRecorded(one);
      await this.feeder.takeBack(recorded);
    }
  }

  [Symbol.dispose](): void {
    this.queues[Symbol.dispose]();
  }

  private async observe(): Promise<Activity> {
    const counting = Promise.all(this.queues.all().map((queue) => queue.getActiveCount()));
    const [active, waits] = await Promise.all([counting, this.watch.look(this.feeder.awaited())]);
    const activity = { running: active.reduce((sum, count) => sum + count, 0), waits };
    this.observer.onActivity(activity);
    const json = JSON.stringify(activity);
    if (json !== this.saved.json && Date.now() - this.saved.at >= SAVE_ACTIVITY_MS) {
      saveActivity(this.store, this.run.id, json);
      this.saved = { at: Date.now(), json };
    }
    return activity;
  }
}
