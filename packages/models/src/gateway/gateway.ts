import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { asFault, Fault, formatDuration, messageOf } from '@evalfarm/shared';
import type { Reply } from '../protocols/protocol.ts';
import { CutPrompts } from './cut-prompts.ts';
import { type AgentCall, forward, providerFault } from './forward.ts';
import { type CallFailure, GIVE_UP_MS, type PromptLimits, PromptState } from './prompt-state.ts';
import type { ProviderError } from './provider-errors.ts';
import type { Recorder } from './recorder.ts';
import { RejectedSettings } from './rejected-settings.ts';
import { type ModelRequest, RejectedRequest, type RequestRules, readRequest } from './request.ts';
import { type CallTraits, standsAlone } from './side-calls.ts';
import type { Upstream } from './upstream.ts';
import { type CallProgress, carriesKey, outcomeOf } from './verifier-call.ts';

/** An agent that keeps making failing calls is stopped after this many, with no successful turn between them. */
const MAX_FAILED_CALLS = 20;
/** Side calls are limited too, to this many more than the turns. */
const EXTRA_SIDE_CALLS = 20;
/** A shorter silence is not unusual, however quick the earlier calls were. */
const MIN_SILENCE_MS = 60_000;

export interface GatewayOptions extends RequestRules {
  maxCostUsd: number | undefined;
  onNote(note: string): void;
  onRequest(): void;
}

/** The HTTP proxy between one trial's agent and its model. It adds the key, counts turns and records every call. */
export class Gateway {
  private readonly server: Server;
  private readonly rejectedSettings: RejectedSettings;
  private readonly cutPrompts: CutPrompts;
  private prompt: PromptState | undefined;

