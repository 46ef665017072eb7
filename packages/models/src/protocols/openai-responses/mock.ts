import {
  type Encoder,
  eventOf,
  jsonText,
  type ScriptedReply,
  type ServerEvent,
  splitInTwo,
} from '../../mock/encoder.ts';
import type { MockRequest } from '../../mock/script.ts';
import { openaiChat, openaiError } from '../openai-chat/mock.ts';

/** An event's type, without "response.", and its own fields. */
type Event = [type: string, fields: object];

/** An output item, whole and as a stream builds it. */
interface Item {
  whole: { id: string; [field: string]: unknown };
  /** The fields that differ when the item is announced. */
  empty: object;
  events: Event[];
}

function reasoningItem(id: string, { text, signature }: NonNullable<ScriptedReply['reasoning']>): Item {
  const part = { type: 'summary_text', text };
  const at = { summary_index: 0 };
  return {
    whole: {
      type: 'reasoning',
      id: `rs_${id}`,
      summary: text ? [part] : [],
      encrypted_content: signature,
    },
    empty: { summary: [] },
    events: text
      ? [
          ['reasoning_summary_part.added', { ...at, part: { ...part, text: '' } }],
          ...splitInTwo(text).map((delta): Event => ['reasoning_summary_text.delta', { ...at, delta }]),
          ['reasoning_summary_text.done', { ...at, text }],
          ['reasoning_summary_part.done', { ...at, part }],
        ]
      : [],
  };
}

function messageItem({ id, text, refusal }: ScriptedReply): Item {
  const parts = [
    { type: 'output_text', field: 'text', value: text, others: { annotations: [], logprobs: [] } },
    { type: 'refusal', field: 'refusal', value: refusal ?? '', others: {} },
  ].filter(({ value }) => value);
  const content = parts.map(({ type, field, value, others }) => ({ type, [field]: value, ...others }));
  return {
    whole: { type: 'message', id: `msg_${id}`, role: 'assistant', status: 'completed', content },
    empty: { status: 'in_progress', content: [] },
    events: parts.flatMap(({ type, field, value, others: { logprobs } }, content_index): Event[] => [
      ['content_part.added', { content_index, part: { ...content[content_index], [field]: '' } }],
      ...splitInTwo(value).map((delta): Event => [`${type}.delta`, { content_index, delta, logprobs }]),
      [`${type}.done`, { content_index, [field]: value, logprobs }],
      ['content_part.done', { content_index, part: content[content_index] }],
    ]),
  };
}

function callItem({ id, name, namespace, arguments: input, isCustom }: ScriptedReply['toolCalls'][number]): Item {
  const call = { id: `fc_${id}`, call_id: id, status: 'completed' };
  if (name === 'tool_search') {
    const whole = { ...call, type: 'tool_search_call', execution: 'client', arguments: input };
    return { whole, empty: { status: 'in_progress' }, events: [] };
  }
  const text = jsonText(input);
  if (isCustom) {
    const whole = { ...call, type: 'custom_tool_call', name, namespace, input: text };
    return {
      whole,
      empty: { status: 'in_progress', input: '' },
      events: [['custom_tool_call_input.done', { input: text }]],
    };
  }
  return {
    whole: { ...call, type: 'function_call', name, namespace, arguments: text },
    empty: { status: 'in_progress', arguments: '' },
    events: [
      ...splitInTwo(text).map((delta): Event => ['function_call_arguments.delta', { delta }]),
      ['function_call_arguments.done', { name, arguments: text }],
    ],
  };
}

function itemsOf(reply: ScriptedReply): Item[] {
  return [
    ...(reply.reasoning ? [reasoningItem(reply.id, reply.reasoning)] : []),
    ...(reply.text || reply.refusal ? [messageItem(reply)] : []),
    ...reply.toolCalls.map(callItem),
  ];
}

function responseOf(reply: ScriptedReply, request: MockRequest): { status: string; [field: string]: unknown } {
  const { usage, finishReason, cutShort } = reply;
  const { model, body } = request;
  const reason = finishReason ?? (cutShort ? 'max_output_tokens' : undefined);
  return {
    id: `resp_${reply.id}`,
    object: 'response',
    created_at: Math.floor(Date.now() / 1000),
    model,
    status: reason ? 'incomplete' : 'completed',
    incomplete_details: reason ? { reason } : null,
    error: null,
    instructions: body.instructions ?? null,
    metadata: body.metadata ?? {},
    parallel_tool_calls: body.parallel_tool_calls ?? true,
    temperature: body.temperature ?? 1,
    top_p: body.top_p ?? 1,
    tool_choice: body.tool_choice ?? 'auto',
    tools: body.tools ?? [],
    output: itemsOf(reply).map(({ whole }) => whole),
    usage: usage && {
      input_tokens: usage.input,
      input_tokens_details: { cached_tokens: usage.cached ?? 0, cache_write_tokens: usage.cacheWrite ?? 0 },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: usage.reasoning ?? 0 },
      total_tokens: usage.input + usage.output,
      ...usage.extra,
    },
  };
}

function unfinished(reply: ScriptedReply, request: MockRequest, status: string): object {
  return { ...responseOf(reply, request), status, incomplete_details: null, output: [], usage: undefined };
}

function itemEvents({ whole, empty, events }: Item, output_index: number): ServerEvent[] {
  return [
    eventOf('response.output_item.added', { output_index, item: { ...whole, ...empty } }),
    ...events.map(([type, fields]) => eventOf(`response.${type}`, { item_id: whole.id, output_index, ...fields })),
    eventOf('response.output_item.done', { output_index, item: whole }),
  ];
}

export const openaiResponses: Encoder = {
  whole: responseOf,

  stream(reply, request) {
    const response = responseOf(reply, request);
    const started = { response: unfinished(reply, request, 'in_progress') };
    return {
      opening: [eventOf('response.created', started), eventOf('response.in_progress', started)],
      output: itemsOf(reply).flatMap(itemEvents),
      ending: [eventOf(`response.${response.status}`, { response })],
    };
  },

  keepAlive: () => eventOf('keepalive'),

  error: openaiError,

  streamError(error, reply, request) {
    const {
      body = openaiError(error),
      code = error.status === 429 ? 'rate_limit_exceeded' : 'server_error',
      message,
    } = error;
    return [
      typeof body === 'string' ? { event: 'error', data: body } : eventOf('error', body),
      eventOf('response.failed', { response: { ...unfinished(reply, request, 'failed'), error: { code, message } } }),
    ];
  },

  sequenceField: 'sequence_number',

  rateLimitHeaders: openaiChat.rateLimitHeaders,
};
