import type { ProtocolName, ToolCall } from '@evalfarm/shared';
import { tryJson } from '@evalfarm/shared/text';
import { type AnthropicReply, assembleAnthropic } from '../../wire/anthropic-stream.ts';
import { assembleChat, type ChatReply } from '../../wire/chat-stream.ts';
import type { Tool } from './tools.ts';

export interface Conversation {
  system: string;
  tools: Tool[];
  /** In the dialect's own shape. */
  messages: object[];
}

/** How the built-in agent speaks one protocol. */
export interface Dialect {
  path: string;
  headers: Record<string, string>;
  request(conversation: Conversation): object;
  assemble(events: unknown[]): unknown;
  read(reply: unknown): { message: object; text: string; calls: ToolCall[] };
  prompt(text: string): object;
  results(results: { id: string; text: string }[]): object[];
}

/** Anthropic demands a figure. */
const MAX_OUTPUT_TOKENS = 16_384;

const anthropic: Dialect = {
  path: '/messages',
  headers: { 'anthropic-version': '2023-06-01' },
  request({ system, tools, messages }) {
    const last = messages.at(-1) as { content: object[] };
    // The mark lets the next call read everything before it from the provider's cache.
    const marked = last.content.with(-1, { ...last.content.at(-1), cache_control: { type: 'ephemeral' } });
    return {
      max_tokens: MAX_OUTPUT_TOKENS,
      system,
      tools: tools.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters })),
      messages: messages.with(-1, { ...last, content: marked }),
    };
  },
  assemble: assembleAnthropic,
  read(reply) {
    // The API refuses to be sent back an empty text, or an empty message.
    const blocks = (reply as AnthropicReply).content.filter((block) => block.type !== 'text' || block.text?.trim());
    return {
      message: { role: 'assistant', content: blocks.length > 0 ? blocks : '(no reply)' },
      text: blocks.map(({ text }) => text ?? '').join(''),
      calls: blocks
        .filter(({ type }) => type === 'tool_use')
        .map(({ id = '', name = '', input }) => ({ id, name, arguments: input })),
    };
  },
  prompt: (text) => ({ role: 'user', content: [{ type: 'text', text }] }),
  results: (results) => [
    { role: 'user', content: results.map(({ id, text }) => ({ type: 'tool_result', tool_use_id: id, content: text })) },
  ],
};

const chat: Dialect = {
  path: '/chat/completions',
  headers: {},
  request: ({ system, tools, messages }) => ({
    stream_options: { include_usage: true },
    tools: tools.map(({ name, description, parameters }) => ({
      type: 'function',
      function: { name, description, parameters },
    })),
    messages: [{ role: 'system', content: system }, ...messages],
  }),
  assemble: assembleChat,
  read(reply) {
    const { message } = (reply as ChatReply).choices[0];
    const calls = (message.tool_calls ?? []).map(({ id, function: called }) => ({
      id,
      name: called.name,
      arguments: tryJson(called.arguments || '{}'),
    }));
    return { message: { ...message, content: message.content ?? '' }, text: message.content ?? '', calls };
  },
  prompt: (text) => ({ role: 'user', content: text }),
  results: (results) => results.map(({ id, text }) => ({ role: 'tool', tool_call_id: id, content: text })),
};

export const DIALECTS: Record<ProtocolName, Dialect> = { 'anthropic-messages': anthropic, 'openai-chat': chat };
