import {
  type BlobHash,
  blobJson,
  Fault,
  hashOf,
  MiB,
  type RedisKeys,
  type TestSpec,
  testSpecSchema,
} from '@evalfarm/shared';
import type { Redis } from 'ioredis';
import { LRUCache } from 'lru-cache';
import { downloadBlob, RunClosed } from '../fleet/blob-download.ts';

/** The blobs that one run's jobs refer to. */
export interface RunBlobs {
  bytes(hash: BlobHash): Promise<Buffer>;
  test(hash: BlobHash): Promise<TestSpec>;
}

const CACHE_BYTES = 192 * MiB;

/** Reads blobs from Redis through an LRU cache that all runs share. */
export function blobCache(redis: Redis, keys: RedisKeys): (run: string) => RunBlobs {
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
  return (run) => {
    const bytes = (hash: BlobHash): Promise<Buffer> =>
      cache.forceFetch(hash, { context: run }).catch((error) => {
        // This trial shared a download that another run had started.
        if (error instanceof RunClosed && error.run !== run) return bytes(hash);
        throw error;
      });
    return { bytes, test: async (hash) => testSpecSchema.parse(blobJson(await bytes(hash))) };
  };
}
