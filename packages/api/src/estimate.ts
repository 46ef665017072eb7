import { estimate, Store, type TargetEstimate } from '@evalfarm/results';
import { previewReuse, SchedulerClient, surveyFarm } from '@evalfarm/scheduler';
import type { Plan } from '@evalfarm/shared';
import { type FarmOptions, patienceMsOf, storeFolderOf } from './options.ts';
import { RunLoop } from './runners/run-loop.ts';

/** What a plan's trials may cost, going by earlier runs, and which of them `reuse` would take from the store. */
export async function estimatePlan(
  plan: Plan,
  options: FarmOptions & { reuse?: boolean },
  configFolder: string,
): Promise<TargetEstimate[]> {
  const { server, token, reuse } = options;
  if (reuse && server) return await new SchedulerClient(server, token).previewReuse(plan);
  const folder = storeFolderOf(options);
  using store = Store.exists(folder) ? Store.open(folder) : undefined;
  if (!reuse) return estimate(plan, store);
  // A private worker is started only if there are stored trials to ask it about.
  let loop: RunLoop | undefined;
  try {
    return await previewReuse(store, plan, {
      blobs: plan.blobs,
      async surveyor(survey) {
        loop ??= new RunLoop({ ...options, patienceMs: patienceMsOf(options), configFolder });
        return surveyFarm(await loop.ready(), survey);
      },
    });
  } finally {
    await loop?.[Symbol.asyncDispose]();
  }
}
