import type { TrialDetail } from '@evalfarm/api';
import type { CheckLog, Message, Turn } from '@evalfarm/shared';
import {
  type AgentRun,
  agentRunTitle,
  checkLogTitle,
  checkRemarks,
  clip,
  describeDecision,
  escapeControls,
  excerpt,
  formatArguments,
  formatCost,
  formatDuration,
  formatLimits,
  formatOutcome,
  formatScore,
  formatTrialTime,
  formatUsage,
  hasLog,
  logEntryTitle,
  oneLine,
  plural,
  revealWhitespace,
  targetName,
} from '@evalfarm/shared';
import { renderDiff } from './diff.ts';
import { overrideLines } from './overrides.ts';
import { indent, styled, table } from './text.ts';

export type Quote = (title: string, text: string | undefined) => string[];

const SHORT_CHARS = 1500;
const MAX_FLAG_CHARS = 500;
const SHORT_LOG_ENTRIES = 12;

export function quoter(full: boolean): Quote {
  return (title, text) =>
    text?.trim()
      ? [
          `${styled('dim', title)}\n${indent(escapeControls(full ? text.trimEnd() : clip(text.trimEnd(), SHORT_CHARS)), 2)}`,
        ]
      : [];
}

export function renderTrial(trial: TrialDetail, full: boolean, { withTurns = true } = {}): string {
  const quote = quoter(full);
  const sections = [
    renderOverview(trial),
    renderChecks(trial),
    ...(trial.checkLogs ?? []).map((log) => renderCheckLog(log, trial.acts, full)),
    trial.diff && renderDiff(trial.diff, full),
    ...(withTurns ? trial.trace : []).map((turn, index) => renderTurn(turn, `Turn ${index + 1}`, quote)),
    withTurns && renderUnanswered(trial.unanswered, quote),
    ...trial.sideCalls.map((call) => renderTurn(call, `Side call to ${oneLine(call.model)}`, quote)),
    ...trial.acts.map((agentRun, index) =>
      renderAgentRun(agentRun, agentRunTitle(trial.acts, index), trial.trace.length > 0, quote),
    ),
    renderAttempts(trial),
  ];
  return sections.filter(Boolean).join('\n\n');
}

/** A scheduler of release 0.1.0 gives no `state`. */
function describeState({ status, state = status, history, shownAttempt }: TrialDetail): string {
  const [last, shown] = [history.at(-1), history[(shownAttempt ?? 0) - 1]];
  const words = state === 'cut-off' ? formatOutcome(last?.result?.outcome, last?.state) : state;
  const isEarlier = shown !== undefined && shown !== last && status !== 'scored' && status !== 'error';
  return (
    words + (state === 'running' ? ` on ${last?.worker}` : '') + (isEarlier ? `; below is attempt ${shownAttempt}` : '')
  );
}

export function renderOverview(trial: TrialDetail): string {
  const {
    limits,
    usage,
    error,
    ended,
    durationMs,
    waitedMs,
    costUsd,
    workCostUsd = costUsd,
    regradeOf,
    regrades = [],
    flags = [],
    original,
    overrides = [],
    setAside,
  } = trial;
  const judge = trial.checks.find((check) => check.judge)?.judge;
  const rows: [string, string | null | false][] = [
    ['trial', trial.trial],
    ['test', `${trial.suite}/${trial.test}, repeat ${trial.repeat}`],
    ['target', targetName(trial) + (trial.scripted ? ' (scripted: the mock provider answered)' : '')],
    ['status', describeState(trial)],
    ['score', trial.score !== null && `${formatScore(trial.score)}, ${trial.passed ? 'passed' : 'failed'}`],
    ['original', original ? `${formatScore(original.score)}, ${original.passed ? 'passed' : 'failed'}` : null],
    ...overrideLines(overrides).map((line): [string, string] => ['overridden', line]),
    ['set aside', setAside ? describeDecision(setAside).replace(/\s+/g, ' ') : null],
    ['ended', ended],
    ['regrade of', regradeOf],
    ['reused from', trial.reused ? (trial.workOf ?? null) : null],
    ['regraded in', regrades.join(', ')],
    ['error', error && `${error.kind}: ${error.message}`],
    ...flags.map(({ kind, message }): [string, string] => ['flag', oneLine(`${kind}: ${message}`, MAX_FLAG_CHARS)]),
    ...trial.notes.map((note): [string, string] => ['note', note]),
    ['time', durationMs !== null && formatTrialTime(durationMs, waitedMs, trial.times)],
    [
      'usage',
      trial.model &&
        usage &&
        `${plural(trial.turns ?? 0, 'turn')}, ${formatUsage(usage)}, cost ${formatCost(workCostUsd)}${regradeOf || trial.reused ? ', paid by the original run' : ''}`,
    ],
    ['judge', judge ? `${judge}, cost ${formatCost(trial.judgeCostUsd)}` : null],
    ['limits', limits && formatLimits(limits)],
  ];
  return table(rows.flatMap(([title, value]) => (value ? [[styled('dim', title), escapeControls(value)]] : [])));
}

