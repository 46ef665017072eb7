import { setTimeout as sleep } from 'node:timers/promises';
import type { Run, RunStatus, TrialRecord } from '@evalfarm/results';
import { type Regrade, type RunSettings, SchedulerClient, ServerDown } from '@evalfarm/scheduler';
import type { Plan } from '@evalfarm/shared';
import { type FarmOptions, type NotifyOption, patienceMsOf, webhookUrlOf } from '../options.ts';
import type { Runner, SubmitSettings } from './runner.ts';

const POLL_MS = { min: 500, max: 10_000 };

/** Hands a run to `evalfarm scheduler`, which schedules it, and polls for its progress. */
export class ServerRunner implements Runner {
  readonly results: SchedulerClient;
  /** What goes with every request. */
  private readonly common: Pick<RunSettings, 'patienceMs' | 'notify'>;
  /** The trials that had their result before this call, and so are not reported to `onTrial`. */
  private readonly finishedBefore = new Set<string>();

  constructor(
    server: string,
    private readonly options: FarmOptions & NotifyOption,
  ) {
    this.results = new SchedulerClient(server, options.token ?? process.env.EVALFARM_TOKEN);
    this.common = { patienceMs: patienceMsOf(options), notify: webhookUrlOf(options) };
  }

  submit(plan: Plan, settings: SubmitSettings): Promise<Run> {
    return this.results.submit(plan, { ...settings, ...this.common });
  }

  regrade(old: Run, plan: Plan): Promise<Regrade> {
    return this.results.regrade(old.id, plan, this.common);
  }

  async resume(run: Run, settings: SubmitSettings): Promise<Run> {
    for await (const { trial, status } of this.trialsToReport(run))
      if (status === 'scored' || !settings.retryErrors) this.finishedBefore.add(trial);
    return this.results.resume(run.id, { ...settings, ...this.common });
  }

  async rerun(_run: Run, trial: string, settings: SubmitSettings): Promise<undefined> {
    await this.results.rerun(trial, { ...settings, ...this.common });
  }

  async wait(run: Run): Promise<void> {
    const { onEvent, onTrial } = this.options;
    const summary = await this.results.summary(run.id);
    onEvent?.({ type: 'started', run, summary });
    try {
      await this.pollUntilOver(run.id);
    } finally {
      onEvent?.({ type: 'ended' });
    }
    for await (const trial of this.trialsToReport(run)) await onTrial?.(trial);
  }

  async [Symbol.asyncDispose](): Promise<void> {}

  /** Keeps polling while the server does not answer, since a server that restarts carries on with the run. */
  private async pollUntilOver(run: string): Promise<void> {
    const { onEvent, onMessage, signal } = this.options;
    for (let isDown = false; !signal?.aborted; ) {
      const askedAt = performance.now();
      try {
        const status = (await this.results.status(run)) as RunStatus;
        if (isDown) onMessage?.('The scheduler answers again.');
        isDown = false;
        onEvent?.({ type: 'status', status });
        if (status.state !== 'running') return;
      } catch (error) {
        if (!(error instanceof ServerDown)) throw error;
        if (!isDown) onMessage?.(`${error.message} Waiting for it.`);
        isDown = true;
      }
      // The status of a large run takes the scheduler longer to work out, so it is asked for less often.
      const pauseMs = Math.min(POLL_MS.max, Math.max(POLL_MS.min, 10 * (performance.now() - askedAt)));
      await sleep(pauseMs, undefined, { signal }).catch(() => {});
    }
  }

  /** This downloads the whole run, so it yields nothing unless the caller has an `onTrial`. */
  private async *trialsToReport(run: Run): AsyncGenerator<TrialRecord> {
    if (!this.options.onTrial) return;
    for await (const record of this.results.trials(run.id))
      if (['scored', 'error'].includes(record.status) && !this.finishedBefore.has(record.trial)) yield record;
  }
}
