import { type FarmStatus, groupBy, listWorkers, queueModel } from '@evalfarm/shared';
import { parseJobId, type Queues } from './queues.ts';

/** The farm's workers, queues and memory use at one moment. */
export interface FarmStats extends FarmStatus {
  /** The ids of each run's trials that are running. */
  running: Map<string, string[]>;
  /** The Redis memory reserved for results that are not yet in the store. */
  reservedBytes: number;
}

export const EMPTY_FARM_STATS: FarmStats = { workers: [], queues: [], running: new Map(), reservedBytes: 0 };

/** A silent worker stays listed this long, so that it can reconnect, or its containers can be found and removed. */
const FORGET_WORKER_MS = 24 * 3_600_000;

export async function readFarmStats(
  queues: Queues,
  backlog: { model: string | null; pending: number }[],
): Promise<FarmStats> {
  const { redis, keys } = queues;
  const [{ live, gone }, reservedBytes, lists] = await Promise.all([
    listWorkers(redis, keys),
    redis.get(keys.reservedBytes),
    Promise.all(
      queues
        .all()
        .map(async (queue) => ({ model: queueModel(queue.name), active: await queue.getRanges(['active'], 0, -1) })),
    ),
  ]);
  for (const { id, seenAt } of gone) if (Date.now() - seenAt > FORGET_WORKER_MS) await redis.hdel(keys.workers, id);

  const jobs = groupBy(
    lists.flatMap(({ active }) => active.map(parseJobId)),
    ({ run }) => [run],
  );
  const running = new Map([...jobs].map(([run, own]) => [run, own.map(({ trial }) => trial)]));
  const depths = lists.map(({ model, active }) => {
    const pending = backlog.reduce((sum, target) => sum + (target.model === model ? target.pending : 0), 0);
    return { model, waiting: Math.max(0, pending - active.length), running: active.length };
  });
  return { workers: live, queues: depths, running, reservedBytes: Number(reservedBytes) };
}
