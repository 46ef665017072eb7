import { Scheduler, Store } from '@evalfarm/scheduler';
import { DEFAULT_PREFIX, plural } from '@evalfarm/shared';
import { EXIT } from '../exit-codes.ts';
import type { CommonOptions, RedisOptions, ServerOptions } from '../options.ts';
import { openResults } from '../places.ts';
import { printResult, tell } from '../view/text.ts';

type Options = CommonOptions & ServerOptions & RedisOptions;

export default async function cancel(id: string | undefined, options: Options): Promise<number> {
  using place = openResults(options);
  const { id: run } = await place.results.run(id);
  const cancelled = await place.results.cancel(run);
  if (options.redis) await stopUndriven(run, options.redis, options);
  printResult(options, { run, cancelled }, () =>
    cancelled > 0
      ? `Cancelled ${plural(cancelled, 'trial')} of run ${run}. Finished ones are kept, and "resume" runs the rest.`
      : `Run ${run} has no trial left to cancel.`,
  );
  return EXIT.ok;
}

/** The process that drives a run tells the workers. If it has died, they are still at work, and this one must. */
async function stopUndriven(
  run: string,
  url: string,
  { store: folder, prefix = DEFAULT_PREFIX }: Options,
): Promise<void> {
  using store = Store.open(folder);
  // Whoever schedules for the store sees to its jobs.
  if (store.locks.isRunHeld(run) || store.locks.isFarmHeld()) return;
  using _lock = store.locks.holdFarm();
  await using scheduler = await Scheduler.open(store, { url, prefix }, tell);
  await scheduler.stop(run);
}
