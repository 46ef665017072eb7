import type { TrialTimes } from '@evalfarm/shared';

type Phase = 'images' | 'setup' | 'agent' | 'grading';

/** Splits an attempt's time. It is in one phase at a time, and starts in the set-up. */
export class PhaseTimer {
  private readonly spentMs: Record<Phase, number> = { images: 0, setup: 0, agent: 0, grading: 0 };
  private phase: Phase = 'setup';
  private since = performance.now();

  enter(phase: Phase): void {
    const now = performance.now();
    this.spentMs[this.phase] += now - this.since;
    [this.phase, this.since] = [phase, now];
  }

  /** A pull, build or install serves many trials, so the wait for it is no part of this one's time. */
  async waitForImages<Value>(images: Promise<Value>): Promise<Value> {
    const { phase } = this;
    this.enter('images');
    return await images.finally(() => this.enter(phase));
  }

  /** `durationMs` is without the wait for images. The set-up gets what the agent and the grading leave of it. */
  split(totalMs: number, controlMs: number): { durationMs: number; times: TrialTimes } {
    this.enter(this.phase);
    const { images, agent, grading } = this.spentMs;
    const durationMs = Math.max(0, Math.round(totalMs - controlMs - images));
    const agentMs = Math.min(durationMs, Math.round(agent));
    const gradingMs = Math.min(durationMs - agentMs, Math.max(0, Math.round(grading - controlMs)));
    const setupMs = durationMs - agentMs - gradingMs;
    return { durationMs, times: { imagesMs: Math.round(images), setupMs, agentMs, gradingMs } };
  }
}
