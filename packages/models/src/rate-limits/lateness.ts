/** Older replies are forgotten, so that a model that has become slower for good does not seem late for ever. */
const RECENT_REPLIES = 50;
/** A worker's first calls are its slowest to arrive, and there is nothing to compare them with. */
const FIRST_REPLIES = 2;
/** One very slow reply is more likely the model's doing than a late call, and must not hold up the others for long. */
const MAX_LATE_MS = 250;
/** Each millisecond of mean lateness can cost a thousandth of the rate. */
const MAX_MEAN_LATE_MS = 25;

/** Estimates how late this worker's calls reach a provider, from how much slower than the fastest their replies are. */
export class Lateness {
  private readonly recentMs: number[] = [];
  private replies = 0;

  /** `replyMs` runs from when a call was due until its reply began. */
  of(replyMs: number): number {
    const { recentMs } = this;
    if (++this.replies <= FIRST_REPLIES) {
      recentMs[0] = Math.min(replyMs, recentMs[0] ?? replyMs);
      return Math.min(MAX_LATE_MS, replyMs);
    }
    const fastestMs = Math.min(replyMs, ...recentMs);
    const lateMs = (ms: number): number => Math.min(MAX_LATE_MS, ms - fastestMs);
    const meanMs = recentMs.reduce((sum, ms) => sum + lateMs(ms), 0) / recentMs.length;
    if (recentMs.push(replyMs) > RECENT_REPLIES) recentMs.shift();
    // Replies that vary more than that show how long the model took, and not when the call arrived.
    return meanMs <= MAX_MEAN_LATE_MS ? lateMs(replyMs) : 0;
  }
}
