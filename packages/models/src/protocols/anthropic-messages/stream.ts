import { tryJson } from '@evalfarm/shared';

interface AnthropicBlock {
  text?: string;
  thinking?: string;
  input?: unknown;
}

interface AnthropicReply {
  content: AnthropicBlock[];
  stop_reason?: string | null;
  usage?: Record<string, unknown>;
}

interface StreamEvent {
  type: string;
  index: number;
  message?: AnthropicReply;
  content_block?: AnthropicBlock;
  delta?: { text?: string; thinking?: string; partial_json?: string; stop_reason?: string };
  usage?: Record<string, unknown>;
}

/** The reply that an unstreamed call would have given. A stream that broke leaves it without a stop reason. */
export function assembleAnthropic(events: unknown[]): AnthropicReply {
  const reply: AnthropicReply = { content: [] };
  const blocks = new Map<number, { block: AnthropicBlock; json: string }>();
  for (const { type, index, message, content_block, delta, usage } of events as StreamEvent[]) {
    if (type === 'message_start') reply.usage = message?.usage;
    if (content_block) blocks.set(index, { block: { ...content_block }, json: '' });
    const open = blocks.get(index);
    if (open && delta) {
      open.json += delta.partial_json ?? '';
      for (const key of ['text', 'thinking'] as const) {
        if (delta[key]) open.block[key] = (open.block[key] ?? '') + delta[key];
      }
    }
    if (type === 'message_delta') {
      reply.stop_reason = delta?.stop_reason;
      // These counts are totals. A null means that the earlier count still holds.
      const counted = Object.entries(usage ?? {}).filter(([, count]) => count !== null);
      if (usage) reply.usage = { ...reply.usage, ...Object.fromEntries(counted) };
    }
  }
  reply.content = [...blocks.values()].map(({ block, json }) =>
    json ? { ...block, input: tryJson(json) ?? json } : block,
  );
  return reply;
}
