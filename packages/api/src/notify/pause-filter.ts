import type { ModelWait } from '@evalfarm/shared';

const BETWEEN_MESSAGES_MS = 5 * 60_000;
const BETWEEN_PAUSES_OF_A_MODEL_MS = 60 * 60_000;

/** Chooses which of one run's pauses to post, so that neither a model that flaps nor a wide outage floods a channel. */
export class PauseFilter {
  private nextMessageAt = 0;
  private readonly nextOfModelAt = new Map<string | null, number>();
  /** The models whose present pause has been posted. */
  private posted = new Set<string | null>();

  /** The pauses to post now. One that is held back comes later, if it lasts. */
  due(waits: ModelWait[], now = performance.now()): ModelWait[] {
    const pauses = waits.filter(({ paused }) => paused);
    this.posted = new Set(pauses.map(({ model }) => model).filter((model) => this.posted.has(model)));
    if (now < this.nextMessageAt) return [];
    const due = pauses.filter(({ model }) => !this.posted.has(model) && now >= (this.nextOfModelAt.get(model) ?? 0));
    for (const { model } of due) {
      this.posted.add(model);
      this.nextOfModelAt.set(model, now + BETWEEN_PAUSES_OF_A_MODEL_MS);
      this.nextMessageAt = now + BETWEEN_MESSAGES_MS;
    }
    return due;
  }
}
