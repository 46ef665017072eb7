import { type CancelledTrial, Store } from '@evalfarm/results';
import { Scheduler } from '@evalfarm/scheduler';
import { DEFAULT_PREFIX, UserError } from '@evalfarm/shared';
import { checkOptions } from './check-options.ts';
import { openResults } from './open-results.ts';
import {
  type MessageOptions,
  type RedisOptions,
  type RunSelection,
  type SourceOptions,
  storeFolderOf,
} from './options.ts';

export interface CancelOptions extends RunSelection, SourceOptions, RedisOptions, MessageOptions {}

/** Stops a run on every worker. `cancelled` counts the trials that had no result yet. */
export async function cancel(options: CancelOptions = {}): Promise<{ run: string; cancelled: number }> {
  checkOptions('cancel', options);
  // Ignoring it would cancel the whole run.
  if ('trial' in options && options.trial !== undefined)
    throw new UserError('cancel has no option "trial". Call cancelTrial instead.');
  using results = openResults(options);
  const { id: run } = await results.run(options.run);
  const cancelled = await results.cancel(run);
  await stopWorkers(run, options, (scheduler) => scheduler.stop(run));
  return { run, cancelled };
}

/** Stops one trial, and lets the rest of its run go on. `trial` is as for `show`. */
export async function cancelTrial(
  trial: string | number,
  options: Omit<CancelOptions, 'run'> = {},
): Promise<CancelledTrial> {
  checkOptions('cancelTrial', options);
  using results = openResults(options);
  const cancelled = await results.cancelTrial(String(trial));
  await stopWorkers(cancelled.run, options, (scheduler) => scheduler.step(false));
  return cancelled;
}

/**
 * Normally the process that schedules the run tells the workers to stop.
 * If that process has died, this one does it.
 */
async function stopWorkers(
  run: string,
  options: CancelOptions,
  stop: (scheduler: Scheduler) => Promise<void>,
): Promise<void> {
  const { redis: url, server, prefix = DEFAULT_PREFIX, onMessage = () => {} } = options;
  if (!url || server) return;
  using store = Store.open(storeFolderOf(options));
  if (store.locks.isRunLocked(run) || store.locks.isFarmLocked()) return;
  using _lock = store.locks.lockFarm();
  await using scheduler = await Scheduler.open(store, { url, prefix }, onMessage);
  await stop(scheduler);
}
