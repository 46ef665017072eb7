import {
  addUsage,
  clip,
  hashOf,
  MAX,
  type Message,
  NO_USAGE,
  type Pricer,
  type Turn,
  type Usage,
} from '@evalfarm/shared';
import { type Purpose, splitCalls } from './open-act.ts';
import type { Reply } from './protocols/protocol.ts';

const CHARS_PER_TOKEN = 4;
const CHARS_ONCE_FULL = 2000;

export interface Call {
  step: number;
  model: string;
  purpose: Purpose;
  messages: Message[];
  requestBytes: number;
  reply: Reply;
  durationMs: number;
}

/** Builds an attempt's trace and its token count from the calls that pass through the gateway. */
export class Recorder {
  usage: Usage = NO_USAGE;
  /** Of the calls whose price is known. */
  costUsd = 0;
  /** The mock provider answered. */
  scripted = false;
  private readonly answered: { purpose: Purpose; turn: Turn }[] = [];
  private chars = 0;
  private readonly timesSeen = new Map<string, number>();

  constructor(
    private readonly price: Pricer,
    private readonly onSpend: (usage: Usage, costUsd: number | null) => void,
  ) {}

  calls(): { turns: Turn[]; sideCalls: Turn[] } {
    const { turns, side } = splitCalls(this.answered, ({ purpose }) => purpose);
    return { turns: turns.map(({ turn }) => turn), sideCalls: side.map(({ turn }) => turn) };
  }

  /** A reply that broke off is paid for, but is no turn. */
  record({ step, model, purpose, messages, requestBytes, reply, durationMs }: Call): Usage {
    const usage = usageOf(reply, requestBytes);
    const costUsd = this.price(model, usage);
    this.costUsd += costUsd ?? 0;
    this.usage = addUsage(this.usage, usage);
    this.onSpend(usage, costUsd);
    if (!reply.stopReason) return usage;
    const turn = {
      step,
      model,
      input: this.unseen(messages, threadOf(model, purpose)).map((message) => ({
        ...message,
        text: this.keep(message.text),
      })),
      text: this.keep(reply.text),
      reasoning: reply.reasoning && this.keep(reply.reasoning),
      toolCalls: reply.toolCalls,
      stop_reason: reply.stopReason,
      usage,
      costUsd,
      durationMs,
    };
    this.answered.push({ purpose, turn });
    return usage;
  }

  /** Counts repeats rather than matching a prefix, because agents rewrite and drop parts of their history. */
  private unseen(messages: Message[], thread: string): Message[] {
    const here = new Map<string, number>();
    return messages.filter((message) => {
      // After the first call, these are echoes of replies that the trace already has.
      if (message.role === 'assistant' && this.answered.length > 0) return false;
      const key = hashOf(thread + JSON.stringify(message));
      const times = (here.get(key) ?? 0) + 1;
      here.set(key, times);
      if (times <= (this.timesSeen.get(key) ?? 0)) return false;
      this.timesSeen.set(key, times);
      return true;
    });
  }

  private keep(text: string): string {
    this.chars += text.length;
    return this.chars > MAX.traceChars ? clip(text, CHARS_ONCE_FULL) : text;
  }
}

/** A side call may quote the prompt, and must not take it away from the first turn. */
function threadOf(model: string, { offersTools }: Purpose): string {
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
