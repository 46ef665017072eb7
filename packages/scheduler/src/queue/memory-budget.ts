import { GiB, MAX, MiB, memoryLimitBytes, reservationSchema } from '@evalfarm/shared';
import type { Queues } from './queues.ts';
import releaseScript from './release-reservations.lua?raw';

/** How much of Redis's memory each use may take, in bytes. A full Redis refuses even to renew a lock. */
export interface MemoryBudget {
  results: number;
  blobs: number;
  jobs: number;
  liveTraces: number;
}

const RELEASES_PER_SCRIPT = 500;
/** A full Redis refuses a script that starts with a write, but not one that starts with a delete. */
const SET_WORKERS_MEMORY_SCRIPT =
  "redis.call('HDEL', KEYS[1], 'room') redis.call('HSET', KEYS[1], 'room', ARGV[1], 'trace-budget', ARGV[2])";

/** Divides Redis's memory limit, and stores the shares for results and live traces where workers read them. */
export async function splitRedisMemory({ redis, keys }: Queues): Promise<MemoryBudget> {
  const limit = await memoryLimitBytes(redis);
  // These shares leave over a third of the memory free, since Redis holds a value twice while it receives it.
  const memoryBudget = {
    results: Math.floor(Math.min(GiB, limit / 4)),
    blobs: Math.floor(Math.min(MAX.runBlobBytes, limit / 4)),
    jobs: Math.floor(Math.min(32 * MiB, limit / 10)),
    liveTraces: Math.floor(Math.min(16 * MiB, limit / 32)),
  };
  await redis.eval(SET_WORKERS_MEMORY_SCRIPT, 1, keys.farm, memoryBudget.results, memoryBudget.liveTraces);
  return memoryBudget;
}

/** The part of the budget for blobs that a streamed run takes, however large its blobs are. */
export function streamingWindowBytes({ blobs }: MemoryBudget): number {
  return Math.ceil(Math.min(64 * MiB, blobs / 8));
}

/**
 * Releases the memory reserved for results that will never arrive, because their job is gone or another worker has it.
 */
export async function releaseAbandonedReservations(queues: Queues): Promise<void> {
  const { redis, keys } = queues;
  const abandoned = Object.entries(await redis.hgetall(keys.reservations)).map(async ([attempt, json]) => {
    const { job, token } = reservationSchema.parse(JSON.parse(json));
    const [exists, holder] = await Promise.all([redis.exists(job), redis.get(`${job}:lock`)]);
    return exists && (holder ?? token) === token ? [] : [attempt];
  });
  await releaseReservations(queues, (await Promise.all(abandoned)).flat());
}

export async function releaseReservations({ redis, keys }: Queues, attempts: string[]): Promise<void> {
  for (let start = 0; start < attempts.length; start += RELEASES_PER_SCRIPT) {
    const batch = attempts.slice(start, start + RELEASES_PER_SCRIPT);
    const names = [keys.reservations, keys.reservedBytes, ...batch.map((attempt) => keys.artifacts(attempt))];
    await redis.eval(releaseScript, names.length, ...names, ...batch);
  }
}
