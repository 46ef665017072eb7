import { demandPrices, findRun, planBlobBytes, reopenRun, Store, StoreResults, summarize } from '@evalfarm/scheduler';
import { follow } from '../follow.ts';
import { Gates } from '../gates.ts';
import { printOutcome, type ReportOptions } from '../outcome.ts';
import { clientOf, patienceOf } from '../places.ts';
import { demandKeys } from '../planning.ts';
import { Sweep } from '../sweep.ts';
import { finishInTerminal } from '../terminal-sweep.ts';

interface Options extends ReportOptions {
  retryErrors?: boolean;
  budget?: number;
}

export default async function resume(id: string | undefined, options: Options): Promise<number> {
  const { retryErrors, budget } = options;
  if (options.server) {
    const client = clientOf(options.server);
    const run = await client.run(id);
    const gates = await Gates.of(run, options);
    return follow(
      client,
      await client.resume(run.id, { retryErrors, budget, patienceMs: patienceOf(options) }),
      options,
      { gates },
    );
  }

  using store = Store.open(options.store);
  const run = findRun(store, id);
  const gates = await Gates.of(run, options);
  using _lock = store.lockRun(run.id);
  const unfinished = summarize(store, run).targets.flatMap(({ pending, cancelled, errors }, position) =>
    pending + cancelled > 0 || (retryErrors && errors > 0) ? (run.targets[position] ?? []) : [],
  );
  if (unfinished.length > 0) {
    if (!options.redis) demandKeys(unfinished, process.cwd());
    if (budget) await demandPrices(run.targets, '--budget');
    await using sweep = new Sweep(options);
    await sweep.claim(store, planBlobBytes(store, run.id));
    reopenRun(store, run, options);
    await finishInTerminal(sweep, store, findRun(store, run.id));
  }
  return await printOutcome(new StoreResults(store), run.id, options, { gates });
}
