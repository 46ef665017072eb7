import type { Run } from '@evalfarm/results';
import {
  declineReason,
  formatDuration,
  judgeOf,
  type ModelWait,
  modelsOf,
  type Pause,
  patienceFor,
  pauseSchema,
  type WorkerInfo,
} from '@evalfarm/shared';
import type { Queues } from './queues.ts';

/**
 * How long a model may have no worker before that is reported.
 * After Redis restarts, workers need a moment to reconnect.
 */
const UNSERVED_GRACE_MS = 2500;

/**
 * Tracks why a run's models are waiting: they are paused or rate-limited, or no worker serves them.
 * It gives up on the paused ones when the run has nothing else left to do.
 */
export class ModelMonitor {
  /** The models whose trials no worker accepts. */
  unserved: (string | null)[] = [];
  private pauses = new Map<string, Pause>();
  /** The models that the run has given up on, each with the reason. */
  private readonly givenUp = new Map<string, string>();
  private readonly models: string[];
  private readonly judge: string | undefined;
  private readonly lastServed = new Map<string | null, number>();
  private readonly startedAt = performance.now();
  private idleSince: number | undefined;

  constructor(
    private readonly queues: Queues,
    private readonly run: Run,
    private readonly patienceMs: number,
    private readonly onMessage: (message: string) => void,
  ) {
    this.judge = judgeOf(run)?.id;
    this.models = [...new Set(modelsOf(run).map(({ id }) => id))];
  }

  /** Clears the models' pauses and give-ups when a run starts or resumes, since a key or a URL may have been fixed. */
  async clearPauses(): Promise<void> {
    if (this.models.length === 0) return;
    const { redis, keys } = this.queues;
    await Promise.all([
      redis.hdel(keys.runState(this.run.id), ...this.models),
      redis.hdel(keys.pauses, ...this.models),
    ]);
  }

  /** Writes the given-up models to Redis, where workers read them. It is repeated in case Redis has lost its data. */
  async publishGivenUp(): Promise<void> {
    if (this.givenUp.size > 0) await this.queues.redis.hset(this.queues.keys.runState(this.run.id), this.givenUp);
  }

  /** Returns what the models are waiting for. `enqueuedModels` has the model of each target that has jobs in Redis. */
  async poll(enqueuedModels: (string | null)[], workers: WorkerInfo[]): Promise<ModelWait[]> {
    const unserved = [...new Set(enqueuedModels)].flatMap((model) => this.workerWait(model, workers) ?? []);
    this.unserved = unserved.map(({ model }) => model);
    const providerWaits = await this.providerWaits(enqueuedModels);
    return [...unserved, ...providerWaits.filter(({ model }) => !this.unserved.includes(model))];
  }

  private workerWait(model: string | null, workers: WorkerInfo[]): ModelWait | undefined {
    const now = performance.now();
    if (workers.some((worker) => declineReason(worker, model) === undefined)) this.lastServed.set(model, now);
    if (now - (this.lastServed.get(model) ?? this.startedAt) < UNSERVED_GRACE_MS) return undefined;
    const reasons = new Map(workers.map((worker) => [declineReason(worker, model), worker.id]));
    const why = [...reasons].map(([reason, id]) => `${id}: ${reason}`).join('; ');
    const reason = why ? `a worker that can serve it (${why})` : 'a worker. None has joined: run "evalfarm worker"';
    return { model, reason, paused: false };
  }

  private async providerWaits(enqueuedModels: (string | null)[]): Promise<ModelWait[]> {
    if (this.models.length === 0) return [];
    const { redis, keys } = this.queues;
    const [paused, waiting] = await Promise.all([
      redis.hgetall(keys.pauses),
      redis.mget(this.models.map((model) => keys.waiting(model))),
    ]);
    this.updatePauses(
      new Map(
        this.models.flatMap((model) => (paused[model] ? [[model, pauseSchema.parse(JSON.parse(paused[model]))]] : [])),
      ),
    );
    await this.giveUpWhenIdle(enqueuedModels);
    return this.models.flatMap((model, index) => {
      const reason = this.pauses.get(model)?.message ?? waiting[index];
      const isNeeded = enqueuedModels.includes(model) || (model === this.judge && enqueuedModels.length > 0);
      return reason && isNeeded ? { model, reason, paused: this.pauses.has(model) } : [];
    });
  }

  private updatePauses(pauses: Map<string, Pause>): void {
    for (const [model, pause] of pauses) {
      const patienceMs = patienceFor(pause, this.patienceMs);
      const end = `With nothing else left to do, the run gives up on it ${patienceMs ? `after ${formatDuration(patienceMs)}` : 'at once'}.`;
      if (!this.pauses.has(model))
        this.onMessage(`${model} is paused until it answers again: ${pause.message}\n  ${end}`);
    }
    for (const model of this.pauses.keys()) if (!pauses.has(model)) this.onMessage(`${model} answers again.`);
    this.pauses = pauses;
  }

  /**
   * Gives up on the paused models once the run has had nothing else to do for as long as each may be waited for.
   * Workers then end those models' trials as errors.
   */
  private async giveUpWhenIdle(enqueuedModels: (string | null)[]): Promise<void> {
    const isIdle = enqueuedModels.every((model) => model && (this.pauses.has(model) || this.givenUp.has(model)));
    this.idleSince = isIdle ? (this.idleSince ?? performance.now()) : undefined;
    const idleMs = performance.now() - (this.idleSince ?? Number.POSITIVE_INFINITY);
    const waitedFor = [...this.pauses].filter(([model]) => enqueuedModels.includes(model) && !this.givenUp.has(model));
    if (!waitedFor.every(([, pause]) => idleMs >= patienceFor(pause, this.patienceMs))) return;
    for (const [model, { message }] of waitedFor) this.givenUp.set(model, message);
    if (waitedFor.length > 0) await this.publishGivenUp();
  }
}
