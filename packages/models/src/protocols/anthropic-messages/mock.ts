import { type Encoder, eventOf, jsonText, type ScriptedReply, splitInTwo } from '../../mock/encoder.ts';

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  504: 'timeout_error',
  529: 'overloaded_error',
};

/** A content block, whole and as a stream builds it. */
interface Block {
  whole: object;
  start: object;
  deltas: object[];
}

function reasoningBlock({ text, signature, isRedacted }: NonNullable<ScriptedReply['reasoning']>): Block {
  const redacted = { type: 'redacted_thinking', data: signature };
  if (isRedacted) return { whole: redacted, start: redacted, deltas: [] };
  return {
    whole: { type: 'thinking', thinking: text, signature },
    start: { type: 'thinking', thinking: '', signature: '' },
    deltas: [
      ...splitInTwo(text).map((thinking) => ({ type: 'thinking_delta', thinking })),
      { type: 'signature_delta', signature },
    ],
  };
}

function textBlock(text: string): Block {
  return {
    whole: { type: 'text', text },
    start: { type: 'text', text: '' },
    deltas: splitInTwo(text).map((text) => ({ type: 'text_delta', text })),
  };
}

function callBlock({ id, name, arguments: input }: ScriptedReply['toolCalls'][number]): Block {
  const start = { type: 'tool_use', id, name, input: {}, caller: { type: 'direct' } };
  return {
    whole: { ...start, input },
    start,
    deltas: splitInTwo(jsonText(input)).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
  };
}

function blocksOf({ reasoning, text, toolCalls }: ScriptedReply): Block[] {
  return [
    ...(reasoning ? [reasoningBlock(reasoning)] : []),
    ...(text ? [textBlock(text)] : []),
    ...toolCalls.map(callBlock),
  ];
}

function stopOf({ finishReason, refusal, cutShort, toolCalls }: ScriptedReply): object {
  const usual = cutShort ? 'max_tokens' : toolCalls.length > 0 ? 'tool_use' : 'end_turn';
  const reason = finishReason ?? (refusal ? 'refusal' : usual);
  return {
    stop_reason: reason,
    stop_details: reason === 'refusal' ? { type: 'refusal', category: null, explanation: refusal ?? null } : null,
    stop_sequence: null,
    container: null,
  };
}

/** The counts that both `message_start` and `message_delta` carry. */
function countsOf({ usage }: ScriptedReply): object | undefined {
  if (!usage) return undefined;
  const { input, output, cached = 0, cacheWrite = 0, reasoning } = usage;
  return {
    input_tokens: input - cached - cacheWrite,
    cache_read_input_tokens: cached,
    cache_creation_input_tokens: cacheWrite,
    output_tokens: output,
    output_tokens_details: reasoning === undefined ? null : { thinking_tokens: reasoning },
    server_tool_use: null,
    ...usage.extra,
  };
}

function messageOf(reply: ScriptedReply, model: string): { usage: object | undefined } {
  const { id, usage } = reply;
  const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model, diagnostics: null };
  return {
    ...message,
    ...stopOf(reply),
    usage: usage && {
      cache_creation: { ephemeral_5m_input_tokens: usage.cacheWrite ?? 0, ephemeral_1h_input_tokens: 0 },
      service_tier: 'standard',
      inference_geo: null,
      speed: null,
      ...countsOf(reply),
    },
  };
}

export const anthropicMessages: Encoder = {
  whole: (reply, { model }) => ({ ...messageOf(reply, model), content: blocksOf(reply).map(({ whole }) => whole) }),

  stream(reply, { model }) {
    const message = messageOf(reply, model);
    const usage = message.usage && { ...message.usage, output_tokens: 1, output_tokens_details: null };
    return {
      opening: [
        eventOf('message_start', {
          message: { ...message, content: [], stop_reason: null, stop_details: null, usage },
        }),
        eventOf('ping'),
      ],
      output: blocksOf(reply).flatMap(({ start, deltas }, index) => [
        eventOf('content_block_start', { index, content_block: start }),
        ...deltas.map((delta) => eventOf('content_block_delta', { index, delta })),
        eventOf('content_block_stop', { index }),
      ]),
      ending: [eventOf('message_delta', { delta: stopOf(reply), usage: countsOf(reply) }), eventOf('message_stop')],
    };
  },

  keepAlive: () => eventOf('ping'),

  error: ({ status, message, code }) => ({
    type: 'error',
    error: { type: code ?? ERROR_TYPES[status] ?? 'api_error', message },
    request_id: null,
  }),

  streamError: (error, _reply, request) => [
    { event: 'error', data: error.body ?? anthropicMessages.error(error, request) },
  ],

  rateLimitHeaders: (limits) =>
    Object.fromEntries(
      Object.entries(limits).flatMap(([kind, { limit, remaining, resetMs = 60_000 }]) => {
        const name = `anthropic-ratelimit-${kind.replace('Tokens', '-tokens')}`;
        // The time is given in whole seconds.
        const reset = new Date(Math.ceil((Date.now() + resetMs) / 1000) * 1000).toISOString().replace('.000', '');
        return [
          [`${name}-limit`, String(limit)],
          [`${name}-remaining`, String(remaining)],
          [`${name}-reset`, reset],
        ];
      }),
    ),
};
