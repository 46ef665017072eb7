import { planBlobBytes, planBlobHashes, type Run, type Store, spentUsd } from '@evalfarm/results';
import { BlobSet, MiB } from '@evalfarm/shared';
import { type MemoryBudget, streamingWindowBytes } from './memory-budget.ts';
import openRunScript from './open-run.lua?raw';
import type { Queues } from './queues.ts';

const BATCH_BYTES = MiB;
/** How long a closed run's state stays in Redis. Attempts that are being stopped still add their spend to it. */
const CLOSED_STATE_MS = 10 * 60_000;

/** A run's blobs are all `in-redis`, or else `streamed` to the workers that ask for them. */
export type BlobDelivery = 'in-redis' | 'streamed';

/**
 * Writes to Redis what a run's jobs need and Redis lacks: first the run's budget and spend, and then its blobs if they
 * fit. Returns undefined, and writes nothing, if other runs leave too little memory for now.
 */
export async function publishRun(
  store: Store,
  queues: Queues,
  run: Run,
  memoryBudget: MemoryBudget,
  patienceMs: number,
): Promise<BlobDelivery | undefined> {
  const { redis, keys } = queues;
  const blobBytes = planBlobBytes(store, run.id);
  const [open, window] = await Promise.all([redis.hgetall(keys.runs), redis.hget(keys.runState(run.id), 'window')]);
  const isOpen = run.id in open;
  // An open run keeps its delivery when maxmemory changes, since the format of its jobs depends on that.
  const isStreamed = isOpen ? Number(window) > 0 : blobBytes > memoryBudget.blobs;
  const bytes = isStreamed ? streamingWindowBytes(memoryBudget) : blobBytes;
  const usedBytes = Object.values(open).reduce((sum, one) => sum + Number(one), 0);
  if (!isOpen && usedBytes + bytes > memoryBudget.blobs) return undefined;

  const spent = run.budgetUsd === null ? 0 : spentUsd(store, run.id);
  const args = [run.id, bytes, run.budgetUsd ?? '', spent.toFixed(12), patienceMs, isStreamed ? bytes : 0];
  await redis.eval(openRunScript, 2, keys.runState(run.id), keys.runs, ...args);
  if (!isStreamed) await putMissingBlobs(store, queues, run);
  return isStreamed ? 'streamed' : 'in-redis';
}

async function putMissingBlobs(store: Store, queues: Queues, run: Run): Promise<void> {
  const { redis, keys } = queues;
  const present = new Set(await redis.hkeys(keys.runBlobs(run.id)));
  const batch = new BlobSet();
  let batchBytes = 0;
  for (const hash of planBlobHashes(store, run.id).filter((one) => !present.has(one))) {
    const blob = store.blob(hash) as Buffer;
    batch.set(hash, blob);
    batchBytes += blob.length;
    if (batchBytes < BATCH_BYTES) continue;
    await queues.bulk.hset(keys.runBlobs(run.id), batch);
    batch.clear();
    batchBytes = 0;
  }
  if (batch.size > 0) await queues.bulk.hset(keys.runBlobs(run.id), batch);
}

/** Closes a run in Redis, which makes workers stop its trials. The next `reconcile` removes its jobs. */
export async function unpublishRun({ redis, keys }: Queues, run: string): Promise<void> {
  await Promise.all([
    redis.hdel(keys.runState(run), 'open'),
    redis.pexpire(keys.runState(run), CLOSED_STATE_MS),
    redis.unlink(
      keys.runBlobs(run),
      keys.pieceRequests(run),
      keys.pieces(run),
      keys.controls(run),
      keys.imageClaims(run),
    ),
    redis.hdel(keys.runs, run),
  ]);
}
