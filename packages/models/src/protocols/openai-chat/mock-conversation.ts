import { openrouterUpstreamError } from '../../mock/error-replies.ts';
import { blocksOfMessage, type Prompt } from '../../mock/prompt-cache.ts';
import { Rejection } from '../../mock/rules.ts';
import type { MockRequest } from '../../mock/script.ts';
import type { SentReplies } from '../../mock/sent-replies.ts';
import { assertBreakpoints, markedPrompt } from '../anthropic-messages/mock-conversation.ts';
import { signatureProblem } from '../gemini/mock-conversation.ts';
import { openaiPrompt } from './mock-openai.ts';
import type { AssistantMessage, ChatRequest } from './mock-schema.ts';

function assertCallsAnswered({ messages }: ChatRequest): void {
  const open = new Set<string>();
  function assertNoneOpen(): void {
    if (open.size === 0) return;
    throw new Rejection(
      `An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. The following tool_call_ids did not have response messages: ${[...open].join(', ')}`,
      { param: 'messages' },
    );
  }
  for (const [index, message] of messages.entries()) {
    if (message.role !== 'tool') assertNoneOpen();
    else if (!open.delete(message.tool_call_id))
      throw new Rejection(
        "Invalid parameter: messages with role 'tool' must be a response to a preceeding message with 'tool_calls'.",
        { param: `messages.[${index}].role` },
      );
    if (message.role !== 'assistant') continue;
    const { content, tool_calls, function_call, refusal, audio } = message;
    if ((content ?? tool_calls ?? function_call ?? refusal ?? audio) == null)
      throw new Rejection("Invalid value for 'content': expected a string, got null.", {
        param: `messages.[${index}].content`,
      });
    for (const { id } of tool_calls ?? []) open.add(id);
  }
  assertNoneOpen();
}

function assertReasoningReturned(message: AssistantMessage, { dialect }: MockRequest, sent: SentReplies): void {
  const [call] = message.tool_calls ?? [];
  if (call?.type !== 'function') return;
  const { name } = call.function;
  const reply = sent.withCall(call.id);
  if (dialect === 'deepseek' && reply?.reasoning?.text && message.reasoning_content !== reply.reasoning.text)
    throw new Rejection('The `reasoning_content` in the thinking mode must be passed back to the API.');
  if (dialect === 'google') {
    const problem = signatureProblem(name, call.extra_content?.google?.thought_signature, reply, sent);
    if (problem) throw new Rejection(problem);
  }
  if (dialect === 'openrouter') {
    const encrypted = message.reasoning_details?.find(({ type }) => type === 'reasoning.encrypted');
    // OpenRouter finds the signature of a call by the call's id.
    const problem = signatureProblem(name, encrypted?.id === call.id ? String(encrypted.data) : undefined, reply, sent);
    const raw = { error: { code: 400, message: problem, status: 'INVALID_ARGUMENT' } };
    if (problem) throw new Rejection(problem, { body: openrouterUpstreamError(400, raw, 'Google AI Studio') });
  }
}

export function assertConversation(request: MockRequest, sent: SentReplies): void {
  const body = request.body as ChatRequest;
  assertCallsAnswered(body);
  for (const message of body.messages.slice(body.messages.findLastIndex(({ role }) => role === 'user') + 1))
    if (message.role === 'assistant') assertReasoningReturned(message, request, sent);
  if (isClaudeAtOpenrouter(request)) assertBreakpoints(promptOf(request));
}

function isClaudeAtOpenrouter({ dialect, model }: MockRequest): boolean {
  return dialect === 'openrouter' && /^~?anthropic\//.test(model);
}

export function promptOf(request: MockRequest): Prompt {
  const body = request.body as ChatRequest;
  const messages = body.messages.flatMap(
    ({ cache_control, ...message }: { content?: unknown; cache_control?: unknown }) => {
      const parts = blocksOfMessage(message);
      // OpenRouter moves a message's marker to its last part.
      return parts.with(-1, { cache_control, ...parts.at(-1) });
    },
  );
  const blocks = [...(body.tools ?? []), ...messages];
  if (request.dialect === 'anthropic') return { blocks, breakpoints: [] };
  return isClaudeAtOpenrouter(request) ? markedPrompt(blocks, request.body) : openaiPrompt(blocks, body);
}
