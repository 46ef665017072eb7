import type { Recorded } from '../store/record.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { cellsOf, pendingTrials } from '../store/trials.ts';
import { enqueueTrials } from './enqueue.ts';
import type { Queues } from './queues.ts';

interface Lane {
  target: number;
  model: string | undefined;
  settled: number;
  /** Enqueued, and not yet back. */
  out: number;
  unfed: number;
  lastNumber: number;
}

const BATCH = 1000;

/**
 * Puts a run's pending trials on the queues: all at once or, under a budget, with the models in step.
 * A quick model would otherwise spend the budget on tests that a slow one never gets to.
 */
export class Feeder {
  private readonly lanes: Lane[];
  private isBudgetSpent = false;
  private mostRunning = 0;

  constructor(
    private readonly store: Store,
    private readonly queues: Queues,
    private readonly run: Run,
  ) {
    this.lanes = run.targets.map(({ modelSpec }, target) => ({
      target,
      model: modelSpec?.id,
      settled: 0,
      out: 0,
      unfed: 0,
      lastNumber: 0,
    }));
    for (const { target, total, pending } of cellsOf(store, run.id)) {
      const lane = this.lanes[target] as Lane;
      lane.settled += total - pending;
      lane.unfed += pending;
    }
  }

  /** The models that trials are out for. One that needs none is undefined. */
  awaited(): (string | undefined)[] {
    return this.lanes.filter(({ out }) => out > 0).map(({ model }) => model);
  }

  async feed(running: number, paused: Set<string>): Promise<void> {
    this.mostRunning = Math.max(this.mostRunning, running);
    const racing = this.lanes.filter(({ model, out, unfed }) => model && !paused.has(model) && out + unfed > 0);
    // One more than a model's share of the slots, so the lead grows until the workers are full, and no further.
    const lead = 1 + Math.ceil(this.mostRunning / Math.max(1, racing.length));
    const reach = Math.min(...racing.map(({ settled }) => settled)) + lead;
    const roomOf = ({ model, settled, out, unfed }: Lane): number => {
      if (!model || this.run.budgetUsd === null) return unfed;
      return this.isBudgetSpent ? 0 : Math.min(unfed, reach - settled - out);
    };

    for (
      let hungry = this.lanes.filter((lane) => roomOf(lane) > 0);
      hungry.length > 0;
      hungry = hungry.filter((lane) => roomOf(lane) > 0)
    ) {
      const trials = hungry.flatMap((lane) => {
        const next = pendingTrials(
          this.store,
          this.run.id,
          lane.target,
          lane.lastNumber,
          Math.min(BATCH, roomOf(lane)),
        );
        lane.out += next.length;
        lane.unfed = next.length > 0 ? lane.unfed - next.length : 0;
        lane.lastNumber = next.at(-1)?.number ?? lane.lastNumber;
        return next;
      });
      await enqueueTrials(this.queues, this.run, trials);
    }
  }

  async takeBack(recorded: Recorded[]): Promise<void> {
    for (const { effect, trial } of recorded) {
      const lane = this.lanes[trial.target] as Lane;
      if (effect !== 'retry') lane.out--;
      if (effect === 'settled') lane.settled++;
      this.isBudgetSpent ||= effect === 'cut-off';
    }
    await enqueueTrials(
      this.queues,
      this.run,
      recorded.filter(({ effect }) => effect === 'retry').map(({ trial }) => trial),
    );
  }
}
