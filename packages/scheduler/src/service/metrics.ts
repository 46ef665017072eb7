import { Counter, collectDefaultMetrics, Gauge, Registry } from 'prom-client';
import type { Scheduler } from '../queue/scheduler.ts';

type Sample = [labels: Record<string, string>, value: number];

/**
 * Prometheus metrics.
 * They come from the stats that the scheduler last read, so that a scrape never waits for Redis.
 */
export class SchedulerMetrics extends Registry {
  private readonly trials = new Counter({
    name: 'evalfarm_trials_total',
    help: 'Trials that have settled.',
    labelNames: ['model', 'status'],
    registers: [this],
  });

  constructor(scheduler: Scheduler) {
    super();
    collectDefaultMetrics({ register: this });
    const queues = (field: 'waiting' | 'running') => (): Sample[] =>
      scheduler.stats.queues.map((queue) => [{ model: queue.model ?? '' }, queue[field]]);
    this.addSampled(Gauge, 'queue_depth', 'Trials that wait for a worker.', ['model'], queues('waiting'));
    this.addSampled(Gauge, 'trials_running', 'Trials that a worker holds.', ['model'], queues('running'));
    // One series that is always there, since an autoscaler that reads this page cannot add up those above.
    this.addSampled(Gauge, 'trials_unfinished', 'Trials that wait or run, of all models.', [], () => [
      [{}, scheduler.stats.queues.reduce((sum, { waiting, running }) => sum + waiting + running, 0)],
    ]);
    this.addSampled(Gauge, 'workers', 'Live workers.', ['state'], () =>
      ['ready', 'sick', 'draining'].map((state) => [
        { state },
        scheduler.stats.workers.filter((worker) => worker.state === state).length,
      ]),
    );
    this.addSampled(Gauge, 'slots', 'The slots of the workers that are ready.', [], () => [
      [{}, scheduler.stats.workers.reduce((sum, { state, slots }) => sum + (state === 'ready' ? slots : 0), 0)],
    ]);
    this.addSampled(Gauge, 'results_in_redis_bytes', 'Results on their way to the store.', [], () => [
      [{}, scheduler.stats.reservedBytes],
    ]);
    this.addSampled(Counter, 'spend_usd_total', 'The cost of model calls.', [], () => [[{}, scheduler.spentUsd]]);
  }

  countTrial(model: string | undefined, status: string): void {
    this.trials.inc({ model: model ?? '', status });
  }

  private addSampled(
    Metric: typeof Gauge | typeof Counter,
    name: string,
    help: string,
    labelNames: string[],
    read: () => Sample[],
  ): void {
    const metric: Gauge | Counter = new Metric({
      name: `evalfarm_${name}`,
      help,
      labelNames,
      registers: [this],
      collect() {
        metric.reset();
        for (const [labels, value] of read()) metric.inc(labels, value);
      },
    });
  }
}
