// Harbor's Agent Trajectory Interchange Format. Its validator refuses any key that it does not know.

import { type AgentRun, jsonLine, type Trace, type Turn } from '@evalfarm/shared';
import { traceOf } from '../reports/trial-detail.ts';
import { type TrialRecord, trialRecord } from '../reports/trial-record.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { trialsOf } from '../store/trials.ts';

interface Step {
  source: 'system' | 'user' | 'agent';
  message: string;
  observation?: { results: { source_call_id?: string; content: string }[] };
  [field: string]: unknown;
}

/** Writes one trajectory per line, for each trial whose agent was prompted. */
export function* atif(store: Store, run: Run): Generator<string> {
  for (const trial of trialsOf(store, run.id)) {
    const trace = traceOf(store, trial.result);
    if (trace.acts.length > 0) yield jsonLine(trajectory(trialRecord(run, trial), trace));
  }
}

function trajectory(record: TrialRecord, { turns, acts }: Trace): object {
  const { trial, agent, agentVersion, model, usage, costUsd } = record;
  const steps = turns.length > 0 ? conversationSteps(turns) : acts.flatMap(stepsWithoutModel);
  return {
    schema_version: 'ATIF-v1.7',
    session_id: trial,
    agent: { name: agent, version: agentVersion ?? 'unknown', model_name: model ?? undefined },
    steps: steps.map((step, index) => ({ step_id: index + 1, ...step })),
    final_metrics: {
      total_prompt_tokens: usage?.inputTokens,
      total_completion_tokens: usage?.outputTokens,
      total_cached_tokens: usage?.cacheReadTokens,
      total_cost_usd: costUsd ?? undefined,
      total_steps: steps.length,
    },
    extra: { evalfarm: record },
  };
}

function stepsWithoutModel({ prompt, answer }: AgentRun): Step[] {
  return [
    { source: 'user', message: prompt },
    { source: 'agent', message: answer, llm_call_count: 0 },
  ];
}

/** The trace has a tool's result in the next turn's input. ATIF wants it on the step that called the tool. */
function conversationSteps(turns: Turn[]): Step[] {
  const steps: Step[] = [];
  const callers = new Map<string | undefined, Step>();
  for (const turn of turns) {
    for (const { role, text, toolCallId } of turn.input) {
      const caller = role === 'tool' ? callers.get(toolCallId) : undefined;
      if (caller) {
        caller.observation ??= { results: [] };
        caller.observation.results.push({ source_call_id: toolCallId, content: text });
      } else if (role === 'tool')
        steps.push({ source: 'system', message: '', observation: { results: [{ content: text }] } });
      else steps.push({ source: role === 'assistant' ? 'agent' : role, message: text });
    }
    const step = replyStep(turn);
    for (const { id } of turn.toolCalls) callers.set(id, step);
    steps.push(step);
  }
  return steps;
}

function replyStep({ model, text, reasoning, toolCalls, usage, costUsd, stop_reason }: Turn): Step {
  const calls = toolCalls.map(({ id, name, arguments: given }) => ({
    tool_call_id: id,
    function_name: name,
    arguments: typeof given === 'object' && given && !Array.isArray(given) ? given : { input: given },
  }));
  return {
    source: 'agent',
    model_name: model,
    message: text,
    reasoning_content: reasoning,
    tool_calls: calls.length > 0 ? calls : undefined,
    metrics: {
      prompt_tokens: usage.inputTokens,
      completion_tokens: usage.outputTokens,
      cached_tokens: usage.cacheReadTokens,
      cost_usd: costUsd ?? undefined,
    },
    extra: { stop_reason },
  };
}
