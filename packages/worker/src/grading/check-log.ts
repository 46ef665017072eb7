// Records what a check runs and reads, to keep it if the check fails.
import { type CheckLog, clip, type LogEntry, MAX } from '@evalfarm/shared';
import type { ExecOptions, ExecResult } from '@evalfarm/suites/authoring';
import { withoutMarks } from '@evalfarm/suites/driver';
import type { ContainerCalls, HttpMessage } from './messages.ts';

const CHARS_PAST_LIMIT = 2000;
const MAX_DETAIL_CHARS = 1000;

export type CommandResult = Omit<ExecResult, 'timedOut'> & { timedOut?: boolean };

/** One check's log. Past its limit it drops the oldest entries, since a check usually stops at its failure. */
export class CheckLogger {
  readonly log: CheckLog;
  private chars = 0;

  constructor(stepIndex: number, check: string) {
    this.log = { step: stepIndex + 1, check, entries: [], dropped: 0 };
  }

  add(kind: LogEntry['kind'], text: string, detail?: string): void {
    const { entries } = this.log;
    const entry = { kind, detail: detail?.slice(0, MAX_DETAIL_CHARS), text: clip(text, MAX.logEntryChars) };
    entries.push(entry);
    this.chars += entry.text.length;
    while (entries.length > MAX.checkLogEntries || this.chars > MAX.checkLogChars) {
      this.chars -= (entries.shift() as LogEntry).text.length;
      this.log.dropped++;
    }
  }

  /** Variables are left out, since they may hold secrets. */
  addCommand(command: string, result: CommandResult, stdin?: string): void {
    this.add('command', withoutDriver(command), result.timedOut ? 'timed out' : `exit ${result.exitCode}`);
    if (stdin) this.add('stdin', stdin);
    this.addOutput(result);
  }

  /** After a call to the container has succeeded, and so has had its arguments checked. */
  addCall(method: keyof ContainerCalls, [first, second]: unknown[], value: unknown): void {
    const subject = String(first);
    if (method === 'exec') this.addCommand(subject, value as ExecResult, (second as ExecOptions | undefined)?.stdin);
    else if (method === 'read') this.add('read', String(value), subject);
    else if (method === 'write') this.add('wrote', String(second), subject);
    else if (method === 'start') this.add('command', subject, 'in the background');
    else if (method === 'stop') this.addOutput(value as ExecResult, 'of a command in the background');
    else {
      const { status, body } = value as HttpMessage & { status: number };
      this.add('reply', new TextDecoder().decode(body), `${status} to ${second} ${subject}`);
    }
  }

  private addOutput({ stdout, stderr }: CommandResult, detail?: string): void {
    if (stdout) this.add('stdout', withoutMarks(stdout), detail);
    if (stderr) this.add('stderr', stderr, detail);
  }
}

/** A driver's command holds its whole source, which says nothing about the trial, and a random mark. */
function withoutDriver(command: string): string {
  const words = command.split(/['=]/);
  return words.some((word) => withoutMarks(word) !== word) ? `${words[1]}, with evalfarm's driver` : command;
}

/** Cuts the logs that come after a trial's limit. `earlier` are those that the trial already keeps. */
export function withinTrialLimit(log: CheckLog, earlier: CheckLog[]): CheckLog {
  const chars = [...earlier, log].flatMap(({ entries }) => entries).reduce((sum, { text }) => sum + text.length, 0);
  if (chars <= MAX.trialLogChars) return log;
  return { ...log, entries: log.entries.map((entry) => ({ ...entry, text: clip(entry.text, CHARS_PAST_LIMIT) })) };
}
