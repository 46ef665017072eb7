import type { ProtocolName } from '@evalfarm/shared';
import { anthropicRules } from '../protocols/anthropic-messages/mock-rules.ts';
import { geminiRules } from '../protocols/gemini/mock-rules.ts';
import { chatRules } from '../protocols/openai-chat/mock-rules.ts';
import { responsesRules } from '../protocols/openai-responses/mock-rules.ts';
import { tokensOf } from './prompt-cache.ts';
import { Rejection, type Rules } from './rules.ts';
import type { MockModel, MockOptions, MockRequest } from './script.ts';
import type { SentReplies } from './sent-replies.ts';

export const RULES: Record<ProtocolName, Rules> = {
  'anthropic-messages': anthropicRules,
  'openai-chat': chatRules,
  'openai-responses': responsesRules,
  gemini: geminiRules,
};

/** The key, from the header that the protocol names, or a bearer token. */
function keyOf({ protocol, headers }: MockRequest): string {
  const own = { 'anthropic-messages': 'x-api-key', gemini: 'x-goog-api-key' }[protocol as string] ?? 'api-key';
  return String(headers[own] ?? /^Bearer (.*)/.exec(headers.authorization ?? '')?.[1] ?? '');
}

/** Servers that imitate another provider's protocol ignore what they do not know. Only Google's does not. */
function ignoresUnknown({ protocol, dialect }: MockRequest): boolean {
  return dialect === 'anthropic' ? protocol === 'openai-chat' : dialect !== 'openai' && dialect !== 'google';
}

export function assertKeyShapeAndModel(request: MockRequest, options: MockOptions): void {
  const { keys, models = {}, rejectsOtherModels, acceptsUnknown } = options;
  const rules = RULES[request.protocol];
  const key = keyOf(request);
  if (keys && !keys.includes(key)) throw rules.wrongKey(request, key);
  rules.assertShape(request, acceptsUnknown || ignoresUnknown(request));
  if (rejectsOtherModels && !Object.hasOwn(models, request.model)) throw rules.unknownModel(request);
}

/** Throws if a request of the right shape breaks a rule of its protocol or its model. */
export function assertFollowsRules(request: MockRequest, model: MockModel, sent: SentReplies): void {
  const rules = RULES[request.protocol];
  rules.assertModelAccepts(request, model);
  rules.assertSettings(request);
  rules.assertConversation(request, sent);
  if (model.contextTokens) assertPromptFits(request, tokensOf(rules.promptOf(request)), model.contextTokens);
}

function assertPromptFits(request: MockRequest, promptTokens: number, contextTokens: number): void {
  if (request.dialect === 'ollama') return;
  if (request.dialect !== 'llama.cpp') RULES[request.protocol].assertPromptFits(request, promptTokens, contextTokens);
  else if (promptTokens > contextTokens) {
    const message = `request (${promptTokens} tokens) exceeds the available context size (${contextTokens} tokens), try increasing it`;
    const sizes = { n_prompt_tokens: promptTokens, n_ctx: contextTokens };
    throw new Rejection(message, {
      body: { error: { code: 400, message, type: 'exceed_context_size_error', ...sizes } },
    });
  }
}
