// How `show` and the dashboard word the parts of a trial. It must run in a browser too.
import type { CheckLog, LogEntry } from './check-log.ts';
import { formatDuration, formatScore, oneLine } from './display.ts';
import type { CheckResult, TrialTimes } from './result.ts';
import { clip } from './text.ts';
import type { AgentRun } from './trace.ts';

/** On a page of a trial's conversation. */
export const CALLS_PER_PAGE = 25;

const FAILING_LINE = /^\s*(not ok\b|E {3}|[✗✘✖×])|\b(fail(ed|ure|s)?|panic(ked)?)\b|error\b/i;
const FAILING_LINE_CHARS = 200;
const MAX_QUOTED_CHARS = 200;
const MIN_NOTED_IMAGES_MS = 1000;

/** Like `clip`, but keeps the first lines of the middle that tell of a failure. */
export function excerpt(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const third = Math.floor(maxChars / 3);
  // The middle is widened to whole lines, since a failing line may lie across a cut.
  const [start, end] = [text.lastIndexOf('\n', third) + 1, text.indexOf('\n', text.length - third)];
  const failing = text
    .slice(start, end < 0 ? undefined : end)
    .split('\n')
    .map((line) => line.slice(0, FAILING_LINE_CHARS))
    .filter((line) => FAILING_LINE.test(line));
  if (failing.length === 0) return clip(text, maxChars);
  const cut = `[… ${text.length - 2 * third} characters cut, with these lines among them:`;
  return [text.slice(0, third), cut, failing.join('\n').slice(0, third), '…]', text.slice(-third)]
    .join('\n')
    .toWellFormed();
}

/** Makes the difference between "1" and "1\n" visible, and that between two kinds of line ending. */
export function revealWhitespace(text: string): string {
  const isShortLine = text.length <= MAX_QUOTED_CHARS && !text.trim().includes('\n');
  return isShortLine && (text !== text.trim() || text === '') ? JSON.stringify(text) : markCarriageReturns(text);
}

export function markCarriageReturns(text: string): string {
  return text.replaceAll('\r', '␍');
}

export function logEntryTitle({ kind, detail }: LogEntry): string {
  return detail === undefined ? kind : `${kind} (${oneLine(detail)})`;
}

/** Names the step only if the trial has several. */
export function checkLogTitle({ step, check }: CheckLog, acts: AgentRun[]): string {
  return `Log of the check "${oneLine(check)}"${acts.some((one) => one.step > 1) ? ` in step ${step}` : ''}`;
}

/** A check's `output` is a cut copy of what its log has, so it is shown only if there is no log. */
export function hasLog({ name }: CheckResult, logs: CheckLog[]): boolean {
  return logs.some(({ step, check }) => name === check || name === `step ${step}: ${check}`);
}

/** Returns a function that gives the remarks on one of these checks. Weights are named only if they differ. */
export function checkRemarks(checks: CheckResult[]): (check: CheckResult) => string {
  const weights = checks.map(({ weight }) => weight).filter((weight) => weight > 0);
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  const areUnequal = new Set(weights).size > 1;
  return ({ score, weight, threw }) =>
    [
      score > 0 && score < 1 && formatScore(score),
      weight === 0 ? 'guard' : areUnequal && `${Number(((100 * weight) / total).toPrecision(3))}% of the score`,
      threw && threw !== 'Error' && `threw ${oneLine(threw)}`,
    ]
      .filter(Boolean)
      .join(', ');
}

/** A step that gives feedback prompts the agent several times. */
export function agentRunTitle(acts: AgentRun[], position: number): string {
  const { step } = acts[position] as AgentRun;
  const round = position - acts.findIndex((one) => one.step === step);
  return round > 0 ? `Step ${step}, feedback round ${round}` : `Step ${step}`;
}

const ENDINGS: Record<string, string> = {
  timeout: 'the agent was stopped at its time limit',
  max_turns: 'the agent was stopped at its limit of turns',
  budget: 'the agent was stopped at its limit of cost',
  oom: 'the agent ran out of memory',
};

/** The exit code of an agent that was stopped is only that of the kill. */
export function formatAgentEnding({ ended = '', agent }: AgentRun): string {
  return Object.hasOwn(ENDINGS, ended) ? (ENDINGS[ended] as string) : `the agent exited with ${agent.exitCode}`;
}

export function formatTrialTime(durationMs: number, waitedMs: number | null, times?: TrialTimes | null): string {
  const waiting = waitedMs ? `, of which ${formatDuration(waitedMs)} waiting for the provider` : '';
  if (!times) return formatDuration(durationMs) + waiting;
  const { imagesMs, setupMs, agentMs, gradingMs } = times;
  const parts = `set-up ${formatDuration(setupMs)}, agent ${formatDuration(agentMs)}, grading ${formatDuration(gradingMs)}`;
  const images = imagesMs >= MIN_NOTED_IMAGES_MS ? `; before that, ${formatDuration(imagesMs)} to get its images` : '';
  return `${formatDuration(durationMs)} (${parts})${waiting}${images}`;
}
