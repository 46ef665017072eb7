interface ChatToolCall {
  id: string;
  function: { name: string; arguments: string };
}

interface ChatMessage {
  content: string | null;
  refusal?: string;
  reasoning_content?: string;
  tool_calls?: ChatToolCall[];
}

interface ChatReply {
  choices: [{ message: ChatMessage; finish_reason: string | null; native_finish_reason?: string }];
  system_fingerprint?: unknown;
  usage?: unknown;
}

interface Chunk {
  choices?: {
    index?: number;
    finish_reason?: string | null;
    native_finish_reason?: string | null;
    delta?: {
      content?: string | null;
      refusal?: string | null;
      reasoning?: string | null;
      reasoning_content?: string | null;
      tool_calls?: { index?: number; id?: string; function?: { name?: string; arguments?: string } }[];
    };
  }[];
  system_fingerprint?: unknown;
  usage?: unknown;
}

/** The reply that an unstreamed call would have given. A stream that broke leaves it without a finish reason. */
export function assembleChat(events: unknown[]): ChatReply {
  const message: ChatMessage = { content: null };
  const reply: ChatReply = { choices: [{ message, finish_reason: null }] };
  const calls: ChatToolCall[] = [];
  const byIndex = new Map<number | undefined, ChatToolCall>();
  for (const chunk of events as Chunk[]) {
    reply.usage = chunk.usage ?? reply.usage;
    if (chunk.system_fingerprint) reply.system_fingerprint = chunk.system_fingerprint;
    const { delta, finish_reason, native_finish_reason } = chunk.choices?.find(({ index }) => !index) ?? {};
    if (finish_reason) reply.choices[0].finish_reason = finish_reason;
    if (native_finish_reason) reply.choices[0].native_finish_reason = native_finish_reason;
    if (delta?.refusal) message.refusal = (message.refusal ?? '') + delta.refusal;
    if (delta?.content) message.content = (message.content ?? '') + delta.content;
    const reasoning = delta?.reasoning_content ?? delta?.reasoning;
    if (reasoning) message.reasoning_content = (message.reasoning_content ?? '') + reasoning;
    for (const { index, id, function: part } of delta?.tool_calls ?? []) {
      let call = byIndex.get(index);
      // Some servers give every call the same index, or none, so a new id also starts a new call.
      if (!call || (id && id !== call.id)) {
        call = { id: id || `call_${calls.length}`, function: { name: '', arguments: '' } };
        byIndex.set(index, call);
        calls.push(call);
      }
      call.function.name ||= part?.name ?? '';
      call.function.arguments += part?.arguments ?? '';
    }
  }
  if (calls.length > 0) message.tool_calls = calls;
  return reply;
}
