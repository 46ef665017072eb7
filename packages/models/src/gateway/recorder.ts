import {
  addUsage,
  clip,
  hashOf,
  MAX,
  type Message,
  NO_USAGE,
  type ProtocolName,
  type Responder,
  type ToolCall,
  type Turn,
  tryJson,
  type Usage,
} from '@evalfarm/shared';
import type { Pricer } from '../prices.ts';
import { CONTINUATION, type Reply } from '../protocols/protocol.ts';
import { type CallTraits, splitCalls } from './side-calls.ts';

const CHARS_PER_TOKEN = 4;
/** A router may name another model in every reply. */
const MAX_RESPONDERS = 50;
const CHARS_ONCE_TRACE_IS_FULL = 2000;

export interface Call {
  step: number;
  model: string;
  protocol: ProtocolName;
  traits: CallTraits;
  messages: Message[];
  requestBytes: number;
  reply: Reply;
  /** Takes the provider's key out of a text. */
  redact?(text: string): string;
  durationMs: number;
}

type Request = Pick<Call, 'model' | 'traits' | 'messages'>;

/** Builds an attempt's trace and its token count from the calls that pass through the gateway. */
export class Recorder {
  usage: Usage = NO_USAGE;
  /** The cost of the complete replies. Replies that broke off are left out, since they are not the agent's fault. */
  answeredUsd = 0;
  /** The mock provider answered. */
  scripted = false;
  /** Each id that the provider has returned for a model's name. */
  readonly responders = new Map<string, Pick<Responder, 'model' | 'protocol' | 'id'>>();
  private readonly recorded: { traits: CallTraits; turn: Turn }[] = [];
  private chars = 0;
  private readonly timesSeen = new Map<string, number>();
  private lastRequest: (Request & { newMessages?: Message[] }) | undefined;

  constructor(
    private readonly price: Pricer,
    private readonly onSpend: (usage: Usage, costUsd: number | null) => void,
  ) {}

  get wasOfferedTools(): boolean {
    return this.recorded.some(({ traits }) => traits.offersTools);
  }

  calls(): { turns: Turn[]; sideCalls: Turn[] } {
    const { turns, side } = splitCalls(this.recorded);
    return { turns: turns.map(({ turn }) => turn), sideCalls: side.map(({ turn }) => turn) };
  }

  noteRequest(request: Request): void {
    this.lastRequest = { ...request };
  }

  /** The input that the next turn will have, while its call waits for a reply. */
  unanswered(): Message[] {
    const request = this.lastRequest;
    if (!request) return [];
    const { messages, model, traits } = request;
    request.newMessages ??= this.newMessages(messages, conversationKey(model, traits), new Map(this.timesSeen));
    return request.newMessages;
  }

  /** Records a call and returns its usage. A reply that broke off counts towards the cost, but not as a turn. */
  record({ step, model, protocol, traits, messages, requestBytes, reply: given, redact, durationMs }: Call): Usage {
    const bounded = { ...given, toolCalls: given.toolCalls.map(withBoundedDepth) };
    const reply = redact ? redacted(bounded, redact) : bounded;
    const usage = usageOf(reply, requestBytes);
    const costUsd = this.price(model, usage, reply.billedUsd);
    this.usage = addUsage(this.usage, usage);
    this.onSpend(usage, costUsd);
    if (reply.stopReason) this.answeredUsd += costUsd ?? 0;
    if (!reply.stopReason || reply.isUndelivered) return usage;
    if (this.lastRequest?.messages === messages) this.lastRequest = undefined;
    const responder = { model, protocol, id: reply.modelId ?? null };
    if (this.responders.size < MAX_RESPONDERS) this.responders.set(JSON.stringify(responder), responder);
    const turn = {
      step,
      model,
      input: this.newMessages(messages, conversationKey(model, traits)).map((message) => ({
        ...message,
        text: this.clipIfFull(message.text),
      })),
      text: this.clipIfFull(reply.text),
      reasoning: reply.reasoning && this.clipIfFull(reply.reasoning),
      toolCalls: reply.toolCalls.map((call) => this.clipCallIfFull(call)),
      stop_reason: reply.stopReason,
      finishReason: reply.finishReason,
      usage,
      costUsd,
      durationMs,
    };
    const start = traits.continuesReply && this.unfinishedTurn(model, traits);
    if (start) Object.assign(start, joinTurns(start, turn));
    else this.recorded.push({ traits, turn });
    return usage;
  }

