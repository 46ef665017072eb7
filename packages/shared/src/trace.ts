import * as z from 'zod';
import { blobJson } from './blob.ts';

export const usageSchema = z.object({
  /** All input tokens, including cached ones, whichever way the protocol counts them. */
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
  /** The provider gave no count, so these are estimated from the length of the text. */
  estimated: z.boolean(),
});
export type Usage = z.infer<typeof usageSchema>;

export const NO_USAGE: Usage = {
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  estimated: false,
};

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    cacheReadTokens: a.cacheReadTokens + b.cacheReadTokens,
    cacheWriteTokens: a.cacheWriteTokens + b.cacheWriteTokens,
    estimated: a.estimated || b.estimated,
  };
}

export const messageSchema = z.object({
  role: z.enum(['system', 'user', 'assistant', 'tool']),
  text: z.string(),
  toolCallId: z.string().optional(),
});
export type Message = z.infer<typeof messageSchema>;

const toolCallSchema = z.object({ id: z.string(), name: z.string(), arguments: z.unknown() });
export type ToolCall = z.infer<typeof toolCallSchema>;

/** One answered model call. */
const turnSchema = z.object({
  step: z.int(),
  model: z.string(),
  /** The messages of the request that no earlier turn has sent. */
  input: z.array(messageSchema),
  text: z.string(),
  reasoning: z.string().optional(),
  toolCalls: z.array(toolCallSchema),
  stop_reason: z.enum(['end_turn', 'tool_use', 'max_tokens', 'refusal', 'other']),
  /** The provider's own word for a stop reason of `refusal` or `other`, such as "MALFORMED_FUNCTION_CALL". */
  finishReason: z.string().optional(),
  usage: usageSchema,
  costUsd: z.number().nullable(),
  durationMs: z.number(),
});
export type Turn = z.infer<typeof turnSchema>;
export type StopReason = Turn['stop_reason'];

export const outputSchema = z.object({ stdout: z.string(), stderr: z.string(), exitCode: z.number() });

/** One prompt to the agent, with what its command and the test's `run` printed. */
const agentRunSchema = z.object({
  step: z.int(),
  prompt: z.string(),
  answer: z.string(),
  agent: outputSchema,
  /** How the agent ended. */
  ended: z.string().optional(),
  run: outputSchema.optional(),
});
export type AgentRun = z.infer<typeof agentRunSchema>;

/** The stored record of an attempt. */
export const traceSchema = z.object({
  turns: z.array(turnSchema),
  /** Calls for titles and the like, or to a side model. They count towards the cost, but not as turns. */
  sideCalls: z.array(turnSchema),
  /** One entry for each prompt that the agent was given. */
  acts: z.array(agentRunSchema),
});
export type Trace = z.infer<typeof traceSchema>;

/** An attempt that stored no trace has an empty one. */
export function parseTrace(blob: Uint8Array | undefined): Trace {
  return blob ? traceSchema.parse(blobJson(blob)) : { turns: [], sideCalls: [], acts: [] };
}
