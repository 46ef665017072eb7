import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Activity,
  createRun,
  MAX_LOSSES,
  type Plan,
  type Run,
  type RunObserver,
  recordDeadFarm,
  Scheduler,
  Store,
  summarize,
} from '@evalfarm/scheduler';
import { DEFAULT_PREFIX, type FarmAddress, formatDuration, messageOf, newWorkerId } from '@evalfarm/shared';
import { LocalFarm } from './local-farm/local-farm.ts';
import type { SweepOptions } from './options.ts';
import { patienceOf } from './places.ts';
import { tell } from './view/text.ts';

/** A farm that keeps dying with no trial settled is given up. One deadly trial is an error sooner than that. */
const MAX_IDLE_RESTARTS = MAX_LOSSES + 1;
/** Stopping needs Redis, which may be the thing that is down. */
const STOP_PATIENCE_MS = 20_000;

/** Drives a run from this process: on the farm that --redis names, or else on one of its own. */
export class Sweep {
  private readonly workerId = newWorkerId();
  private readonly patienceMs: number;
  private farm: LocalFarm | undefined;
  private scheduler: Scheduler | undefined;
  private farmLock: Disposable | undefined;
  private say = tell;

  constructor(private readonly options: SweepOptions) {
    this.patienceMs = patienceOf(options);
    if (!options.redis) this.farm = this.newFarm();
  }

  /** Throws if its own farm has no engine, image or Redis. */
  async ready(): Promise<void> {
    await this.farm?.ready();
  }

  /** Throws if the farm is another's, or has no room for a run's blobs. */
  async claim(store: Store, blobBytes: number): Promise<Scheduler> {
    if (!this.farm) this.farmLock = store.locks.holdFarm();
    const scheduler = await this.schedulerOf(store);
    scheduler.demandRoom(blobBytes);
    return scheduler;
  }

  /** Stores the plan as a run that is this process's to drive. A farm that cannot take it leaves no trace of it. */
  async begin(storeFolder: string, plan: Plan, budgetUsd?: number): Promise<{ store: Store; run: Run } & Disposable> {
    await this.ready();
    const store = Store.create(storeFolder);
    try {
      await this.claim(store, plan.blobs.bytes);
      const run = createRun(store, plan, budgetUsd);
      const lock = store.locks.holdRun(run.id);
      const dispose = (): void => {
        lock[Symbol.dispose]();
        store[Symbol.dispose]();
      };
      return { store, run, [Symbol.dispose]: dispose };
    } catch (error) {
      store[Symbol.dispose]();
      throw error;
    }
  }

  /** Returns when the run has no pending trial, or soon after `signal`. */
  async finish(store: Store, run: Run, progress: RunObserver, signal?: AbortSignal): Promise<void> {
    this.say = (message) => progress.say(message);
    const stop = new AbortController();
    const stopped = AbortSignal.any(signal ? [signal, stop.signal] : [stop.signal]);
    const observer = this.farm ? this.givingUpOnEngine(progress, stop) : progress;

    let idleRestarts = 0;
    let pending = Number.POSITIVE_INFINITY;
    try {
      while (!(await this.driveOnce(store, run, observer, stopped)) && !stopped.aborted) {
        await this.closeScheduler();
        for (const recorded of recordDeadFarm(store, run.id, this.workerId)) progress.onRecorded(recorded);
        const left = summarize(store, run).pending;
        idleRestarts = left < pending ? 0 : idleRestarts + 1;
        pending = left;
        if (idleRestarts >= MAX_IDLE_RESTARTS) return progress.say('The worker or its Redis keeps dying.');
        progress.say('The worker or its Redis died. Starting another.');
        this.farm = this.newFarm();
      }
    } catch (error) {
      // The run exists, so its report and the way to resume are still worth printing.
      progress.say(`The run cannot go on: ${messageOf(error)}`);
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.closeScheduler();
    this.farmLock?.[Symbol.dispose]();
    await this.farm?.[Symbol.asyncDispose]();
  }

  /** False if its own farm died first. Commands to a dead Redis never return, so nothing waits for them. */
  private async driveOnce(store: Store, run: Run, observer: RunObserver, signal: AbortSignal): Promise<boolean> {
    const driving = async (): Promise<boolean> => {
      const scheduler = await this.schedulerOf(store);
      scheduler.add(run, observer, this.patienceMs);
      while (scheduler.drives(run.id) && !signal.aborted) await scheduler.step();
      await scheduler.stop(run.id);
      return true;
    };
    const outOfPatience = once(signal, 'abort').then(() => sleep(STOP_PATIENCE_MS, true, { ref: false }));
    const died = this.farm ? [this.farm.exited.then(() => false)] : [];
    return await Promise.race([driving(), outOfPatience, ...died]);
  }

  /** A fleet may get another worker at any time. This farm has just the one. */
  private givingUpOnEngine(progress: RunObserver, stop: AbortController): RunObserver {
    let wellAt = performance.now();
    const onActivity = (activity: Activity): void => {
      progress.onActivity(activity);
      if (!activity.workers.some(({ state }) => state === 'sick')) wellAt = performance.now();
      if (performance.now() - wellAt < this.patienceMs || stop.signal.aborted) return;
      progress.say(`Stopping, since the Docker engine has been sick for ${formatDuration(this.patienceMs)}.`);
      stop.abort();
    };
    return { onActivity, onRecorded: (recorded) => progress.onRecorded(recorded), say: this.say };
  }

  private async schedulerOf(store: Store): Promise<Scheduler> {
    const { redis: url = '', prefix = DEFAULT_PREFIX } = this.options;
    const address: FarmAddress = (await this.farm?.ready()) ?? { url, prefix };
    this.scheduler ??= await Scheduler.open(store, address, (message) => this.say(message));
    return this.scheduler;
  }

  private async closeScheduler(): Promise<void> {
    await this.scheduler?.[Symbol.asyncDispose]();
    this.scheduler = undefined;
  }

  /** Each has the same id, by which it knows and removes the containers of one that died. */
  private newFarm(): LocalFarm {
    const { concurrency: slots, configFolder = process.cwd() } = this.options;
    return new LocalFarm({ workerId: this.workerId, slots, configFolder }, (message) => this.say(message));
  }
}