  /** The conversation's last turn, if the provider has said that the rest of its reply must be asked for. */
  unfinishedTurn(model: string, traits: CallTraits): Turn | undefined {
    const key = conversationKey(model, traits);
    const last = this.recorded.findLast((call) => conversationKey(call.turn.model, call.traits) === key)?.turn;
    return last?.finishReason === CONTINUATION ? last : undefined;
  }

  /**
   * The messages that no earlier call has sent. It counts how often each occurs instead of matching a prefix, because
   * agents rewrite and drop parts of their history.
   */
  private newMessages(messages: Message[], conversation: string, timesSeen = this.timesSeen): Message[] {
    const timesInRequest = new Map<string, number>();
    return messages.filter((message) => {
      // After the first call, assistant messages only repeat replies that the trace already has.
      if (message.role === 'assistant' && this.recorded.length > 0) return false;
      const key = hashOf(conversation + JSON.stringify(message));
      const times = (timesInRequest.get(key) ?? 0) + 1;
      timesInRequest.set(key, times);
      if (times <= (timesSeen.get(key) ?? 0)) return false;
      timesSeen.set(key, times);
      return true;
    });
  }

  private clipIfFull(text: string): string {
    this.chars += text.length;
    return this.chars > MAX.traceChars ? clip(text, CHARS_ONCE_TRACE_IS_FULL) : text;
  }

  /** Arguments that have to be clipped become the text of their JSON. */
  private clipCallIfFull({ id, name, arguments: given }: ToolCall): ToolCall {
    const text = typeof given === 'string' ? given : (JSON.stringify(given) ?? '');
    const kept = this.clipIfFull(text);
    return { id: this.clipIfFull(id), name: this.clipIfFull(name), arguments: kept === text ? given : kept };
  }
}

/** One turn from a reply that came in two calls. */
function joinTurns(start: Turn, rest: Turn): Turn {
  const toolCalls = [...start.toolCalls, ...rest.toolCalls];
  return {
    ...rest,
    step: start.step,
    input: [...start.input, ...rest.input],
    text: start.text + rest.text,
    reasoning: (start.reasoning ?? '') + (rest.reasoning ?? '') || undefined,
    toolCalls,
    stop_reason: rest.stop_reason === 'end_turn' && toolCalls.length > 0 ? 'tool_use' : rest.stop_reason,
    usage: addUsage(start.usage, rest.usage),
    costUsd: start.costUsd === null || rest.costUsd === null ? null : start.costUsd + rest.costUsd,
    durationMs: start.durationMs + rest.durationMs,
  };
}

function isDeeperThan(levels: number, value: unknown): boolean {
  return (
    typeof value === 'object' &&
    value !== null &&
    (levels === 0 || Object.values(value).some((inner) => isDeeperThan(levels - 1, inner)))
  );
}

/** Replaces arguments that are nested too deeply. They can be parsed, but would fail when the trace is stored. */
function withBoundedDepth(call: ToolCall): ToolCall {
  return isDeeperThan(MAX.argumentDepth, call.arguments)
    ? { ...call, arguments: '[… nested too deeply to keep …]' }
    : call;
}

function redacted(reply: Reply, redact: (text: string) => string): Reply {
  const toolCalls = reply.toolCalls.map((call) => {
    const json = JSON.stringify(call.arguments) ?? '';
    const kept = redact(json);
    return kept === json ? call : { ...call, arguments: tryJson(kept) ?? kept };
  });
  return { ...reply, text: redact(reply.text), reasoning: reply.reasoning && redact(reply.reasoning), toolCalls };
}

/** Keeps side calls apart from turns. A side call may quote the prompt, which must still be new in the first turn. */
function conversationKey(model: string, { offersTools }: CallTraits): string {
  return `${model} ${offersTools}`;
}

function usageOf({ usage, stopReason, text, reasoning = '', toolCalls }: Reply, requestBytes: number): Usage {
  if (usage && stopReason && usage.inputTokens > 0 && usage.outputTokens > 0) return usage;
  const outputChars = text.length + reasoning.length + (toolCalls.length > 0 ? JSON.stringify(toolCalls).length : 0);
  if (usage && stopReason && usage.inputTokens > 0 && outputChars === 0) return usage;
  return {
    ...NO_USAGE,
    ...usage,
    inputTokens: usage?.inputTokens || Math.ceil(requestBytes / CHARS_PER_TOKEN),
    outputTokens: Math.max(usage?.outputTokens ?? 0, Math.ceil(outputChars / CHARS_PER_TOKEN)),
    estimated: true,
  };
}
