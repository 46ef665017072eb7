import { findRun, reopenErrors, Store, summarize } from '@evalfarm/scheduler';
import { loadConfig, resolveModel } from '@evalfarm/shared';
import type { CommonOptions } from '../options.ts';
import { Sweep } from '../sweep.ts';
import { printOutcome } from './report.ts';

interface Options extends CommonOptions {
  retryErrors?: boolean;
  concurrency?: number;
}

export default async function resume(id: string | undefined, options: Options): Promise<number> {
  using store = Store.open(options.store);
  const run = findRun(store, id);
  using _lock = store.lockRun(run.id);
  const unfinished = summarize(store, run).targets.filter(
    ({ pending, errors }) => pending > 0 || (options.retryErrors && errors > 0),
  );
  if (unfinished.length > 0) {
    const config = loadConfig(process.cwd());
    for (const { model } of unfinished) if (model !== null) resolveModel(model, config, process.env);
    await using sweep = new Sweep(options.concurrency);
    await sweep.ready();
    if (options.retryErrors) reopenErrors(store, run.id);
    await sweep.finish(store, run);
  }
  return printOutcome(store, run.id, options);
}
