import type { Activity, Recorded, Run, RunObserver, RunSummary } from '@evalfarm/scheduler';
import { formatDuration } from '@evalfarm/shared';
import { createLogUpdate } from 'log-update';
import { formatScore, inert, oneLine, table, targetName, tell, waitLine } from './text.ts';

const BAR_WIDTH = 24;
const REDRAW_MS = 200;

interface Counts {
  total: number;
  passed: number;
  failed: number;
  errors: number;
}

/** A run's progress on stderr: redrawn in place in a terminal, and a line for each trial elsewhere. */
export class Progress implements RunObserver {
  private readonly live =
    process.stderr.isTTY && process.env.TERM !== 'dumb'
      ? createLogUpdate(process.stderr, { showCursor: true })
      : undefined;
  private readonly timer = this.live && setInterval(() => this.draw(), REDRAW_MS);
  private readonly startedAt = performance.now();
  private readonly targets: Counts[];
  private readonly total: number;
  private readonly doneBefore: number;
  private done: number;
  private activity: Activity = { running: 0, waits: [] };
  private readonly toldWaits = new Set<string>();

  constructor(
    private readonly run: Run,
    before: RunSummary,
  ) {
    this.targets = before.targets.map(({ total, passed, failed, errors }) => ({ total, passed, failed, errors }));
    this.total = before.total;
    this.doneBefore = before.total - before.pending;
    this.done = this.doneBefore;
  }

  onActivity(activity: Activity): void {
    this.activity = activity;
    // A pause has been announced already, and a terminal shows the other waits as they come and go.
    for (const line of this.live ? [] : activity.waits.filter(({ paused }) => !paused).map(waitLine)) {
      if (!this.toldWaits.has(line)) tell(line);
      this.toldWaits.add(line);
    }
  }

  onRecorded({ effect, trial, result: { outcome, durationMs } }: Recorded): void {
    if (outcome.status === 'cut-off') return;
    const target = this.run.targets[trial.target];
    const what = `${this.run.tests[trial.test]?.name}  ${target && targetName(target)}  ${trial.id}`;
    const error = outcome.status === 'error' ? `  ${outcome.kind}: ${oneLine(outcome.message)}` : '';
    if (effect === 'retry') {
      if (!this.live) tell(`retrying  ${what}${error}`);
      return;
    }
    this.done++;
    const counts = this.targets[trial.target] as Counts;
    counts[outcome.status === 'error' ? 'errors' : outcome.passed ? 'passed' : 'failed']++;
    const verdict =
      outcome.status === 'error' ? 'error' : `${outcome.passed ? 'pass' : 'fail'} ${formatScore(outcome.score)}`;
    if (!this.live) tell(`[${this.done}/${this.total}] ${verdict}  ${what}  ${formatDuration(durationMs)}${error}`);
  }

  say(message: string): void {
    this.live?.clear();
    tell(message);
  }

  [Symbol.dispose](): void {
    clearInterval(this.timer);
    this.live?.clear();
  }

  private draw(): void {
    const rows = this.run.targets.map((target, position) => {
      const { total, passed, failed, errors } = this.targets[position] as Counts;
      const done = passed + failed + errors;
      const bar = '█'.repeat(Math.floor((BAR_WIDTH * done) / total)).padEnd(BAR_WIDTH, '░');
      return [
        inert(targetName(target)),
        bar,
        `${done}/${total}`,
        `${passed} passed`,
        `${failed} failed`,
        errors ? `${errors} errors` : '',
      ];
    });
    const elapsedMs = performance.now() - this.startedAt;
    const doneHere = this.done - this.doneBefore;
    const eta =
      doneHere > 0
        ? formatDuration(Math.ceil(((this.total - this.done) * elapsedMs) / doneHere / 1000) * 1000)
        : 'unknown';
    const elapsed = formatDuration(Math.floor(elapsedMs / 1000) * 1000);
    const { running, waits } = this.activity;
    const totals = `${this.done}/${this.total} done, ${running} running, ${elapsed} elapsed, ETA ${eta}`;
    this.live?.([table(rows), ...waits.map(waitLine), totals].join('\n'));
  }
}
