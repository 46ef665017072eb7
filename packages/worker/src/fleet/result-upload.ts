import { writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type AttemptResult,
  type BlobSet,
  formatBytes,
  KiB,
  type Logger,
  type RedisKeys,
  type Reservation,
  workspaceBlobs,
} from '@evalfarm/shared';
import type { Redis } from 'ioredis';
import { openUnlinkedFile } from '../snapshots/spool.ts';
import type { Slot } from './dispatcher.ts';
import reserveScript from './reserve-memory.lua?raw';

export interface FinishedAttempt {
  result: AttemptResult;
  /** All the blobs that the result refers to, such as its trace. A Harbor task's artifacts are only some of them. */
  artifacts: BlobSet;
}

const POLL_MS = 250;
const EVENT_BYTES = 400;

/** Puts artifacts into Redis, within the memory budget that the scheduler has set, so that Redis never fills. */
export class ResultUploader {
  /** How many results are waiting for memory in Redis. */
  waitingCount = 0;

  /** `redis` is a connection of its own, since a large write would hold up the renewal of locks. */
  constructor(
    private readonly redis: Redis,
    private readonly keys: RedisKeys,
  ) {}

  /** Waits until the result fits in the budget. Artifacts that could never fit are dropped from it, with a note. */
  async send(finished: FinishedAttempt, { lockRef, signal, free }: Slot, log: Logger): Promise<void> {
    for (let hasWaited = false; ; hasWaited = true) {
      const [isReserved, budgetBytes] = await this.reserve(finished, lockRef);
      if (isReserved) break;
      if (budgetBytes > 0 && bytesToReserve(finished) > budgetBytes && finished.artifacts.size > 0) {
        dropArtifacts(finished, budgetBytes);
        continue;
      }
      if (!hasWaited) log.warn('Redis has no room for this result, which waits on disk for the scheduler');
      this.waitingCount++;
      await spillToDisk(finished.artifacts, () => this.waitForMemory(finished, lockRef, signal)).finally(
        () => this.waitingCount--,
      );
    }
    // No sooner, so that a worker stops taking jobs while Redis has no room for their results.
    free();
    if (finished.artifacts.size === 0) return;
    // Reserve again after the write. If the job's lock was lost meanwhile, the scheduler may have released the first
    // reservation, and only a reservation lets it find and delete these bytes.
    await Promise.all([
      this.redis.hset(this.keys.artifacts(finished.result.attempt), finished.artifacts),
      this.reserve(finished, lockRef, 'forced'),
    ]);
  }

  /**
   * Waits until the memory is reserved, or until the result proves larger than the whole budget. A budget of 0 proves
   * nothing: it means that Redis lost its data, and the scheduler has yet to rebuild it.
   */
  private async waitForMemory(finished: FinishedAttempt, lockRef: Slot['lockRef'], signal: AbortSignal): Promise<void> {
    for (;;) {
      await sleep(POLL_MS, null, { signal });
      const [isReserved, budgetBytes] = await this.reserve(finished, lockRef);
      if (isReserved || (budgetBytes > 0 && bytesToReserve(finished) > budgetBytes)) return;
    }
  }

  private async reserve(
    finished: FinishedAttempt,
    lockRef: Slot['lockRef'],
    mode = '',
  ): Promise<[isReserved: 0 | 1, budgetBytes: number]> {
    const { farm, reservations, reservedBytes } = this.keys;
    const reservation: Reservation = { ...lockRef, bytes: bytesToReserve(finished) };
    const args = [finished.result.attempt, reservation.bytes, JSON.stringify(reservation), mode];
    return (await this.redis.eval(reserveScript, 3, farm, reservations, reservedBytes, ...args)) as [0 | 1, number];
  }
}

/**
 * The bytes to reserve. The result and the attempt's events count too, since they stay in Redis as long as the
 * artifacts.
 */
function bytesToReserve({ result }: FinishedAttempt): number {
  return result.artifactBytes + Buffer.byteLength(JSON.stringify(result)) + result.turns * EVENT_BYTES + KiB;
}

/** Drops the least useful artifacts that are left. The score is never dropped. */
function dropArtifacts({ result, artifacts }: FinishedAttempt, budgetBytes: number): void {
  let what = 'the trace';
  if (result.start?.setup) {
    what = "what the test's setup made";
    Object.assign(result, {
      start: { ...result.start, setup: undefined, setupDates: undefined },
      snapshotTooLarge: true,
    });
  } else if (result.snapshots.length > 0) {
    what = 'the workspace';
    Object.assign(result, { snapshots: [], start: undefined, snapshotTooLarge: true });
  } else if (result.collected?.length) {
    what = "the archive of the test's artifacts";
    result.collected = [];
  } else if (result.checkLogs) {
    what = 'the log of the failed checks';
    result.checkLogs = undefined;
  } else Object.assign(result, { trace: undefined, patch: undefined });
  const kept = [result.trace, result.patch, result.checkLogs, ...workspaceBlobs(result)];
  for (const hash of artifacts.keys()) if (!kept.includes(hash)) artifacts.delete(hash);
  result.artifactBytes = artifacts.bytes;
  result.notes.push(`${what} was not kept: Redis has room for ${formatBytes(budgetBytes)} of results`);
}

/** Moves the blobs to a file during the wait, to free memory. */
async function spillToDisk(blobs: BlobSet, wait: () => Promise<void>): Promise<void> {
  const sizes = [...blobs].map(([hash, bytes]) => ({ hash, size: bytes.length }));
  const file = await openUnlinkedFile().catch(() => undefined);
  try {
    const isWritten = await (file &&
      writeFile(file, blobs.values()).then(
        () => true,
        () => false,
      ));
    // If the disk is full, the blobs stay in memory: the trial is paid for, and must not be lost.
    if (!file || !isWritten) return await wait();
    blobs.clear();
    await wait();
    let position = 0;
    for (const { hash, size } of sizes) {
      blobs.set(hash, (await file.read(Buffer.allocUnsafe(size), 0, size, position)).buffer);
      position += size;
    }
  } finally {
    await file?.close();
  }
}
