// The texts of a trial that a search reads, and where on the trial's page each is.
import type { AgentRun, CheckLog, Flag, Message, Trace, Turn } from '@evalfarm/shared';
import { blobJson, parseCheckLogs, trialId } from '@evalfarm/shared';
import { trialDetail } from '../reports/trial-detail.ts';
import { liveTraceOf } from '../store/live-traces.ts';
import { type TrialOutcome, trialOutcomes } from '../store/outcomes.ts';
import type { Run } from '../store/runs.ts';
import { evidenceOf } from '../store/search-index/queries.ts';
import type { Store } from '../store/store.ts';

/** The index knows a place by its position here. */
export const PLACES = ['conversation', 'commands', 'outputs', 'reasons'] as const;
export type Place = (typeof PLACES)[number];

export interface Passage {
  place: Place;
  /** From 1. A command's output belongs to the turn that gave the command. Null for a text outside the turns. */
  turn: number | null;
  /** Whose text it is, such as "assistant", a tool's name or a check's. */
  source: string;
  text: string;
}

export interface TrialTexts extends Trace, Pick<TrialOutcome, 'checks' | 'error' | 'ended' | 'notes' | 'overrides'> {
  unanswered: Message[];
  checkLogs: CheckLog[];
  flags: Flag[];
}

const TOOLS_IN_TEXT = '(?:shell|bash|tmux|ipython|save|append|patch|read)';
/** An agent such as gptme calls no tool, and runs these blocks of the model's text. */
const BLOCK = new RegExp(
  `(^\`\`\`${TOOLS_IN_TEXT}\\b[^]*?(?:^\`\`\`|(?![^]))|<tool-use>[^]*?(?:</tool-use>|(?![^])))`,
  'm',
);

export function outcomeOfTrial(store: Store, run: string, number: number): TrialOutcome | undefined {
  return [...trialOutcomes(store, run, 'finished', [number])][0];
}

/** Undefined if the trial has just been deleted or rerun. */
export function textsOfFinished(store: Store, run: string, number: number): TrialTexts | undefined {
  const outcome = outcomeOfTrial(store, run, number);
  if (!outcome) return undefined;
  const { attempt = '', trace = '', checkLogs = '', flags = [] } = evidenceOf(store, outcome.id);
  const blob = store.blob(trace);
  return {
    ...outcome,
    ...(blob ? { ...(blobJson(blob) as Trace), unanswered: [] } : liveTraceOf(store, attempt)),
    notes: outcome.notes ?? [],
    checkLogs: parseCheckLogs(store.blob(checkLogs)),
    flags,
  };
}

/** What `show` has of a trial without a result. */
export function textsSoFar(store: Store, run: Run, number: number): TrialTexts {
  const { trace, ...detail } = trialDetail(store, trialId(run.id, number), undefined, run).detail;
  return { ...detail, turns: trace };
}

/** The values alone, with no JSON escapes. A list of words, as codex gives a command, is one line. */
function argumentText(value: unknown): string {
  if (typeof value !== 'object' || value === null) return String(value ?? '');
  const isWords = Array.isArray(value) && value.every((one) => typeof one === 'string');
  return Object.values(value)
    .map(argumentText)
    .join(isWords ? ' ' : '\n');
}

function runsBlocks(turn: Turn | undefined, next: Pick<Turn, 'step'> | undefined): boolean {
  return turn !== undefined && turn.toolCalls.length === 0 && next?.step === turn.step && BLOCK.test(turn.text);
}

/** System prompts are left out: each is the same in every trial of its agent, and would match in all or none. */
function* ofInput(
  { step, input }: Pick<Turn, 'step' | 'input'>,
  turn: number | null,
  previous?: Turn,
): Generator<Passage> {
  const answersBlocks = runsBlocks(previous, { step });
  for (const { role, text, toolCallId } of input) {
    const call = previous?.toolCalls.find(({ id }) => id === toolCallId);
    if (call && turn) yield { place: 'outputs', turn: turn - 1, source: call.name, text };
    else if (role === 'tool' || (answersBlocks && role !== 'assistant'))
      yield { place: 'outputs', turn, source: 'tool', text };
    else if (role !== 'system') yield { place: 'conversation', turn, source: role, text };
  }
}

