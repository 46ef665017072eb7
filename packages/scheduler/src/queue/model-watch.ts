import { formatDuration, type Pause, pauseSchema } from '@evalfarm/shared';
import type { Run } from '../store/runs.ts';
import type { Queues } from './queues.ts';

/** What a model's trials are waiting for. */
export interface ModelWait {
  model: string;
  reason: string;
  paused: boolean;
}

/** A model that has not answered once is more likely set up wrongly than down. */
const PATIENCE_WITH_STRANGER_MS = 20_000;

/** Follows what holds up a run's models, and gives up on them when nothing else is left to do. */
export class ModelWatch {
  private pauses = new Map<string, Pause>();
  private readonly givenUp = new Set<string>();
  private readonly models: string[];
  private idleSince: number | undefined;

  constructor(
    private readonly queues: Queues,
    private readonly run: Run,
    private readonly patienceMs: number,
    private readonly say: (message: string) => void,
  ) {
    this.models = [...new Set(run.targets.flatMap(({ modelSpec }) => modelSpec?.id ?? []))];
  }

  /** `awaited` has the model, or undefined, of each target that still has trials out. */
  async look(awaited: (string | undefined)[]): Promise<ModelWait[]> {
    if (this.models.length === 0) return [];
    const { redis, keys } = this.queues;
    const [paused, waiting] = await Promise.all([
      redis.hgetall(keys.pauses),
      redis.mget(this.models.map((model) => keys.waiting(model))),
    ]);
    this.announce(
      new Map(
        this.models.flatMap((model) => (paused[model] ? [[model, pauseSchema.parse(JSON.parse(paused[model]))]] : [])),
      ),
    );
    await this.giveUpWhenIdle(awaited);
    return this.models.flatMap((model, index) => {
      const reason = this.pauses.get(model)?.message ?? waiting[index];
      return reason && awaited.includes(model) ? { model, reason, paused: this.pauses.has(model) } : [];
    });
  }

  private patienceFor({ kind, hasAnswered }: Pause): number {
    if (kind === 'rejected') return 0;
    return hasAnswered ? this.patienceMs : Math.min(this.patienceMs, PATIENCE_WITH_STRANGER_MS);
  }

  private announce(pauses: Map<string, Pause>): void {
    for (const [model, pause] of pauses) {
      const patienceMs = this.patienceFor(pause);
      const end = `With nothing else left to do, the run gives up on it ${patienceMs ? `after ${formatDuration(patienceMs)}` : 'at once'}.`;
      if (!this.pauses.has(model)) this.say(`${model} is paused until it answers again: ${pause.message}\n  ${end}`);
    }
    for (const model of this.pauses.keys()) if (!pauses.has(model)) this.say(`${model} answers again.`);
    this.pauses = pauses;
  }

  /** The workers then end those trials, each as an error. */
  private async giveUpWhenIdle(awaited: (string | undefined)[]): Promise<void> {
    const isIdle = awaited.every((model) => model && (this.pauses.has(model) || this.givenUp.has(model)));
    this.idleSince = isIdle ? (this.idleSince ?? performance.now()) : undefined;
    const idleMs = performance.now() - (this.idleSince ?? Number.POSITIVE_INFINITY);
    const waitedFor = [...this.pauses].filter(([model]) => awaited.includes(model) && !this.givenUp.has(model));
    if (!waitedFor.every(([, pause]) => idleMs >= this.patienceFor(pause))) return;
    for (const [model, { message }] of waitedFor) {
      this.givenUp.add(model);
      await this.queues.redis.hset(this.queues.keys.runState(this.run.id), model, message);
    }
  }
}
