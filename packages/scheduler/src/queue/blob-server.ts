import { setTimeout as sleep } from 'node:timers/promises';
import type { Store } from '@evalfarm/results';
import { type BlobHash, encodePiece, MiB, messageOf, type PieceRequest, parsePieceName } from '@evalfarm/shared';
import putScript from './put-piece.lua?raw';
import type { Queues } from './queues.ts';

const POLL_MS = { busy: 5, idle: 25, afterFailure: 1000 };
const REQUESTS_PER_PASS = 1000;
const MAX_PIECE_BYTES = 8 * MiB;
const MIN_PIECES_PER_WINDOW = 4;
/** A piece that has lain in Redis this long may be evicted. If its worker is alive after all, it asks again. */
const ABANDONED_MS = 10_000;
const MAX_OPEN_BLOB_BYTES = 256 * MiB;

interface StreamedRun {
  /** The bytes that the run's pieces may take in Redis. */
  windowBytes: number;
  /** The pieces that are in Redis. */
  pieces: Map<string, { bytes: number; since: number }>;
}

/** Serves the blobs of streamed runs to workers. It polls by itself, since a step of the scheduler may take long. */
export class BlobServer {
  private runs = new Map<string, StreamedRun>();
  private readonly blobs: OpenBlobs;
  private isServing = false;

  constructor(
    store: Store,
    private readonly queues: Queues,
    private readonly onFailure: (message: string) => void,
  ) {
    this.blobs = new OpenBlobs(store);
  }

  /** Finds the open runs that are streamed. Among them are those whose own process has died, as workers go on with them. */
  async syncWithRedis(): Promise<void> {
    const { redis, keys } = this.queues;
    const open = await redis.hkeys(keys.runs);
    const windows = await Promise.all(open.map((run) => redis.hget(keys.runState(run), 'window')));
    const earlier = this.runs;
    this.runs = new Map();
    for (const [index, run] of open.entries()) {
      const windowBytes = Number(windows[index]);
      if (windowBytes > 0) this.runs.set(run, { windowBytes, pieces: earlier.get(run)?.pieces ?? new Map() });
    }
    if (!this.isServing) void this.serve();
  }

  stop(): void {
    this.runs.clear();
  }

  private async serve(): Promise<void> {
    this.isServing = true;
    let lastFailure = '';
    while (this.runs.size > 0) {
      let waitMs = POLL_MS.idle;
      try {
        for (const [id, run] of this.runs) if (await this.serveRun(id, run)) waitMs = POLL_MS.busy;
      } catch (error) {
        if (this.runs.size > 0 && messageOf(error) !== lastFailure) this.onFailure(messageOf(error));
        lastFailure = messageOf(error);
        waitMs = POLL_MS.afterFailure;
      }
      this.blobs.closeAbandoned();
      await sleep(waitMs, null, { ref: false });
    }
    this.blobs.closeAll();
    this.isServing = false;
  }

  /** Answers requests, oldest first, until the window is full. Returns true if it answered any. */
  private async serveRun(id: string, run: StreamedRun): Promise<boolean> {
    const { bulk, keys } = this.queues;
    const requests = await bulk.zrange(keys.pieceRequests(id), 0, String(REQUESTS_PER_PASS - 1));
    if (requests.length === 0) return false;
    const pieceBytes = Math.min(MAX_PIECE_BYTES, Math.ceil(run.windowBytes / MIN_PIECES_PER_WINDOW));
    let freeBytes = run.windowBytes - (await this.evictAbandoned(id, run, pieceBytes));
    let hasServed = false;
    for (const name of requests) {
      if (freeBytes < pieceBytes || !this.runs.has(id)) break;
      const request = parsePieceName(name);
      const blob = this.blobs.read(request, pieceBytes);
      if (!blob) continue;
      const piece = encodePiece(blob, request.offset, pieceBytes);
      await bulk.eval(putScript, 2, keys.pieceRequests(id), keys.pieces(id), name, piece);
      run.pieces.set(name, { bytes: piece.length, since: performance.now() });
      freeBytes -= piece.length;
      hasServed = true;
    }
    return hasServed;
  }

  /** Returns the bytes of the pieces that are left. One that an earlier scheduler served counts as a whole piece. */
  private async evictAbandoned(id: string, { pieces }: StreamedRun, pieceBytes: number): Promise<number> {
    const { bulk, keys } = this.queues;
    const present = new Set(await bulk.hkeys(keys.pieces(id)));
    const now = performance.now();
    for (const name of present) if (!pieces.has(name)) pieces.set(name, { bytes: pieceBytes, since: now });
    let usedBytes = 0;
    for (const [name, { bytes, since }] of pieces) {
      const isAbandoned = present.has(name) && now - since > ABANDONED_MS;
      if (isAbandoned) await bulk.hdel(keys.pieces(id), name);
      if (isAbandoned || !present.has(name)) pieces.delete(name);
      else usedBytes += bytes;
    }
    return usedBytes;
  }
}

/** Keeps a blob in memory while it is being downloaded, since SQLite reads all of a blob to give any part of it. */
class OpenBlobs {
  /** `downloads` has the time at which each last got a piece. */
  private readonly open = new Map<BlobHash, { blob: Buffer; downloads: Map<string, number> }>();

  constructor(private readonly store: Store) {}

  /** Returns the blob to cut a piece from, or undefined if other blobs leave no memory for it yet. */
  read({ download, hash, offset }: PieceRequest, pieceBytes: number): Buffer | undefined {
    const size = this.store.blobSize(hash);
    if (size <= pieceBytes) return this.store.blob(hash) ?? Buffer.alloc(0);
    const openBytes = [...this.open.values()].reduce((sum, { blob }) => sum + blob.length, 0);
    if (!this.open.has(hash) && openBytes > 0 && openBytes + size > MAX_OPEN_BLOB_BYTES) return undefined;
    const entry = this.open.get(hash) ?? { blob: this.store.blob(hash) ?? Buffer.alloc(0), downloads: new Map() };
    if (offset + pieceBytes < size) entry.downloads.set(download, performance.now());
    else entry.downloads.delete(download);
    if (entry.downloads.size > 0) this.open.set(hash, entry);
    else this.open.delete(hash);
    return entry.blob;
  }

  closeAbandoned(): void {
    for (const [hash, { downloads }] of this.open) {
      for (const [download, at] of downloads) if (performance.now() - at > ABANDONED_MS) downloads.delete(download);
      if (downloads.size === 0) this.open.delete(hash);
    }
  }

  closeAll(): void {
    this.open.clear();
  }
}