  constructor(
    private readonly upstream: Upstream,
    private readonly recorder: Recorder,
    private readonly options: GatewayOptions,
  ) {
    this.rejectedSettings = new RejectedSettings(options.model.settings);
    this.cutPrompts = new CutPrompts(options.route.provider);
    // The server listens on no port: connections come from the container's relay, through accept().
    this.server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
      const { prompt } = this;
      if (!prompt)
        return reject(response, new RejectedRequest(400, 'the model can be called only while the agent is at work'));
      if (prompt.verifier && !carriesKey(request, prompt.verifier.key))
        return reject(
          response,
          new RejectedRequest(401, 'only the verifier may call the judge, with the key that it was given'),
        );
      options.onRequest();
      const progress: CallProgress = { startedAt: performance.now(), waiting: { since: performance.now() } };
      const call = this.serve(prompt, request, response, progress).finally(() => {
        prompt.callsInFlight.delete(call);
        // Clients also list models, and do without an answer.
        if (request.method === 'POST') prompt.verifier?.onCallEnded(outcomeOf(progress));
      });
      prompt.callsInFlight.add(call);
    });
    // On this status, clients that prefer a WebSocket fall back to HTTP at once.
    this.server.on('upgrade', (_request, socket) =>
      socket.end('HTTP/1.1 426 Upgrade Required\r\ncontent-length: 0\r\n\r\n'),
    );
  }

  /** How the last call of the prompt under way failed, if it did. */
  get lastFailure(): CallFailure | undefined {
    return this.prompt?.lastFailure;
  }

  accept(connection: Duplex): void {
    this.server.emit('connection', connection);
  }

  open(limits: PromptLimits): void {
    this.prompt = new PromptState(limits);
  }

  /**
   * Called when the agent times out. Returns a provider fault if a call has been silent for half the time limit, or
   * for far longer than earlier calls took. A call that gets pings is not silent, but a note says that it had no output.
   */
  stalledProviderFault(): Fault | undefined {
    const { prompt } = this;
    if (!prompt) return undefined;
    const sinceMs = (times: Map<CallTraits, number>): number => prompt.clock.elapsedMs - Math.min(...times.values());
    const [silentMs, withoutOutputMs] = [sinceMs(prompt.lastHeardMs), sinceMs(prompt.lastOutputMs)];
    const durations = this.recorder.calls().turns.map(({ durationMs }) => durationMs);
    const unusualMs =
      durations.length > 0 ? Math.max(MIN_SILENCE_MS, 3 * Math.max(...durations)) : Number.POSITIVE_INFINITY;
    const longMs = Math.min(prompt.clock.limitMs / 2, unusualMs);
    if (silentMs > longMs) return providerFault(this.upstream, `sent nothing for ${formatDuration(silentMs)}`);
    if (withoutOutputMs > longMs)
      this.options.onNote(
        `the time ran out during a model call that had sent only keep-alives for ${formatDuration(withoutOutputMs)}; a model that thinks this long needs a longer --timeout`,
      );
    return undefined;
  }

  /** Aborts the calls in flight and waits until they are recorded. Returns the last call's failure, if any. */
  async close(): Promise<CallFailure | undefined> {
    const { prompt } = this;
    this.prompt = undefined;
    prompt?.closed.abort();
    await Promise.all(prompt?.callsInFlight ?? []);
    return prompt?.fatalFault ?? prompt?.lastFailure;
  }

  private async serve(
    prompt: PromptState,
    incoming: IncomingMessage,
    to: ServerResponse,
    progress: CallProgress,
  ): Promise<void> {
    const hungUp = new AbortController();
    const hangUp = (by: 'agent' | 'gateway'): void => {
      progress.hasLeft ??= !to.headersSent;
      hungUp.abort(by);
      if (!to.writableEnded) incoming.destroy();
    };
    to.on('close', () => hangUp('agent'));
    prompt.closed.signal.addEventListener('abort', () => hangUp('gateway'), { signal: hungUp.signal });
    try {
      const request = await readRequest(incoming, this.options, Boolean(prompt.verifier)).catch((error) => {
        // A request that cannot be processed, such as one nested too deeply, is the agent's error.
        throw error instanceof RejectedRequest ? error : new RejectedRequest(400, messageOf(error));
      });
      progress.request = request;
      for (const note of request.notes) this.options.onNote(note);
      const traits: CallTraits = {
        isSideModel: request.upstream.model !== this.options.route.name,
        offersTools: request.offersTools,
        continuesConversation: request.messages.some(({ role }) => role === 'assistant' || role === 'tool'),
      };
      if (request.continuesReply && this.recorder.unfinishedTurn(request.upstream.model, traits))
        traits.continuesReply = true;
      const limit = this.countCall(prompt, traits);
      if (limit) prompt.stopAgent(limit);
      else
        progress.failure = await this.forwardAndCount({
          prompt,
          request,
          traits,
          to,
          hungUp: hungUp.signal,
          waiting: Object.assign(progress.waiting, { since: performance.now() }),
          onAnswered: (reply) => {
            progress.reply = reply;
            this.noteAnswer(prompt, request, traits, reply);
          },
          failureOf: (error, message) => this.failureOf(request, traits, error, message),
        });
    } catch (error) {
      if (hungUp.signal.aborted) return;
      if (!(error instanceof RejectedRequest)) return prompt.stopAgent(asFault(error, 'worker', 'the gateway failed'));
      progress.failure = {
        kind: 'rejected',
        status: error.status,
        message: `the gateway refused a call: ${error.message}`,
      };
      // Agents routinely try paths that the gateway does not serve, so a 404 is not a failure.
      if (error.status !== 404) prompt.lastFailure ??= progress.failure;
      reject(to, error);
    }
  }

  /** Remembers what the model accepts, and checks that it got the whole prompt. */
  private noteAnswer(prompt: PromptState, request: ModelRequest, traits: CallTraits, reply: Reply): void {
    if (prompt.callCounter.isSide(traits)) return;
    this.rejectedSettings.noteAccepted(request.settings, traits);
    const cut = this.cutPrompts.check(request.messages, traits, reply);
    if (!cut?.isSetUpAtFault) {
      if (cut) this.options.onNote(cut.message);
      return;
    }
    prompt.fatalFault ??= new Fault('provider', cut.message, false);
    prompt.stopAgent(prompt.fatalFault);
  }

  private failureOf(request: ModelRequest, traits: CallTraits, error: ProviderError, message: string): CallFailure {
    const requestBytes = request.upstream.body.length;
    const rejected = this.rejectedSettings.find(error, request.settings, traits, requestBytes);
    if (rejected?.isSetUpAtFault) return new Fault('provider', `${rejected.message}: ${message}`, false);
    if (rejected) return { kind: 'bad-request', message: `${rejected.message}: ${message}` };
    if (error.kind === 'too-long') return { kind: 'too-long', message, requestBytes };
    return { kind: error.kind === 'refused' ? 'refused' : 'bad-request', message };
  }

  /** Records it, and returns true, if the agent has hung up on a call that was held back or has long been silent. */
  private noteHangUp({ prompt, traits, to, hungUp, waiting }: AgentCall): boolean {
    const now = performance.now();
    if (hungUp.reason !== 'agent' || to.writableEnded || prompt.callCounter.isSide(traits)) return false;
    if (!waiting.reason && now - waiting.since < GIVE_UP_MS) return false;
    // An agent may try again a few times before it gives up, so the waits add up. Those that overlap count once.
    const { waitedMs = 0, at = 0 } = prompt.lastFailure && 'waitedMs' in prompt.lastFailure ? prompt.lastFailure : {};
    prompt.lastFailure = {
      kind: 'hung-up',
      message: `${this.upstream.route.provider.name} kept the agent waiting until it gave up: ${waiting.reason ?? 'it sent nothing'}`,
      waitedMs: waitedMs + now - Math.max(at, waiting.since),
      at: now,
    };
    return true;
  }

  /** Counts a call, and returns the limit that it would exceed, if any. */
  private countCall(prompt: PromptState, traits: CallTraits): 'max_turns' | 'budget' | undefined {
    if (this.recorder.answeredUsd >= (this.options.maxCostUsd ?? Number.POSITIVE_INFINITY)) return 'budget';
    prompt.callCounter.add(traits);
    const { turns, side } = prompt.callCounter;
    return turns > prompt.maxTurns || side > prompt.maxTurns + EXTRA_SIDE_CALLS ? 'max_turns' : undefined;
  }

  private async forwardAndCount(call: AgentCall): Promise<CallProgress['failure']> {
    const { prompt, traits, hungUp } = call;
    let gaveUp = false;
    hungUp.addEventListener('abort', () => {
      gaveUp = this.noteHangUp(call);
    });
    const times = [prompt.lastHeardMs, prompt.lastOutputMs];
    for (const each of times) each.set(traits, prompt.clock.elapsedMs);
    const failure = await forward(call, this.upstream, this.recorder).finally(() => {
      for (const each of times) each.delete(traits);
    });
    if (gaveUp || failure === 'abandoned') return failure;
    // Until a turn is answered, a request for a title counts as one. It must not hide why the real turn failed.
    const mayBeTitle = standsAlone(traits) && prompt.lastFailureOfferedTools && prompt.lastFailure instanceof Fault;
    if (!prompt.callCounter.isSide(traits) && !mayBeTitle) {
      prompt.lastFailure = failure;
      prompt.lastFailureOfferedTools = traits.offersTools;
      if (!failure) prompt.failuresInARow = 0;
    }
    if (!failure) return undefined;
    prompt.callCounter.add(traits, -1);
    if (++prompt.failuresInARow > MAX_FAILED_CALLS) prompt.stopAgent(failure instanceof Fault ? failure : 'crash');
    return failure;
  }
}

/** Sends an error in a shape that the clients of every protocol understand. */
function reject(response: ServerResponse, { status, message }: RejectedRequest): void {
  if (response.headersSent) return void response.destroy();
  // A client that sends its whole request before it reads would otherwise wait for ever.
  response.req.resume();
  const body = { type: 'error', error: { type: 'invalid_request_error', code: status, message } };
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
