import { type Run, runStatus } from '@evalfarm/results';
import { messageOf } from '@evalfarm/shared';
import { DEFAULT_STORE } from '../defaults.ts';
import { type FarmOptions, type NotifyOption, type RunEvent, webhookUrlOf } from '../options.ts';
import type { RunReport } from '../report.ts';
import { InProcessRunner } from '../runners/in-process-runner.ts';
import type { Runner } from '../runners/runner.ts';
import { endMessage, gateMessage, pauseMessage } from './messages.ts';
import { PauseFilter } from './pause-filter.ts';
import { Webhook } from './webhook.ts';

/** The longest that a webhook may delay the end of a call. */
const CLOSING_MS = 15_000;

/** Does --notify for one call of the API. Of a run at a server it posts only the gates, and the scheduler posts the rest. */
export class CallNotifier {
  /** The options to open the runner with. */
  readonly runnerOptions: FarmOptions & NotifyOption;
  private readonly webhook: Webhook | undefined;
  private readonly pauses = new PauseFilter();
  private run: Run | undefined;

  constructor(private readonly options: FarmOptions & NotifyOption) {
    const url = webhookUrlOf(options);
    this.webhook = url === undefined ? undefined : new Webhook(url, (message) => this.warn(message));
    // The runner watches the promise that a listener may return.
    const onEvent = (event: RunEvent): unknown => {
      this.postPauses(event);
      return options.onEvent?.(event);
    };
    this.runnerOptions = this.webhook ? { ...options, onEvent } : options;
  }

  /** Waits for the run, and posts how it ended. */
  async wait(runner: Runner, run: Run): Promise<void> {
    this.run = run;
    try {
      await runner.wait(run);
    } finally {
      this.postEnd(runner, run);
    }
  }

  postEnd(runner: Runner, run: Run): void {
    if (!this.webhook || !(runner instanceof InProcessRunner)) return;
    const { store = DEFAULT_STORE } = this.options;
    const sourceFlag = store === DEFAULT_STORE ? '' : '--store <its folder>';
    try {
      void this.webhook.post(endMessage(runStatus(runner.store, run, false), sourceFlag));
    } catch (error) {
      this.warn(`The run's end was not posted: ${messageOf(error)}`);
    }
  }

  postGates(report: RunReport): void {
    const failed = report.gates?.filter(({ verdict }) => verdict === 'fail') ?? [];
    if (failed.length > 0) void this.webhook?.post(gateMessage(report, failed));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.webhook?.close(CLOSING_MS);
  }

  private postPauses(event: RunEvent): void {
    const due = event.type === 'activity' ? this.pauses.due(event.activity.waits) : [];
    if (this.run && due.length > 0) void this.webhook?.post(pauseMessage(this.run, due));
  }

  /** A listener that throws must not turn a failed delivery into a failed call. */
  private warn(message: string): void {
    new Promise((resolve) => resolve(this.options.onMessage?.(message))).catch(() => {});
  }
}
