import type { TrialDetail } from '@evalfarm/api';
import type { Turn } from '@evalfarm/shared';
import {
  type AgentRun,
  clip,
  escapeControls,
  formatArguments,
  formatCost,
  formatDuration,
  formatLimits,
  formatOutcome,
  formatScore,
  formatUsage,
  oneLine,
  plural,
  targetName,
} from '@evalfarm/shared';
import { indent, styled, table } from './text.ts';

type Quote = (title: string, text: string | undefined) => string[];

const SHORT_CHARS = 1500;

export function renderTrial(trial: TrialDetail, full: boolean): string {
  const quote: Quote = (title, text) =>
    text?.trim()
      ? [
          `${styled('dim', title)}\n${indent(escapeControls(full ? text.trimEnd() : clip(text.trimEnd(), SHORT_CHARS)), 2)}`,
        ]
      : [];
  const sections = [
    renderOverview(trial),
    renderChecks(trial),
    ...trial.trace.map((turn, index) => renderTurn(turn, `Turn ${index + 1}`, quote)),
    ...trial.sideCalls.map((call) => renderTurn(call, `Side call to ${oneLine(call.model)}`, quote)),
    ...trial.acts.map((agentRun) => renderAgentRun(agentRun, trial.trace.length > 0, quote)),
    renderAttempts(trial),
  ];
  return sections.filter(Boolean).join('\n\n');
}

function renderOverview(trial: TrialDetail): string {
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
  } = trial;
  const judge = trial.checks.find((check) => check.judge)?.judge;
  const rows: [string, string | null | false][] = [
    ['trial', trial.trial],
    ['test', `${trial.suite}/${trial.test}, repeat ${trial.repeat}`],
    ['target', targetName(trial) + (trial.scripted ? ' (scripted: the mock provider answered)' : '')],
    ['status', trial.status],
    ['score', trial.score !== null && `${formatScore(trial.score)}, ${trial.passed ? 'passed' : 'failed'}`],
    ['ended', ended],
    ['regrade of', regradeOf],
    ['reused from', trial.reused ? (trial.workOf ?? null) : null],
    ['regraded in', regrades.join(', ')],
    ['error', error && `${error.kind}: ${error.message}`],
    ...trial.notes.map((note): [string, string] => ['note', note]),
    [
      'time',
      durationMs !== null &&
        formatDuration(durationMs) +
          (waitedMs ? `, of which ${formatDuration(waitedMs)} waiting for the provider` : ''),
    ],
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

function renderChecks({ checks }: TrialDetail): string {
  return checks
    .map(({ name, score, weight, reason, output, threw }) => {
      const lines = [reason, output && !reason?.includes(output) && `output: ${output}`].filter(Boolean).join('\n');
      const mark = score === 1 ? styled('green', '✓') : styled('red', '✗');
      const remarks = [
        score > 0 && score < 1 && formatScore(score),
        weight === 0 && 'guard',
        threw && threw !== 'Error' && `threw ${oneLine(threw)}`,
      ]
        .filter(Boolean)
        .join(', ');
      return `${mark} ${escapeControls(name)}${remarks ? ` (${remarks})` : ''}${lines ? `\n${indent(escapeControls(lines), 4)}` : ''}`;
    })
    .join('\n');
}

function renderTurn(turn: Turn, title: string, quote: Quote): string {
  return [
    styled('bold', `${title}: ${turn.stop_reason}, ${formatUsage(turn.usage)}, ${formatDuration(turn.durationMs)}`),
    ...turn.input.flatMap(({ role, text }) => quote(role, text)),
    ...quote('reasoning', turn.reasoning),
    ...quote('assistant', turn.text),
    ...turn.toolCalls.flatMap((call) => quote(`calls ${oneLine(call.name)}`, formatArguments(call.arguments))),
  ].join('\n');
}

/** Leaves out the prompt and the answer if the trial has turns, since those already show them. */
function renderAgentRun({ step, prompt, answer, agent, run }: AgentRun, hasTurns: boolean, quote: Quote): string {
  const parts = [
    ...quote('prompt', hasTurns ? '' : prompt),
    ...quote("the agent's stdout", hasTurns && agent.stdout.trim() === answer.trim() ? '' : agent.stdout),
    ...quote("the agent's stderr", agent.stderr),
    ...quote(`stdout of the test's run (exit ${run?.exitCode})`, run?.stdout),
    ...quote(`stderr of the test's run (exit ${run?.exitCode})`, run?.stderr),
  ];
  return parts.length > 0 ? [styled('bold', `Step ${step}`), ...parts].join('\n') : '';
}

function renderAttempts({ history }: TrialDetail): string {
  if (history.length < 2) return '';
  const rows = history.map(({ worker, startedAt, result }, index) => {
    return [
      String(index + 1),
      new Date(startedAt).toISOString(),
      escapeControls(worker),
      formatOutcome(result?.outcome),
    ];
  });
  return `${styled('bold', 'Attempts')} (see one with --attempt N)\n${table(rows)}`;
}
