import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Run, type Store, saveStopCause, summarize } from '@evalfarm/results';
import { MAX_LOST_WORKERS, type RunObserver, recordDeadFarm, Scheduler } from '@evalfarm/scheduler';
import {
  type Activity,
  DEFAULT_PREFIX,
  type FarmAddress,
  formatDuration,
  messageOf,
  newWorkerId,
} from '@evalfarm/shared';
import { LocalFarm } from '../local-farm/local-farm.ts';
import { type ImageCacheOption, imageCacheBytesOf, type MessageOptions, type RedisOptions } from '../options.ts';

export interface RunLoopOptions extends RedisOptions, MessageOptions, ImageCacheOption {
  patienceMs: number;
  /** `concurrency`, `imageCache` and `configFolder` apply only to the private worker. */
  concurrency?: number;
  configFolder: string;
  /** False if no trial of the run has a container. */
  needsContainers?: boolean;
}

/**
 * The run is given up after this many restarts in a row with no trial finished. A single trial that kills its worker
 * becomes an error before that, so it cannot end the run.
 */
const MAX_RESTARTS_WITHOUT_PROGRESS = MAX_LOST_WORKERS + 1;
/** Stopping a run has a time limit because it needs Redis, which may be down. */
const STOP_TIMEOUT_MS = 20_000;

/**
 * Steps a scheduler in this process until a run is over.
 * Without `redis` it starts a private farm, and restarts one that dies.
 */
export class RunLoop {
  private readonly workerId = newWorkerId();
  private farm: LocalFarm | undefined;
  private scheduler: Scheduler | undefined;
  private farmLock: Disposable | undefined;
  private readonly onMessage = (message: string): void => this.options.onMessage?.(message);

  constructor(private readonly options: RunLoopOptions) {
    if (!options.redis) this.farm = this.newFarm();
  }

  /**
   * Waits for the private farm, if there is one, and returns the farm's address.
   * Throws if Docker, the image or Redis fails.
   */
  async ready(): Promise<FarmAddress> {
    const { redis: url = '', prefix = DEFAULT_PREFIX } = this.options;
    return (await this.farm?.ready()) ?? { url, prefix };
  }

  /** Throws if another process or store already uses the fleet. */
  openScheduler(store: Store): Promise<Scheduler> {
    if (!this.farm) this.farmLock ??= store.locks.lockFarm();
    return this.schedulerOf(store);
  }

  /** Returns when the run has no pending trial, or soon after `signal` is aborted. */
  async runToEnd(store: Store, run: Run, progress: RunObserver, signal?: AbortSignal): Promise<void> {
    await this.driveWithRestarts(store, run, progress, signal);
    try {
      // The cause is read only if trials are left and the budget is not spent.
      saveStopCause(store, run.id, signal?.aborted ? 'interrupted' : 'failed');
    } catch (error) {
      // A full disk may be why the run stopped, and its report is still worth printing.
      progress.onMessage(`The store did not take the run's last state: ${messageOf(error)}`);
    }
  }

  private async driveWithRestarts(store: Store, run: Run, progress: RunObserver, signal?: AbortSignal): Promise<void> {
    const stop = new AbortController();
    const stopped = AbortSignal.any(signal ? [signal, stop.signal] : [stop.signal]);
    const observer = this.farm ? this.stopOnUnhealthyEngine(progress, stop) : progress;

    let restartsWithoutProgress = 0;
    let pending = Number.POSITIVE_INFINITY;
    try {
      while (!(await this.driveOnce(store, run, observer, stopped)) && !stopped.aborted) {
        await this.closeScheduler();
        for (const update of recordDeadFarm(store, run.id, this.workerId)) progress.onTrialUpdate(update);
        const left = summarize(store, run).pending;
        restartsWithoutProgress = left < pending ? 0 : restartsWithoutProgress + 1;
        pending = left;
        if (restartsWithoutProgress >= MAX_RESTARTS_WITHOUT_PROGRESS)
          return progress.onMessage('The worker or its Redis keeps dying.');
        progress.onMessage('The worker or its Redis died. Starting another.');
        this.farm = this.newFarm();
      }
    } catch (error) {
      // The run exists, so its report and the way to resume are still worth printing.
      progress.onMessage(`The run cannot go on: ${messageOf(error)}`);
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.closeScheduler();
    this.farmLock?.[Symbol.dispose]();
    await this.farm?.[Symbol.asyncDispose]();
  }

  /**
   * Steps the scheduler until the run is over or stopped. Returns false if the private farm died first.
   * Commands to a dead Redis never return, so the step that is under way is then abandoned.
   */
  private async driveOnce(store: Store, run: Run, observer: RunObserver, signal: AbortSignal): Promise<boolean> {
    const driving = async (): Promise<boolean> => {
      const scheduler = await this.schedulerOf(store);
      scheduler.add(run, observer, this.options.patienceMs);
      while (scheduler.drives(run.id) && !signal.aborted) await scheduler.step();
      await scheduler.stop(run.id);
      return true;
    };
    const stopTimedOut = once(signal, 'abort').then(() => sleep(STOP_TIMEOUT_MS, true, { ref: false }));
    const died = this.farm ? [this.farm.exited.then(() => false)] : [];
    return await Promise.race([driving(), stopTimedOut, ...died]);
  }

  /**
   * Wraps an observer so that the run stops once the Docker engine has been unhealthy for `patienceMs`.
   * This is only for the private farm, which has one worker. A fleet may get another at any time.
   */
  private stopOnUnhealthyEngine(progress: RunObserver, stop: AbortController): RunObserver {
    let lastHealthyAt = performance.now();
    const onActivity = (activity: Activity): void => {
      progress.onActivity(activity);
      if (!activity.workers.some(({ state }) => state === 'sick')) lastHealthyAt = performance.now();
      if (performance.now() - lastHealthyAt < this.options.patienceMs || stop.signal.aborted) return;
      progress.onMessage(
        `Stopping, since the Docker engine has been sick for ${formatDuration(this.options.patienceMs)}.`,
      );
      stop.abort();
    };
    return { ...progress, onActivity };
  }

  private async schedulerOf(store: Store): Promise<Scheduler> {
    this.scheduler ??= await Scheduler.open(store, await this.ready(), this.onMessage);
    return this.scheduler;
  }

  private async closeScheduler(): Promise<void> {
    await this.scheduler?.[Symbol.asyncDispose]();
    this.scheduler = undefined;
  }

  /** Every restart uses the same worker id, so that the new worker finds and removes the dead one's containers. */
  private newFarm(): LocalFarm {
    const { concurrency: slots, configFolder, needsContainers = true } = this.options;
    const imageCacheBytes = imageCacheBytesOf(this.options);
    const settings = { workerId: this.workerId, slots, configFolder, imageCacheBytes, needsContainers };
    return new LocalFarm(settings, this.onMessage);
  }
}
