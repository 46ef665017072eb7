import type { Turn } from '@evalfarm/shared';
import {
  type AgentRun,
  CALLS_PER_PAGE,
  type CheckLog,
  formatArguments,
  formatOutcome,
  type Message,
} from '@evalfarm/shared';
import { targetId } from '../analysis/target-scores.ts';
import { type TrialDetail, trialDetail } from '../reports/trial-detail.ts';
import type { TrialRecord } from '../reports/trial-record.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { findTrial } from '../store/trials.ts';
import { type Page, readPage } from './paging.ts';
import { outcomeOf, type TrialListItem } from './trials.ts';
import { truncate, truncateLog } from './truncate.ts';

export interface TurnView
  extends Pick<Turn, 'step' | 'model' | 'text' | 'stop_reason' | 'usage' | 'costUsd' | 'durationMs'> {
  /** The turn's number, from 1. Null for a side call, which is a model call outside the main conversation. */
  number: number | null;
  /** The input messages, except tool results, which are shown with their calls in the previous turn. */
  input: Message[];
  reasoning: string;
  toolCalls: { name: string; arguments: string; result: string | null }[];
  /** How many messages and tool calls were left out because the turn has too many to show. */
  omitted: number;
}

export interface TrialView
  extends TrialRecord,
    Pick<TrialDetail, 'state' | 'inProgress' | 'regradeOf' | 'regrades' | 'hasWorkspace' | 'checkLogs' | 'times'> {
  target: string;
  /** The outcome of the attempt that is shown. */
  outcome: TrialListItem['outcome'];
  /** Why that attempt was cut off, if it was. */
  cutOff: string | null;
  history: { worker: string; started: string; ending: string; counts: boolean; isShown: boolean }[];
  conversation: Page<TurnView>;
  /** What the model has been sent and has not answered, except tool results, which are shown with their calls. */
  unanswered: Message[];
  acts: AgentRun[];
}

const MAX_ITEMS_PER_TURN = 40;
const MAX_LOG_ENTRIES = 40;

function withoutResults(input: Message[], previous: Turn | undefined): Message[] {
  const answered = new Set(previous?.toolCalls.slice(0, MAX_ITEMS_PER_TURN).map(({ id }) => id));
  return input.filter(({ toolCallId }) => toolCallId === undefined || !answered.has(toolCallId));
}

function messageViews(messages: Message[]): Message[] {
  return messages.slice(0, MAX_ITEMS_PER_TURN).map((message) => ({ ...message, text: truncate(message.text) }));
}

function turnView(
  turn: Turn,
  number: number | null,
  previous: Turn | undefined,
  next: Pick<Turn, 'input'> | undefined,
): TurnView {
  const { step, model, stop_reason, usage, costUsd, durationMs } = turn;
  const input = withoutResults(turn.input, previous);
  // Gemini's tool calls may share an id, so each result is used once, in order.
  const results = next?.input.filter(({ toolCallId }) => toolCallId !== undefined) ?? [];
  const resultOf = (id: string): string | null => {
    const index = results.findIndex(({ toolCallId }) => toolCallId === id);
    return index < 0 ? null : truncate(results.splice(index, 1)[0]?.text ?? '');
  };
  return {
    ...{ number, step, model, stop_reason, usage, costUsd, durationMs },
    input: messageViews(input),
    reasoning: truncate(turn.reasoning ?? ''),
    text: truncate(turn.text),
    toolCalls: turn.toolCalls.slice(0, MAX_ITEMS_PER_TURN).map((call) => ({
      name: call.name,
      arguments: truncate(formatArguments(call.arguments)),
      result: resultOf(call.id),
    })),
    omitted: Math.max(0, input.length - MAX_ITEMS_PER_TURN) + Math.max(0, turn.toolCalls.length - MAX_ITEMS_PER_TURN),
  };
}

function agentRunView({ agent, run, prompt, answer, ...rest }: AgentRun): AgentRun {
  const output = (one: AgentRun['agent']): AgentRun['agent'] => ({
    ...one,
    stdout: truncate(one.stdout),
    stderr: truncate(one.stderr),
  });
  return { ...rest, prompt: truncate(prompt), answer: truncate(answer), agent: output(agent), run: run && output(run) };
}

function checkLogView({ entries, dropped, ...log }: CheckLog): CheckLog {
  const shown = entries.slice(-MAX_LOG_ENTRIES).map((entry) => ({ ...entry, text: truncateLog(entry.text) }));
  return { ...log, entries: shown, dropped: dropped + entries.length - shown.length };
}

/** Reads the trace once, and returns a function that gives any page of it. */
export function trialPages(store: Store, id: string, attempt?: number, run?: Run): (page: number) => TrialView {
  const { detail, result } = trialDetail(store, id, attempt, run);
  const { trace, sideCalls, acts, history, unanswered, shownAttempt, ...record } = detail;
  const countedAttempt = findTrial(store, record.trial).result?.attempt;
  const calls = [...trace, ...sideCalls];
  const callView = (turn: Turn, index: number): TurnView =>
    index < trace.length
      ? turnView(turn, index + 1, trace[index - 1], trace[index + 1] ?? { input: unanswered })
      : turnView(turn, null, undefined, undefined);
  const showsUncountedAttempt = attempt !== undefined && !(result && result.attempt === countedAttempt);
  const shown = history[(shownAttempt ?? 0) - 1];
  const attemptState = result?.outcome.status ?? (shown?.state === 'running' ? 'running' : 'cut-off');
  return (page) => ({
    ...record,
    // Checks of an imported trial were stored with no size limit, so their text is truncated here.
    checks: record.checks.map(({ reason, output, ...check }) => ({
      ...check,
      reason: reason && truncate(reason),
      output: output && truncate(output),
    })),
    flags: record.flags.map((flag) => ({ ...flag, message: truncate(flag.message) })),
    error: record.error && { ...record.error, message: truncate(record.error.message) },
    target: targetId(record),
    outcome: outcomeOf(showsUncountedAttempt ? { ...record, state: attemptState } : record),
    cutOff: shown && attemptState === 'cut-off' ? formatOutcome(result?.outcome, shown.state) : null,
    history: history.map((one) => ({
      worker: one.worker,
      started: new Date(one.startedAt).toISOString(),
      ending: formatOutcome(one.result?.outcome, one.state),
      counts: one.id === countedAttempt,
      isShown: one === shown,
    })),
    conversation: readPage(calls.length, page, CALLS_PER_PAGE, (start, end) =>
      calls.slice(start, end).map((turn, offset) => callView(turn, start + offset)),
    ),
    unanswered: messageViews(withoutResults(unanswered, trace.at(-1))),
    acts: acts.map(agentRunView),
    checkLogs: record.checkLogs.map(checkLogView),
  });
}

export function trialView(store: Store, id: string, { attempt, page }: { attempt?: number; page: number }): TrialView {
  return trialPages(store, id, attempt)(page);
}
