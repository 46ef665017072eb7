import { setMaxListeners } from 'node:events';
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
export class OpenAct implements Act {
  readonly step: number;
  readonly maxTurns: number;
  readonly clock: AgentClock;
  readonly halt: Act['halt'];
  readonly over = new AbortController();
  readonly serving = new Set<Promise<void>>();
  /** The calls that were answered or are under way. */
  readonly admitted = new Set<Purpose>();
  /** For each call that awaits the provider, the agent's clock when it last heard anything. */
  readonly lastHeard = new Map<Purpose, number>();
  failures = 0;
  trouble: Trouble | undefined;

  constructor(act: Act) {
    this.step = act.step;
    this.maxTurns = act.maxTurns;
    this.clock = act.clock;
    this.halt = act.halt;
    setMaxListeners(0, this.over.signal);
  }

  isSideCall(purpose: Purpose): boolean {
    return splitCalls([...this.admitted], (one) => one).side.includes(purpose);
  }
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
