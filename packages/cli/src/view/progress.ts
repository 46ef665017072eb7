import type { Recorded, Run, RunObserver, RunSummary } from '@evalfarm/scheduler';
import { formatDuration } from '@evalfarm/shared';
import { createLogUpdate } from 'log-update';
import { formatScore, inert, oneLine, table, targetName, tell } from './text.ts';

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
  private running = 0;

  constructor(
    private readonly run: Run,
    before: RunSummary,
  ) {
    this.targets = before.targets.map(({ total, passed, failed, errors }) => ({ total, passed, failed, errors }));
    this.total = before.total;
    this.doneBefore = before.total - before.pending;
    this.done = this.doneBefore;
  }

  onRunning(trials: number): void {
    this.running = trials;
  }

  onRecorded({ effect, trial, result: { outcome, durationMs } }: Recorded): void {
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
    // The first error may well be a wrong key, which is worth knowing before the run is over.
    else if (error && counts.errors === 1) this.say(`error  ${what}${error}`);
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
    this.live?.(
      `${table(rows)}\n${this.done}/${this.total} done, ${this.running} running, ${elapsed} elapsed, ETA ${eta}`,
    );
  }
}
