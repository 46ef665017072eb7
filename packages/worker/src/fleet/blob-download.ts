import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type BlobHash, decodePiece, pieceName, type RedisKeys } from '@evalfarm/shared';
import type { Redis } from 'ioredis';
import requestScript from './request-piece.lua?raw';

/** Polling slows down from the first to the second, as when the scheduler is down. */
const POLL_MS = { least: 10, most: 500 };

/** The run was closed, or Redis lost it, during a download. */
export class RunClosed extends Error {}

/**
 * Gets a blob from Redis or, if the run is streamed, from the scheduler, for which it waits while the run is open.
 * Returns undefined if the blob is lost.
 */
export async function downloadBlob(
  redis: Redis,
  keys: RedisKeys,
  run: string,
  hash: BlobHash,
): Promise<Buffer | undefined> {
  let blob = await redis.hgetBuffer(keys.runBlobs(run), hash);
  if (blob) return blob;
  const download = randomUUID();
  for (let offset = 0; !blob || offset < blob.length; ) {
    const piece = await takePiece(redis, keys, run, pieceName({ download, hash, offset }));
    if (!piece) return undefined;
    const { blobBytes, bytes } = decodePiece(piece);
    if (bytes.length === 0) return undefined;
    blob ??= Buffer.alloc(blobBytes);
    offset += bytes.copy(blob, offset);
  }
  return blob;
}

async function takePiece(redis: Redis, keys: RedisKeys, run: string, name: string): Promise<Buffer | undefined> {
  const names = [keys.runState(run), keys.pieceRequests(run), keys.pieces(run)];
  for (let waitMs = POLL_MS.least; ; waitMs = Math.min(POLL_MS.most, waitMs * 1.2)) {
    const [state, piece] = (await redis.callBuffer('eval', requestScript, 3, ...names, name)) as [Buffer, Buffer?];
    if (piece) await redis.hdel(keys.pieces(run), name);
    if (String(state) === 'closed') throw new RunClosed();
    if (String(state) !== 'requested') return piece;
    await sleep(waitMs);
  }
}
