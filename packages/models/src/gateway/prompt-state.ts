import { setMaxListeners } from 'node:events';
import { type Fault, timerMs } from '@evalfarm/shared';
import type { AgentClock } from './agent-clock.ts';
import { CallCounter, type CallTraits } from './side-calls.ts';

/** Why an agent is stopped. */
export type StopCause = 'timeout' | 'max_turns' | 'budget' | 'crash' | Fault;

/** The limits on an agent while it works on one prompt. It may call the model only during that time. */
export interface PromptLimits {
  step: number;
  maxTurns: number;
  clock: AgentClock;
  stopAgent(cause: StopCause): void;
  /** Set when the caller is a test's verifier. Whatever model it asks for, it gets this one. */
  verifier?: {
    /** A call without it is refused, and is not reported. */
    key: string;
    onCallEnded(outcome: CallOutcome): void;
  };
}

export interface CallOutcome {
  /** The same for all calls with the same messages. Undefined if the gateway refused the call. */
  question?: string;
  failure?: CallFailure | 'abandoned';
  durationMs: number;
  /** It had to wait for a rate limit or an outage. */
  wasHeldBack: boolean;
}

/** An agent that hangs up after waiting this long for a call has given up, and is not to blame. */
export const GIVE_UP_MS = timerMs('agentPatience', 30_000);

/** How a call failed. Agents' exit codes are unreliable, so this decides whose fault an early exit was. */
export type CallFailure =
  | Fault
  | { kind: 'bad-request'; message: string }
  /** A content filter of the provider's answered with an error. */
  | { kind: 'refused'; message: string }
  /** The gateway itself refused the call. */
  | { kind: 'rejected'; message: string; status: number }
  | { kind: 'too-long'; message: string; requestBytes: number }
  /** The agent hung up while its call waited for a rate limit, an outage or a silent provider. */
  | { kind: 'hung-up'; message: string; waitedMs: number; at: number };

/** The gateway's state while the agent works on one prompt. */
export class PromptState implements PromptLimits {
  readonly step: number;
  readonly maxTurns: number;
  readonly clock: AgentClock;
  readonly stopAgent: PromptLimits['stopAgent'];
  readonly verifier: PromptLimits['verifier'];
  /** Aborts when the gateway closes, at the end of the prompt. */
  readonly closed = new AbortController();
  readonly callsInFlight = new Set<Promise<void>>();
  /** Counts the calls that were answered or are in flight. */
  readonly callCounter = new CallCounter();
  /** For each call in flight, the time on the agent's clock when it started or the provider last sent anything. */
  readonly lastHeardMs = new Map<CallTraits, number>();
  /** The same, counting only the model's output. */
  readonly lastOutputMs = new Map<CallTraits, number>();
  failuresInARow = 0;
  lastFailure: CallFailure | undefined;
  lastFailureOfferedTools = false;
  /** A fault that no later call makes good. */
  fatalFault: Fault | undefined;

  constructor(limits: PromptLimits) {
    this.step = limits.step;
    this.maxTurns = limits.maxTurns;
    this.clock = limits.clock;
    this.stopAgent = limits.stopAgent;
    this.verifier = limits.verifier;
    setMaxListeners(0, this.closed.signal);
  }
}
