import { type Run, RunDriver, type Store, summarize } from '@evalfarm/scheduler';
import { durationMs, messageOf, newWorkerId, parseInput } from '@evalfarm/shared';
import { EXIT } from './exit-codes.ts';
import { LocalFarm } from './local-farm/local-farm.ts';
import { DEFAULT_PATIENCE, type SweepOptions } from './options.ts';
import { Progress } from './view/progress.ts';
import { describeRun } from './view/report.ts';
import { tell } from './view/text.ts';

/** A farm that keeps dying without finishing a trial is not started again after this many times. */
const MAX_IDLE_RESTARTS = 3;
const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Drives runs on a farm of this process's own. */
export class Sweep {
  private readonly workerId = newWorkerId();
  private farm: LocalFarm;
  private say = tell;

  private readonly patienceMs: number;

  constructor(private readonly options: SweepOptions) {
    this.patienceMs = parseInput(durationMs, options.patience ?? DEFAULT_PATIENCE, '--patience');
    this.farm = this.newFarm();
  }

  /** Throws if there is no engine, image or Redis. */
  async ready(): Promise<void> {
    await this.farm.ready();
  }

  /** Returns when the run has no pending trial, or after Ctrl-C. */
  async finish(store: Store, run: Run): Promise<void> {
    const before = summarize(store, run);
    tell(describeRun(run, before.total));
    using progress = new Progress(run, before);
    this.say = (message) => progress.say(message);
    using stop = onStopSignal(() =>
      progress.say('Stopping. Finished trials are kept. Press Ctrl-C again to leave at once.'),
    );

    let idleRestarts = 0;
    let pending = Number.POSITIVE_INFINITY;
    try {
      while (!(await this.driveOnce(store, run, progress, stop.signal)) && !stop.signal.aborted) {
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

  [Symbol.asyncDispose](): Promise<void> {
    return this.farm[Symbol.asyncDispose]();
  }

  /** False if the farm died first. Commands to a dead Redis never return, so nothing waits for them. */
  private async driveOnce(store: Store, run: Run, progress: Progress, signal: AbortSignal): Promise<boolean> {
    const { farm } = this;
    using driver = new RunDriver(store, run, await farm.ready(), progress, this.patienceMs);
    const driving = async (): Promise<boolean> => {
      await driver.drive(signal);
      if (signal.aborted) await farm.stopWorker();
      await driver.drain();
      return true;
    };
    return await Promise.race([driving(), farm.exited.then(() => false)]);
  }

  /** Each has the same id, by which it knows and removes the containers of one that died. */
  private newFarm(): LocalFarm {
    const { concurrency: slots, configFolder = process.cwd() } = this.options;
    return new LocalFarm({ workerId: this.workerId, slots, configFolder }, (message) => this.say(message));
  }
}

function onStopSignal(announce: () => void): Disposable & { signal: AbortSignal } {
  const stop = new AbortController();
  const listener = (): void => {
    if (stop.signal.aborted) process.exit(EXIT.unscored);
    announce();
    stop.abort();
  };
  for (const name of STOP_SIGNALS) process.on(name, listener);
  return {
    signal: stop.signal,
    [Symbol.dispose]() {
      for (const name of STOP_SIGNALS) process.off(name, listener);
    },
  };
}
