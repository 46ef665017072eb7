import type { Redis } from 'ioredis';
import * as z from 'zod';
import type { RedisKeys } from './redis-keys.ts';
import { tryJson } from './text.ts';

/** A pull, build or install that is under way. */
const imageTaskSchema = z.object({
  image: z.string(),
  action: z.enum(['pulling', 'building', 'installing']),
  /** For a pull: what has been downloaded, and the size of the layers that have started. */
  bytes: z.number().optional(),
  totalBytes: z.number().optional(),
  /** Why the pull is being tried again. */
  lastFailure: z.string().optional(),
});
export type ImageTask = z.infer<typeof imageTaskSchema>;

/** What a worker reports in each heartbeat. */
const workerInfoSchema = z.object({
  id: z.string(),
  state: z.enum(['ready', 'sick', 'draining']),
  /** What is wrong with its Docker engine, when the state is `sick`. */
  trouble: z.string().nullable(),
  slots: z.int(),
  running: z.int(),
  /** The models whose trials this worker does not take. Null stands for agents that use no model. */
  declines: z.array(z.object({ model: z.string().nullable(), reason: z.string() })),
  /** A worker of release 0.1.0 reports none. */
  imageTasks: z.array(imageTaskSchema).optional(),
  /** It tells a scheduler what trials would run with. A worker of release 0.1.0 does not. */
  answersSurveys: z.boolean().optional(),
  seenAt: z.number(),
});
export type WorkerInfo = z.infer<typeof workerInfoSchema>;

/**
 * Redis memory reserved for one result. `job` is its job's key, and `token` is the worker's lock token for that job.
 */
export const reservationSchema = z.object({ bytes: z.int(), job: z.string(), token: z.string() });
export type Reservation = z.infer<typeof reservationSchema>;

/** Lists the workers that have joined. `gone` are those whose heartbeat stopped without a clean shutdown. */
export async function listWorkers(redis: Redis, keys: RedisKeys): Promise<Record<'live' | 'gone', WorkerInfo[]>> {
  const all = (await redis.hvals(keys.workers))
    .flatMap((json) => workerInfoSchema.safeParse(tryJson(json)).data ?? [])
    .sort((a, b) => a.id.localeCompare(b.id));
  const alive = all.length > 0 ? await redis.mget(all.map(({ id }) => keys.alive(id))) : [];
  return { live: all.filter((_, index) => alive[index]), gone: all.filter((_, index) => !alive[index]) };
}

/** Why a worker does not take a model's trials, or undefined if it does. */
export function declineReason({ state, trouble, declines }: WorkerInfo, model: string | null): string | undefined {
  if (state === 'draining') return 'it is leaving';
  if (state === 'sick') return `its engine is sick: ${trouble}`;
  return declines.find((one) => one.model === model)?.reason;
}
