import type { Fault } from '../fault.ts';
import type { AgentClock } from '../trial/agent-clock.ts';

/** The time during which an agent works on one prompt, and may call the model. */
export interface Act {
  step: number;
  maxTurns: number;
  clock: AgentClock;
  halt(cause: 'max_turns' | 'budget' | 'crash' | Fault): void;
}

/** How the last call went wrong, if it did. Exit codes lie, so this decides whose fault an early end was. */
export type Trouble = Fault | { kind: 'too-long' | 'bad-request' | 'rejected'; message: string };

/** The gateway's state during an act. */
export interface OpenAct extends Act {
  /** The calls that were answered or are under way. */
  admitted: Set<Purpose>;
  failures: number;
  trouble?: Trouble;
  over: AbortController;
  serving: Set<Promise<void>>;
  /** For each call that awaits the provider, the agent's clock when it last heard anything. */
  lastHeard: Map<Purpose, number>;
}

/** What tells a turn of the conversation from a side call. */
export interface Purpose {
  isSideModel: boolean;
  offersTools: boolean;
  continuesConversation: boolean;
}

/**
 * Agents also ask for titles and summaries. Such a call goes to another model or, from an agent that otherwise
 * offers tools, offers none and stands alone. It may come first, so this is decided from all the calls so far.
 */
export function splitCalls<Call>(calls: Call[], purposeOf: (call: Call) => Purpose): { turns: Call[]; side: Call[] } {
  const usesTools = calls.some((call) => purposeOf(call).offersTools && !purposeOf(call).isSideModel);
  const isSide = (call: Call): boolean => {
    const { isSideModel, offersTools, continuesConversation } = purposeOf(call);
    return isSideModel || (usesTools && !offersTools && !continuesConversation);
  };
  return { turns: calls.filter((call) => !isSide(call)), side: calls.filter(isSide) };
}
