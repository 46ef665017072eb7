import { demandPrices, findRun, reopenErrors, Store, setBudget, summarize } from '@evalfarm/scheduler';
import { loadConfig, resolveModel } from '@evalfarm/shared';
import type { CommonOptions, SweepOptions } from '../options.ts';
import { Sweep } from '../sweep.ts';
import { printOutcome } from './report.ts';

interface Options extends CommonOptions, SweepOptions {
  retryErrors?: boolean;
  budget?: number;
}

export default async function resume(id: string | undefined, options: Options): Promise<number> {
  using store = Store.open(options.store);
  const run = findRun(store, id);
  using _lock = store.lockRun(run.id);
  const { targets } = summarize(store, run);
  const unfinished = run.targets.filter(
    (_, index) => targets[index]?.pending || (options.retryErrors && targets[index]?.errors),
  );
  if (unfinished.length > 0) {
    const config = loadConfig(process.cwd());
    for (const { modelSpec } of unfinished) if (modelSpec) resolveModel(modelSpec.id, config, process.env);
    if (options.budget) await demandPrices(run.targets, '--budget');
    await using sweep = new Sweep(options);
    await sweep.ready();
    if (options.budget) setBudget(store, run.id, options.budget);
    if (options.retryErrors) reopenErrors(store, run.id);
    await sweep.finish(store, findRun(store, run.id));
  }
  return printOutcome(store, run.id, options);
}
