const WINDOW_MS = 10 * 60_000;
const SAMPLE_MS = 1000;

/** How fast a run's trials have settled lately, and so when the last will. */
export class Pace {
  private readonly samples: { at: number; pending: number }[] = [];

  measure(pending: number): { trialsPerMinute: number; etaMs: number | null } {
    const now = { at: performance.now(), pending };
    // While nothing has settled in the window, it grows, since trials may take longer than that.
    while (now.at - (this.samples[1]?.at ?? now.at) > WINDOW_MS && (this.samples[1]?.pending ?? 0) > pending)
      this.samples.shift();
    const last = this.samples.at(-1);
    if (!last || (now.at - last.at >= SAMPLE_MS && last.pending !== pending)) this.samples.push(now);
    const [first = now] = this.samples;
    const perMs = Math.max(0, first.pending - pending) / Math.max(1, now.at - first.at);
    return { trialsPerMinute: perMs * 60_000, etaMs: perMs > 0 ? Math.ceil(pending / perMs / 1000) * 1000 : null };
  }
}
