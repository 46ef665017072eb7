import { Fault, messageOf, unlessAborted } from '@evalfarm/shared';
import { AgentClock } from '../gateway/agent-clock.ts';
import type { StopCause } from '../gateway/prompt-state.ts';
import { CallFailed, Chat, type ChatOptions, type ChatReply } from './chat.ts';

interface SingleCall extends ChatOptions {
  prompt: string;
  /** Waits for rate limits and outages do not count towards it. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** The provider would not take this request, and sending it again will not help. */
export class RequestRejected extends Fault {
  constructor(message: string) {
    super('provider', message, false);
  }
}

const DEFAULT_TIMEOUT_MS = 15 * 60_000;
/** A provider may send one long reply in several parts, each of which is a call. */
const MAX_CALLS = 10;

/** Asks a model one thing, through a gateway that no agent uses. Throws a Fault if it gets no reply. */
export async function askOnce(call: SingleCall): Promise<ChatReply> {
  const { gateway, route, prompt, timeoutMs = DEFAULT_TIMEOUT_MS } = call;
  const chat = await Chat.start({ ...call, hasOnePrompt: true });
  chat.addPrompt(prompt);

  const stop = new AbortController();
  const tooSlow = (): Fault => new Fault('provider', `${route.provider.name} gave no whole reply in time`, true);
  const stopAgent = (cause: StopCause): void => stop.abort(cause instanceof Fault ? cause : tooSlow());
  const clock = new AgentClock(timeoutMs, () => stopAgent('timeout'));
  const signal = AbortSignal.any([stop.signal, ...(call.signal ? [call.signal] : [])]);
  gateway.open({ step: 1, maxTurns: MAX_CALLS, clock, stopAgent });
  const reply = await unlessAborted(chat.reply(signal), signal).catch((error: unknown) => ({ error }));
  clock.stop();
  const failure = await gateway.close();
  call.signal?.throwIfAborted();
  if (!('error' in reply)) return reply;
  throw reply.error instanceof CallFailed
    ? new RequestRejected(failure?.message ?? messageOf(reply.error))
    : reply.error;
}
