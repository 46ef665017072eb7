import {
  demandPrices,
  findRun,
  planBlobBytes,
  type Run,
  reopenRun,
  Store,
  StoreResults,
  summarize,
} from '@evalfarm/scheduler';
import { UserError } from '@evalfarm/shared';
import { follow } from '../follow.ts';
import { Gates } from '../gates.ts';
import { printOutcome, type ReportOptions } from '../outcome.ts';
import { clientOf, patienceOf } from '../places.ts';
import { configFolderOf, demandKeys } from '../planning.ts';
import { Sweep } from '../sweep.ts';
import { finishInTerminal } from '../terminal-sweep.ts';

interface Options extends ReportOptions {
  retryErrors?: boolean;
  budget?: number;
}

function demandPatches({ id, origin }: Run, { apply }: Options): void {
  if (apply && !origin.project) throw new UserError(`--apply is for a run of ai-eval, which ${id} is not.`);
}

export default async function resume(id: string | undefined, options: Options): Promise<number> {
  const { retryErrors, budget } = options;
  if (options.server) {
    const client = clientOf(options.server);
    const run = await client.run(id);
    demandPatches(run, options);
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
  demandPatches(run, options);
  const gates = await Gates.of(run, options);
  using _lock = store.locks.holdRun(run.id);
  const unfinished = summarize(store, run).targets.flatMap(({ pending, cancelled, errors }, position) =>
    pending + cancelled > 0 || (retryErrors && errors > 0) ? (run.targets[position] ?? []) : [],
  );
  if (unfinished.length > 0) {
    const configFolder = configFolderOf(run.origin.project?.folder);
    if (!options.redis) demandKeys(unfinished, configFolder);
    if (budget) await demandPrices(run.targets, '--budget');
    await using sweep = new Sweep({ ...options, configFolder });
    await sweep.claim(store, planBlobBytes(store, run.id));
    reopenRun(store, run, options);
    await finishInTerminal(sweep, store, findRun(store, run.id));
  }
  return await printOutcome(new StoreResults(store), run.id, options, { gates });
}