function* ofReply(
  { reasoning = '', text, toolCalls }: Turn,
  turn: number | null,
  hasBlocks = false,
): Generator<Passage> {
  yield { place: 'conversation', turn, source: 'reasoning', text: reasoning };
  for (const [index, part] of (hasBlocks ? text.split(BLOCK) : [text]).entries())
    yield { place: index % 2 ? 'commands' : 'conversation', turn, source: 'assistant', text: part };
  for (const { name, arguments: given } of toolCalls)
    for (const text of [argumentText(given), name]) yield { place: 'commands', turn, source: name, text };
}

/** The turns, if there are any, have the prompt and the answer already. */
function* ofAgentRun({ prompt, answer, agent, run }: AgentRun, hasTurns: boolean): Generator<Passage> {
  if (!hasTurns) yield { place: 'conversation', turn: null, source: 'prompt', text: prompt };
  const isAnswer = agent.stdout.trim() === answer.trim();
  if (!hasTurns && !isAnswer) yield { place: 'conversation', turn: null, source: 'answer', text: answer };
  for (const stream of ['stdout', 'stderr'] as const) {
    if (!(hasTurns && isAnswer && stream === 'stdout'))
      yield { place: 'outputs', turn: null, source: `the agent's ${stream}`, text: agent[stream] };
    if (run) yield { place: 'outputs', turn: null, source: `${stream} of the test's run`, text: run[stream] };
  }
}

function* ofGrading({ checks, checkLogs, error, notes, flags, overrides = [] }: TrialTexts): Generator<Passage> {
  const overridden = new Set(overrides.map(({ check }) => check));
  const sourceOf = (check: string): string => `${overridden.has(check) ? 'overridden ' : ''}check ${check}`;
  if (error) yield { place: 'reasons', turn: null, source: `${error.kind} error`, text: error.message };
  for (const { name, reason, output = '' } of checks) {
    yield { place: 'reasons', turn: null, source: sourceOf(name), text: reason ?? '' };
    yield { place: 'outputs', turn: null, source: sourceOf(name), text: output };
  }
  // An overridden check has the override's reason in place of its own.
  for (const { check, reason, original } of overrides)
    yield check === null
      ? { place: 'reasons', turn: null, source: 'override of the whole trial', text: reason }
      : { place: 'reasons', turn: null, source: sourceOf(check), text: original.reason ?? '' };
  for (const { check, entries } of checkLogs)
    for (const { kind, text } of entries)
      yield { place: kind === 'reason' ? 'reasons' : 'outputs', turn: null, source: sourceOf(check), text };
  for (const text of notes) yield { place: 'reasons', turn: null, source: 'note', text };
  for (const { kind, message } of flags)
    yield { place: 'reasons', turn: null, source: 'flag', text: `${kind}: ${message}` };
}

export function* passagesOf(texts: TrialTexts): Generator<Passage> {
  const { turns, unanswered, sideCalls, acts } = texts;
  const last = turns.at(-1);
  const open = { step: last?.step ?? 1, input: unanswered };
  for (const [index, turn] of turns.entries()) {
    yield* ofInput(turn, index + 1, turns[index - 1]);
    yield* ofReply(turn, index + 1, runsBlocks(turn, turns[index + 1] ?? (unanswered.length > 0 ? open : undefined)));
  }
  for (const passage of ofInput(open, turns.length + 1, last))
    yield passage.turn === turns.length ? passage : { ...passage, turn: null };
  for (const call of sideCalls)
    for (const passage of [...ofInput(call, null), ...ofReply(call, null)]) yield { ...passage, source: 'side call' };
  for (const act of acts) yield* ofAgentRun(act, turns.length > 0);
  yield* ofGrading(texts);
}
