import { demandPrices, findRun, planBlobBytes, reopenRun, Store, StoreResults, summarize } from '@evalfarm/scheduler';
import { loadConfig, resolveModel } from '@evalfarm/shared';
import { follow } from '../follow.ts';
import { clientOf, patienceOf } from '../places.ts';
import { Sweep } from '../sweep.ts';
import { printOutcome, type ReportOptions } from './report.ts';

interface Options extends ReportOptions {
  retryErrors?: boolean;
  budget?: number;
}

export default async function resume(id: string | undefined, options: Options): Promise<number> {
  const { retryErrors, budget } = options;
  if (options.server) {
    const client = clientOf(options.server);
    return follow(client, await client.resume(id, { retryErrors, budget, patienceMs: patienceOf(options) }), options);
  }

  using store = Store.open(options.store);
  const run = findRun(store, id);
  using _lock = store.lockRun(run.id);
  const unfinished = summarize(store, run).targets.flatMap(({ pending, cancelled, errors }, position) =>
    pending + cancelled > 0 || (retryErrors && errors > 0) ? (run.targets[position] ?? []) : [],
  );
  if (unfinished.length > 0) {
    const config = loadConfig(process.cwd());
    for (const { modelSpec } of options.redis ? [] : unfinished)
      if (modelSpec) resolveModel(modelSpec.id, config, process.env);
    if (budget) await demandPrices(run.targets, '--budget');
    await using sweep = new Sweep(options);
    await sweep.claim(store, planBlobBytes(store, run.id));
    reopenRun(store, run.id, options);
    await sweep.finish(store, findRun(store, run.id));
  }
  return await printOutcome(new StoreResults(store), run.id, options);
}
