import { JOB_VERSION, type TrialJob } from '@evalfarm/shared';
import type { Queue } from 'bullmq';
import type { PlannedTest } from '../plan.ts';
import { planBlobHashes, type Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { spentUsd, type TrialRow } from '../store/trials.ts';
import type { Target } from '../targets/targets.ts';
import type { Queues } from './queues.ts';

/** By the number of failures so far. */
const RETRY_DELAYS_MS = [0, 1000, 5000];

/** Puts into Redis what a run's jobs will need: first what it has spent, then its blobs, then its queues. */
export async function publishRun(store: Store, queues: Queues, run: Run): Promise<void> {
  const { redis, keys } = queues;
  if (run.budgetUsd !== null)
    await redis.hset(keys.runState(run.id), { budget: run.budgetUsd, spent: spentUsd(store, run.id) });
  for (const hash of planBlobHashes(store, run.id))
    await redis.hsetnx(keys.runBlobs(run.id), hash, store.blob(hash) as Buffer);
  await redis.sadd(
    keys.queues,
    run.targets.map(({ modelSpec }) => queues.of(modelSpec?.id ?? null).name),
  );
}

export async function enqueueTrials(queues: Queues, run: Run, trials: TrialRow[]): Promise<void> {
  const batches = new Map<Queue, Parameters<Queue['addBulk']>[0]>();
  for (const { id, round, failures, number, test, target } of trials) {
    const { spec, limits } = run.tests[test] as PlannedTest;
    const { spec: agent, modelSpec: model } = run.targets[target] as Target;
    const data: TrialJob = {
      version: JOB_VERSION,
      run: run.id,
      trial: id,
      round,
      test: spec,
      agent,
      model,
      limits,
    };
    const queue = queues.of(model?.id ?? null);
    const batch = batches.get(queue) ?? [];
    batches.set(queue, batch);
    // With its number as its priority, a retry goes before the trials that have not had a turn.
    batch.push({
      name: 'trial',
      data,
      opts: { jobId: `${id}-${round}`, priority: number, delay: RETRY_DELAYS_MS[failures] },
    });
  }
  await Promise.all([...batches].map(([queue, jobs]) => queue.addBulk(jobs)));
}
