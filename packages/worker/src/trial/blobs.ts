import { setTimeout as sleep } from 'node:timers/promises';
import {
  type BlobHash,
  blobJson,
  Fault,
  hashOf,
  MiB,
  type RedisKeys,
  type TestSpec,
  testSpecSchema,
  unlessAborted,
} from '@evalfarm/shared';
import type { Redis } from 'ioredis';
import { LRUCache } from 'lru-cache';
import { downloadBlob, RunClosed } from '../fleet/blob-download.ts';

/** The blobs that one run's jobs refer to. */
export interface RunBlobs {
  bytes(hash: BlobHash): Promise<Buffer>;
  test(hash: BlobHash): Promise<TestSpec>;
}

export async function bytesIfAny(blobs: RunBlobs, hash: BlobHash | undefined): Promise<Buffer | undefined> {
  return hash ? blobs.bytes(hash) : undefined;
}

const CACHE_BYTES = 192 * MiB;
const REOPEN_POLL_MS = 250;

/** Reads blobs from Redis through an LRU cache that all runs share. */
export function blobCache(redis: Redis, keys: RedisKeys): (run: string, signal: AbortSignal) => RunBlobs {
  const cache = new LRUCache<BlobHash, Buffer, string>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (blob) => blob.length,
    ignoreFetchAbort: true,
    async fetchMethod(hash, _stale, { context: run }) {
      const blob = await downloadBlob(redis, keys, run, hash);
      if (!blob || hashOf(blob) !== hash) throw new Fault('worker', `Redis has lost the blob ${hash}`, true);
      return blob;
    },
  });
  return (run, signal) => {
    // A download is shared, so it goes on when a trial stops, and ends when the run that started it is closed.
    const bytes = async (hash: BlobHash): Promise<Buffer> => {
      for (;;) {
        try {
          return await unlessAborted(cache.forceFetch(hash, { context: run }), signal);
        } catch (error) {
          if (!(error instanceof RunClosed)) throw error;
        }
        // If that was this trial's run, the signal will soon say so, unless the scheduler rebuilds a flushed Redis first.
        await unlessAborted(sleep(REOPEN_POLL_MS), signal);
      }
    };
    return { bytes, test: async (hash) => testSpecSchema.parse(blobJson(await bytes(hash))) };
  };
}
