import { JOB_VERSION, type TrialJob } from '@evalfarm/shared';
import type { Queue } from 'bullmq';
import type { PlannedTest } from '../plan.ts';
import { planBlobHashes, type Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { type TrialRow, trialPages } from '../store/trials.ts';
import type { Target } from '../targets.ts';
import type { Queues } from './queues.ts';

/** By the number of failures so far. */
const RETRY_DELAYS_MS = [0, 1000, 5000];

/** Puts a run's blobs and then its pending trials into Redis. What is already there stays as it is. */
export async function enqueueRun(store: Store, queues: Queues, run: Run): Promise<void> {
  const { redis, keys } = queues;
  for (const hash of planBlobHashes(store, run.id))
    await redis.hsetnx(keys.runBlobs(run.id), hash, store.blob(hash) as Buffer);
  await redis.sadd(
    keys.queues,
    run.targets.map(({ model }) => queues.of(model).name),
  );
  for (const page of trialPages(store, run.id, 'pending')) await enqueueTrials(queues, run, page);
}

export async function enqueueTrials(queues: Queues, run: Run, trials: TrialRow[]): Promise<void> {
  const batches = new Map<Queue, Parameters<Queue['addBulk']>[0]>();
  for (const { id, round, failures, number, test, target } of trials) {
    const { spec, limits } = run.tests[test] as PlannedTest;
    const { spec: agent, model, price } = run.targets[target] as Target;
    const data: TrialJob = {
      version: JOB_VERSION,
      run: run.id,
      trial: id,
      round,
      test: spec,
      agent,
      model,
      price,
      limits,
    };
    const queue = queues.of(model);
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
