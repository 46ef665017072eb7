import { type Run, regradeSourceOf, type Store, type TrialRow } from '@evalfarm/results';
import {
  agentNeedsContainer,
  type BlobHash,
  groupBy,
  jobNameFor,
  jobVersionFor,
  type PlannedTest,
  type Target,
  type TrialJob,
} from '@evalfarm/shared';
import type { Queue } from 'bullmq';
import { LOST_WORKERS_BEFORE_ALONE, RETRY_DELAYS_MS } from '../retry-rules.ts';
import { jobIdOf, type Queues } from './queues.ts';
import { type TestFacts, testFactsReader } from './test-facts.ts';

/** The largest priority number that BullMQ allows. Jobs that share it run in the order in which they were added. */
const MAX_PRIORITY = 2 ** 21 - 1;
const STREAMED_JOB_VERSION = 3;

/** Turns one run's trials into jobs. */
export class Enqueuer {
  /** Workers must ask for the run's blobs, which older ones cannot. */
  isStreamed = false;
  private readonly lastPriority = new Map<string, number>();
  private readonly factsOf: (spec: BlobHash) => TestFacts;
  private readonly images = new Set<string | undefined>();

  constructor(
    private readonly store: Store,
    private readonly queues: Queues,
    private readonly run: Run,
  ) {
    this.factsOf = testFactsReader(store);
  }

  /** Jobs name their image only if the run has several. With one, workers have nothing to choose. */
  get hasSeveralImages(): boolean {
    return this.images.size > 1;
  }

  /**
   * Adds jobs so that runs share a queue fairly. Each run numbers its priorities upward from that of the queue's first
   * job, so a later run's jobs alternate with an earlier run's rather than wait behind them.
   */
  async addInterleaved(trials: TrialRow[]): Promise<void> {
    await this.forEachQueue(trials, async (queue, batch) => {
      const [head] = await queue.getJobs('prioritized', 0, 0, true);
      const first = head ? Math.max(head.priority, (this.lastPriority.get(queue.name) ?? 0) + 1) : 1;
      this.lastPriority.set(queue.name, first + batch.length - 1);
      await queue.addBulk(batch.map((trial, index) => this.jobOf(trial, Math.min(MAX_PRIORITY, first + index))));
    });
  }

  /** Adds jobs with no priority, which BullMQ hands out before all jobs that have one. */
  async addAtFront(trials: TrialRow[]): Promise<void> {
    await this.forEachQueue(trials, (queue, batch) => queue.addBulk(batch.map((trial) => this.jobOf(trial))));
  }

  private async forEachQueue(
    trials: TrialRow[],
    add: (queue: Queue, batch: TrialRow[]) => Promise<unknown>,
  ): Promise<void> {
    for (const trial of trials) this.images.add(this.imageKeyOf(trial));
    const batches = groupBy(
      trials.toSorted((a, b) => a.number - b.number),
      ({ target }) => [this.queues.of(this.run.targets[target]?.modelSpec?.id ?? null)],
    );
    await Promise.all([...batches].map(([queue, batch]) => add(queue, batch)));
  }

  /** Undefined for the default image, and for a trial without a container, whose image a worker must not fetch ahead. */
  private imageKeyOf({ test, target }: TrialRow): string | undefined {
    const facts = this.factsOf((this.run.tests[test] as PlannedTest).spec);
    return agentNeedsContainer((this.run.targets[target] as Target).spec, facts) ? facts.imageKey : undefined;
  }

  private jobOf(trial: TrialRow, priority?: number): Parameters<Queue['addBulk']>[0][number] {
    const { id, round, failures, losses, test, target } = trial;
    const { spec, limits, judge } = this.run.tests[test] as PlannedTest;
    const { spec: agent, modelSpec } = this.run.targets[target] as Target;
    const alone = losses >= LOST_WORKERS_BEFORE_ALONE || undefined;
    const { regradeOf, reuse } = this.run.origin;
    const source = regradeOf || reuse ? regradeSourceOf(this.store, id) : undefined;
    const data: TrialJob = {
      version: Math.max(
        jobVersionFor({ agent, judge, source }, this.factsOf(spec)),
        this.isStreamed ? STREAMED_JOB_VERSION : 1,
      ),
      run: this.run.id,
      trial: id,
      round,
      alone,
      test: spec,
      agent,
      model: source ? null : modelSpec,
      judge,
      limits,
      acceptsDifferences: true,
      source,
    };
    const name = jobNameFor(this.hasSeveralImages ? this.imageKeyOf(trial) : undefined);
    return { name, data, opts: { jobId: jobIdOf(trial), priority, delay: RETRY_DELAYS_MS[failures] } };
  }
}
