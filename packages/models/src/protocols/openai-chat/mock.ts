import { type Encoder, jsonText, type ScriptedError, type ScriptedReply, splitInTwo } from '../../mock/encoder.ts';
import type { ChatDialect, MockRequest } from '../../mock/script.ts';
import { gemini } from '../gemini/mock.ts';

interface ToolCall {
  id: string;
  type: 'function';
  function: { name: string; arguments: string };
}

function finishOf(reply: ScriptedReply, dialect: ChatDialect): object {
  const { finishReason, nativeFinishReason, cutShort, toolCalls } = reply;
  const reason = finishReason ?? (cutShort ? 'length' : toolCalls.length > 0 ? 'tool_calls' : 'stop');
  return {
    finish_reason: reason,
    native_finish_reason: dialect === 'openrouter' ? (nativeFinishReason ?? reason) : undefined,
  };
}

function usageOf({ usage }: ScriptedReply, dialect: ChatDialect): object | undefined {
  if (!usage) return undefined;
  const { input, output, cached = 0, cacheWrite, reasoning = 0 } = usage;
  return {
    prompt_tokens: input,
    total_tokens: input + output,
    prompt_tokens_details: { cached_tokens: cached, cache_write_tokens: cacheWrite },
    // Google counts reasoning only in the total.
    ...(dialect === 'google'
      ? { completion_tokens: output - reasoning }
      : { completion_tokens: output, completion_tokens_details: { reasoning_tokens: reasoning } }),
    ...usage.extra,
  };
}

/** OpenRouter's `reasoning_details`, as it gives them for Gemini. */
function reasoningDetails({ id, reasoning, toolCalls }: ScriptedReply): object[] {
  if (!reasoning) return [];
  const format = 'google-gemini-v1';
  return [
    ...(reasoning.text ? [{ type: 'reasoning.text', text: reasoning.text, format, index: 0 }] : []),
    { type: 'reasoning.encrypted', data: reasoning.signature, id: toolCalls[0]?.id ?? id, format, index: 0 },
  ];
}

function reasoningFields(reply: ScriptedReply, dialect: ChatDialect): object | undefined {
  if (!reply.reasoning || ['openai', 'anthropic', 'google'].includes(dialect)) return undefined;
  const { text } = reply.reasoning;
  if (dialect === 'openrouter') return { reasoning: text || null, reasoning_details: reasoningDetails(reply) };
  return dialect === 'ollama' ? { reasoning: text } : { reasoning_content: text };
}

function callsOf({ toolCalls, reasoning }: ScriptedReply, dialect: ChatDialect): ToolCall[] {
  return toolCalls.map(({ id, name, arguments: input }, index) => ({
    id,
    type: 'function',
    function: { name, arguments: jsonText(input) },
    ...(dialect === 'google' &&
      reasoning &&
      index === 0 && { extra_content: { google: { thought_signature: reasoning.signature } } }),
  }));
}

function envelope({ id }: ScriptedReply, model: string, object: string): object {
  return { id: `chatcmpl-${id}`, object, created: Math.floor(Date.now() / 1000), model };
}

function chunk(reply: ScriptedReply, { model }: MockRequest, delta: object, finish?: object): object {
  const choices = [{ index: 0, delta, logprobs: null, finish_reason: null, ...finish }];
  return { ...envelope(reply, model, 'chat.completion.chunk'), choices };
}

export function openaiError({ status, message, code, param }: ScriptedError): { error: object } {
  const usual = status >= 500 ? 'server_error' : 'invalid_request_error';
  const type = status === 429 ? (code ?? 'requests') : usual;
  return {
    error: { message, type, param: param ?? null, code: code ?? (status === 429 ? 'rate_limit_exceeded' : null) },
  };
}

/** A duration as OpenAI writes it: "20ms", "1.5s" or "6m0s". */
function durationText(ms: number): string {
  if (ms < 1000) return `${ms}ms`;
  return `${ms >= 60_000 ? `${Math.floor(ms / 60_000)}m` : ''}${(ms % 60_000) / 1000}s`;
}

export const openaiChat: Encoder = {
  whole(reply, { model, dialect }) {
    const calls = callsOf(reply, dialect);
    const message = {
      role: 'assistant',
      content: reply.text || null,
      refusal: reply.refusal ?? null,
      ...reasoningFields(reply, dialect),
      tool_calls: calls.length > 0 ? calls : undefined,
    };
    const choices = [{ index: 0, message, logprobs: null, ...finishOf(reply, dialect) }];
    return { ...envelope(reply, model, 'chat.completion'), choices, usage: usageOf(reply, dialect) };
  },

  stream(reply, request) {
    const { dialect, body } = request;
    const reasoning = reasoningFields(reply, dialect);
    const deltas = [
      { role: 'assistant', content: '' },
      ...(reasoning ? [reasoning] : []),
      ...splitInTwo(reply.text).map((content) => ({ content })),
      ...splitInTwo(reply.refusal ?? '').map((refusal) => ({ refusal })),
      ...callsOf(reply, dialect).flatMap((call, index) => [
        { tool_calls: [{ index, ...call, function: { ...call.function, arguments: '' } }] },
        ...splitInTwo(call.function.arguments).map((piece) => ({
          tool_calls: [{ index, function: { arguments: piece } }],
        })),
      ]),
    ];
    const asksForUsage = (body.stream_options as { include_usage?: boolean } | undefined)?.include_usage;
    const usage = (asksForUsage || dialect === 'openrouter') && usageOf(reply, dialect);
    return {
      opening: [],
      output: deltas.map((delta) => ({ data: chunk(reply, request, delta) })),
      ending: [
        chunk(reply, request, {}, finishOf(reply, dialect)),
        ...(usage ? [{ ...chunk(reply, request, {}), choices: [], usage }] : []),
        '[DONE]',
      ].map((data) => ({ data })),
    };
  },

  keepAlive: ({ dialect }) => ({ comment: dialect === 'openrouter' ? 'OPENROUTER PROCESSING' : 'keep-alive' }),

  error(error, request) {
    const { status, message, code } = error;
    if (request.dialect === 'openrouter') return { error: { message, code: status } };
    // Google's endpoint wraps its native error in a list.
    if (request.dialect === 'google') return [gemini.error(error, request)];
    if (request.dialect === 'llama.cpp')
      return {
        error: { code: status, message, type: code ?? (status >= 500 ? 'server_error' : 'invalid_request_error') },
      };
    return openaiError(error);
  },

  streamError(error, reply, request) {
    const [body] = [openaiChat.error(error, request)].flat();
    const finish =
      request.dialect === 'openrouter' && chunk(reply, request, { content: '' }, { finish_reason: 'error' });
    const given = error.body ?? body;
    return [{ data: typeof given === 'string' ? given : { ...finish, ...given } }];
  },

  rateLimitHeaders: ({ requests, tokens }) =>
    Object.fromEntries(
      Object.entries({ requests, tokens }).flatMap(([kind, given]) =>
        given
          ? [
              [`x-ratelimit-limit-${kind}`, String(given.limit)],
              [`x-ratelimit-remaining-${kind}`, String(given.remaining)],
              [`x-ratelimit-reset-${kind}`, durationText(given.resetMs ?? 60_000)],
            ]
          : [],
      ),
    ),
};