/** A scheduler of release 0.1.0 sends no logs. */
function renderChecks({ checks, checkLogs = [], overrides = [] }: TrialDetail): string {
  const originals = new Map(overrides.map(({ check, original }) => [check, original.reason]));
  const remarksOn = checkRemarks(checks);
  return checks
    .map((check) => {
      const { name, score, reason, output } = check;
      const needsOutput = output && !reason?.includes(output) && !hasLog(check, checkLogs);
      const own = originals.get(name);
      const lines = [reason, own && `its own reason: ${own}`, needsOutput && `output: ${output}`]
        .filter(Boolean)
        .join('\n');
      const mark = score === 1 ? styled('green', '✓') : styled('red', '✗');
      const remarks = remarksOn(check);
      return `${mark} ${escapeControls(name)}${remarks ? ` (${remarks})` : ''}${lines ? `\n${indent(escapeControls(lines), 4)}` : ''}`;
    })
    .join('\n');
}

function renderCheckLog(log: CheckLog, acts: AgentRun[], full: boolean): string {
  const shown = full ? log.entries : log.entries.slice(-SHORT_LOG_ENTRIES);
  const earlier = log.dropped + log.entries.length - shown.length;
  const isCut = shown.length < log.entries.length || (!full && shown.some(({ text }) => text.length > SHORT_CHARS));
  return [
    styled('bold', checkLogTitle(log, acts)) + (isCut ? ' (--full has all of it)' : ''),
    ...(earlier > 0 ? [`… after ${plural(earlier, 'earlier text')}`] : []),
    ...shown.map((entry) => {
      const text = full ? entry.text : excerpt(entry.text, SHORT_CHARS);
      const visible = escapeControls(entry.kind === 'command' ? text : revealWhitespace(text)).trimEnd();
      return `${styled('dim', logEntryTitle(entry))}\n${indent(visible, 2)}`;
    }),
  ].join('\n');
}

export function renderUnanswered(messages: Message[] | undefined, quote: Quote): string {
  if (!messages?.length) return '';
  return [styled('bold', 'Sent to the model'), ...messages.flatMap(({ role, text }) => quote(role, text))].join('\n');
}

export function renderTurn(turn: Turn, title: string, quote: Quote): string {
  return [
    styled('bold', `${title}: ${turn.stop_reason}, ${formatUsage(turn.usage)}, ${formatDuration(turn.durationMs)}`),
    ...turn.input.flatMap(({ role, text }) => quote(role, text)),
    ...quote('reasoning', turn.reasoning),
    ...quote('assistant', turn.text),
    ...turn.toolCalls.flatMap((call) => quote(`calls ${oneLine(call.name)}`, formatArguments(call.arguments))),
  ].join('\n');
}

/** Leaves out the prompt and the answer if the trial has turns, since those already show them. */
function renderAgentRun(
  { prompt, answer, agent, run }: AgentRun,
  title: string,
  hasTurns: boolean,
  quote: Quote,
): string {
  const parts = [
    ...quote('prompt', hasTurns ? '' : prompt),
    ...quote("the agent's stdout", hasTurns && agent.stdout.trim() === answer.trim() ? '' : agent.stdout),
    ...quote("the agent's stderr", agent.stderr),
    ...quote(`stdout of the test's run (exit ${run?.exitCode})`, run?.stdout),
    ...quote(`stderr of the test's run (exit ${run?.exitCode})`, run?.stderr),
  ];
  return parts.length > 0 ? [styled('bold', title), ...parts].join('\n') : '';
}

function renderAttempts({ history, shownAttempt }: TrialDetail): string {
  if (history.length < (shownAttempt === null ? 1 : 2)) return '';
  const rows = history.map(({ worker, startedAt, result, state }, index) => {
    return [
      String(index + 1),
      new Date(startedAt).toISOString(),
      escapeControls(worker),
      formatOutcome(result?.outcome, state),
    ];
  });
  return `${styled('bold', 'Attempts')} (see one with --attempt N)\n${table(rows)}`;
}
