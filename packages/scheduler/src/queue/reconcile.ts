import { hasPendingTrials, type Run, type Store, type TrialRow, trialRow } from '@evalfarm/results';
import { stoppedJobField } from '@evalfarm/shared';
import type { Queue } from 'bullmq';
import { dropActiveJob } from './lost-jobs.ts';
import { unpublishRun } from './publish.ts';
import { parseJobId, type Queues, UNFINISHED_STATES } from './queues.ts';

type Enqueued = Pick<TrialRow, 'target' | 'number'>;

const REMOVALS_AT_ONCE = 1000;

/**
 * Removes from Redis the runs and jobs that the store no longer needs. Returns, for each of the `driven` runs,
 * the trials that have a job, so that the caller can enqueue the rest.
 * An open run that nothing drives, because its process died, keeps its jobs, and the workers go on with them.
 */
export async function reconcile(store: Store, queues: Queues, driven: Run[]): Promise<Map<string, Enqueued[]>> {
  const { redis, keys } = queues;
  const enqueued = new Map<string, Enqueued[]>(driven.map(({ id }) => [id, []]));
  const open = new Set(enqueued.keys());
  for (const run of await redis.hkeys(keys.runs)) {
    if (hasPendingTrials(store, run)) open.add(run);
    else await unpublishRun(queues, run);
  }

  for (const name of await redis.smembers(keys.queues)) queues.named(name);
  for (const queue of queues.all()) {
    // All states are read in one atomic call, since a job may move from one to another.
    const jobIds = await queue.getRanges([...UNFINISHED_STATES, 'completed'], 0, -1);
    const unwanted = jobIds.filter((jobId) => {
      const { run, trial: id, round } = parseJobId(jobId);
      const trial = open.has(run) ? trialRow(store, id) : undefined;
      if (trial?.status !== 'pending' || trial.round !== round) return true;
      enqueued.get(run)?.push({ target: trial.target, number: trial.number });
      return false;
    });
    await stopCancelledOrRerun(store, queues, unwanted, open);
    if (unwanted.length > 0) await removeUnwanted(store, queues, queue, unwanted);
  }
  return enqueued;
}

/** Tells workers to stop those of the jobs whose trial the user has cancelled or rerun. A closed run's jobs stop anyway. */
async function stopCancelledOrRerun(
  store: Store,
  { redis, keys }: Queues,
  jobIds: string[],
  open: Set<string>,
): Promise<void> {
  for (const job of jobIds.map(parseJobId)) {
    const trial = open.has(job.run) ? trialRow(store, job.trial) : undefined;
    if (!trial || job.round >= trial.firstRound) continue;
    const reason = `the trial was ${trial.status === 'cancelled' ? 'cancelled' : 'rerun'}`;
    await redis.hset(keys.runState(job.run), stoppedJobField(job), reason);
  }
}

/**
 * Removes those of the jobs that no worker has taken. An active or completed job may hold a result that was paid for,
 * so it is left to be collected. If a worker takes a job during this call, BullMQ refuses to remove it. If the worker
 * also completes it that quickly, it only declined the trial, so removing the job loses nothing.
 */
async function removeUnwanted(store: Store, queues: Queues, queue: Queue, jobIds: string[]): Promise<void> {
  const taken = new Set(await queue.getRanges(['active', 'completed'], 0, -1));
  // A Redis that was restored from an old dump hands out trials that already have a score. Those are stopped.
  for (const jobId of jobIds.filter((one) => taken.has(one)))
    if (trialRow(store, parseJobId(jobId).trial)?.status === 'scored')
      await dropActiveJob(queues, queue, jobId, 'forced');
  const waiting = jobIds.filter((jobId) => !taken.has(jobId));
  for (let start = 0; start < waiting.length; start += REMOVALS_AT_ONCE)
    await Promise.all(waiting.slice(start, start + REMOVALS_AT_ONCE).map((jobId) => queue.remove(jobId)));
}
