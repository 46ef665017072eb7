import type { ServerResponse } from 'node:http';
import { Fault, type Usage } from '@evalfarm/shared';
import { NO_REPLY, type Reply } from '../protocols/protocol.ts';
import { forwardReply, readUnstreamed } from './forward-reply.ts';
import type { CallFailure, PromptState } from './prompt-state.ts';
import { isAboutRequest, type ProviderError } from './provider-errors.ts';
import type { Call, Recorder } from './recorder.ts';
import type { ModelRequest } from './request.ts';
import type { CallTraits } from './side-calls.ts';
import type { Upstream } from './upstream.ts';

export const MOCK_HEADER = 'x-evalfarm-mock';

/** Since when the agent has had nothing for a call. `reason` is set if the call has had to wait to be sent. */
export interface Waiting {
  since: number;
  reason?: string;
}

/** One model call from the agent, while the gateway handles it. */
export interface AgentCall {
  prompt: PromptState;
  request: ModelRequest;
  traits: CallTraits;
  to: ServerResponse;
  hungUp: AbortSignal;
  waiting: Waiting;
  /** Called with a whole reply, before the agent's response ends. */
  onAnswered(reply: Reply): void;
  /** Says whose failure an error about the request is. `message` describes the error. */
  failureOf(error: ProviderError, message: string): CallFailure;
}

export function providerFault({ route }: Upstream, what: string): Fault {
  return new Fault('provider', `${route.provider.name} ${what}`, true);
}

/** Turns a 429 or 5xx that the request itself caused into a 400, since an agent would otherwise send it again. */
function statusForAgent({ kind, status }: ProviderError): number {
  return (status >= 500 || status === 429) && isAboutRequest(kind) ? 400 : status || 502;
}

/**
 * Sends a call to the provider, forwards the reply to the agent and records it. Returns the failure, if any, or
 * `abandoned` if the agent hung up before it could see one.
 */
export async function forward(
  { prompt, request, traits, to, hungUp, waiting, onAnswered, failureOf }: AgentCall,
  upstream: Upstream,
  recorder: Recorder,
): Promise<CallFailure | 'abandoned' | undefined> {
  const { protocol, messages, isUnrequested } = request;
  const { model, body, ping } = request.upstream;
  const startedMs = prompt.clock.elapsedMs;
  const spentMs = (): number => Math.round(prompt.clock.elapsedMs - startedMs);
  const call = { model, protocol: request.upstream.protocol, traits, messages };
  const record = (reply: Reply, more: Partial<Pick<Call, 'requestBytes' | 'redact'>> = {}): Usage =>
    recorder.record({ ...call, step: prompt.step, requestBytes: body.length, ...more, reply, durationMs: spentMs() });
  // A reply that the agent never receives counts towards the cost, but not as a turn.
  const undelivered = (reply: Reply): Reply => ({ ...reply, isUndelivered: true });

  if (!prompt.callCounter.isSide(traits)) recorder.noteRequest(call);
  const answer = await upstream
    .send(request.upstream, {
      clock: prompt.clock,
      hungUp,
      closed: prompt.closed.signal,
      onWait: (reason) => Object.assign(waiting, { reason }),
      onAlive: () => prompt.lastHeardMs.set(traits, prompt.clock.elapsedMs),
      onAbandoned: () => record(NO_REPLY),
      onPingAnswered: async (from) =>
        void record(undelivered((await readUnstreamed(protocol, from)).reply), { requestBytes: ping.body.length }),
    })
    .catch((error) => {
      // A call that was given up before it was sent uses no turn.
      if (waiting.reason && hungUp.reason === 'agent' && !prompt.callCounter.isSide(traits))
        prompt.callCounter.add(traits, -1);
      throw error;
    });
  if (answer.kind !== 'reply') {
    to.writeHead(statusForAgent(answer), { 'content-type': 'application/json' }).end(answer.body);
    return hungUp.aborted ? 'abandoned' : failureOf(answer, upstream.describe(answer));
  }

  recorder.scripted ||= MOCK_HEADER in answer.headers;
  const wasAbandoned = hungUp.aborted;
  const onProgress = (isOutput: boolean): void => {
    if (isOutput) prompt.lastOutputMs.set(traits, prompt.clock.elapsedMs);
    Object.assign(waiting, { since: performance.now(), reason: undefined });
  };
  const { reply, incompleteReason, error, unsentBody } = await forwardReply({
    protocol,
    from: answer,
    to,
    signal: hungUp,
    isUnrequested,
    onProgress,
  });
  // llama.cpp reports a response as complete even when it reached the token limit.
  const isAtLimit = (reply.usage?.outputTokens ?? 0) >= Number(request.settings.max_output_tokens);
  if (isAtLimit && reply.stopReason && !reply.finishReason) reply.stopReason = 'max_tokens';
  const requestError = error && isAboutRequest(error.kind) ? error : undefined;
  answer.permit.release(
    requestError && !reply.text
      ? undefined
      : record(wasAbandoned ? undelivered(reply) : reply, { redact: answer.redact }),
  );
  if (!incompleteReason) {
    upstream.replyEnded(model);
    onAnswered(reply);
    to.end(unsentBody);
    return undefined;
  }

  const fault = providerFault(upstream, `broke off its reply: ${incompleteReason}`);
  // An agent may well hang up on an error event before the stream ends.
  if (wasAbandoned || (hungUp.aborted && !error)) {
    to.destroy();
    return 'abandoned';
  }
  if (requestError) {
    to.end();
    return failureOf(requestError, fault.message);
  }
  prompt.clock.refund(spentMs());
  upstream.replyBrokeOff(model, fault.message, error);
  // Destroy the connection: after a clean close, some agents take the broken reply as complete and loop forever.
  setImmediate(() => to.destroy());
  return fault;
}
