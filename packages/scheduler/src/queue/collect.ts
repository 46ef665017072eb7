import { type AttemptResult, attemptEventSchema, attemptResultSchema, jobSchema, MiB } from '@evalfarm/shared';
import type { Job } from 'bullmq';
import { type Delivery, type Recorded, record } from '../store/record.ts';
import type { Store } from '../store/store.ts';
import type { Queues } from './queues.ts';

const JOBS_PER_QUEUE = 200;
const EVENTS_PER_BATCH = 5000;
const BYTES_PER_BATCH = 32 * MiB;

/** Moves one batch from Redis into the store. Nothing leaves Redis before it is committed. */
export async function collect(store: Store, queues: Queues): Promise<{ recorded: Recorded[]; isDrained: boolean }> {
  const { redis, keys } = queues;
  const finished = await finishedJobs(queues);
  // Read after the results, so that the spend of each is among them.
  const entries = await redis.xrange(keys.events, '-', '+', 'COUNT', EVENTS_PER_BATCH);
  if (entries.length === EVENTS_PER_BATCH) finished.length = 0;
  if (finished.length + entries.length === 0) return { recorded: [], isDrained: true };

  const deliveries = await Promise.all(
    finished.map(async ({ job, result }): Promise<Delivery> => {
      const { trial, round } = jobSchema.parse(job.data);
      return {
        trial,
        round,
        result,
        artifacts: Object.entries(await redis.hgetallBuffer(keys.artifacts(result.attempt))),
      };
    }),
  );
  const events = entries.map(([, [, json = '']]) => attemptEventSchema.parse(JSON.parse(json)));
  const recorded = record(store, events, deliveries);

  await Promise.all([
    entries.length > 0 && redis.xdel(keys.events, ...entries.map(([id]) => id)),
    ...finished.flatMap(({ job, result }) => [redis.unlink(keys.artifacts(result.attempt)), job.remove()]),
  ]);
  return { recorded, isDrained: false };
}

async function finishedJobs(queues: Queues): Promise<{ job: Job; result: AttemptResult }[]> {
  const lists = await Promise.all(queues.all().map((queue) => queue.getJobs('completed', 0, JOBS_PER_QUEUE - 1, true)));
  let bytes = 0;
  return lists
    .flat()
    .map((job) => ({ job, result: attemptResultSchema.parse(job.returnvalue) }))
    .filter(({ result }) => {
      const fits = bytes < BYTES_PER_BATCH;
      bytes += result.artifactBytes;
      return fits;
    });
}
