import { emptyLiveTrace, type LiveTrace, type RedisKeys, type TracePiece, timerMs } from '@evalfarm/shared';
import type { Redis } from 'ioredis';
import addScript from './add-trace-piece.lua?raw';
import { changesBetween } from './trace-changes.ts';

/** An attempt that is quicker than this sends nothing. */
const INTERVAL_MS = timerMs('liveTrace', 1000);
/** Redis has no room for pieces while the scheduler is down, and none at all under one of release 0.1.0. */
const REFUSED_PAUSE_MS = 5 * INTERVAL_MS;

/** Sends what has changed in an attempt's trace, until it is disposed. It never delays or fails the attempt. */
export class TraceSender {
  private sent = emptyLiveTrace();
  private seq = 0;
  private timer: NodeJS.Timeout;
  private isDisposed = false;

  constructor(
    private readonly redis: Redis,
    private readonly keys: RedisKeys,
    private readonly attempt: Omit<TracePiece, 'seq' | 'changes'>,
    private readonly read: () => LiveTrace,
  ) {
    this.timer = setTimeout(() => this.sendAndRepeat(), INTERVAL_MS);
  }

  [Symbol.dispose](): void {
    this.isDisposed = true;
    clearTimeout(this.timer);
  }

  private async sendAndRepeat(): Promise<void> {
    const isSent = await this.sendChanges().catch(() => false);
    if (!this.isDisposed) this.timer = setTimeout(() => this.sendAndRepeat(), isSent ? INTERVAL_MS : REFUSED_PAUSE_MS);
  }

  /** Returns false if Redis refused a piece. What it held is then part of the next one. */
  private async sendChanges(): Promise<boolean> {
    const { farm, tracePieces, traceBytes } = this.keys;
    while (!this.isDisposed) {
      const difference = changesBetween(this.sent, this.read());
      if (!difference) break;
      const piece: TracePiece = { ...this.attempt, seq: this.seq++, changes: difference.changes };
      if (!(await this.redis.eval(addScript, 3, farm, tracePieces, traceBytes, JSON.stringify(piece)))) return false;
      this.sent = difference.next;
    }
    return true;
  }
}
