import { setMaxListeners } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { formatDuration, messageOf } from '@evalfarm/shared';
import { Fault } from '../fault.ts';
import { type Act, type OpenAct, type Purpose, splitCalls, type Trouble } from './open-act.ts';
import { passReply } from './pass-reply.ts';
import type { Recorder } from './recorder.ts';
import { type ModelRequest, Rejection, type Rules, readRequest } from './request.ts';
import type { Upstream } from './upstream.ts';

export const MOCK_HEADER = 'x-evalfarm-mock';
/** An agent that loops on failing calls is stopped after this many. */
const MAX_FAILED_CALLS = 20;
const SIDE_CALLS_BEYOND_TURNS = 20;

export interface GatewayOptions extends Rules {
  maxCostUsd: number | undefined;
  onNote(note: string): void;
}

/** One call on its way through. */
interface Passage {
  act: OpenAct;
  request: ModelRequest;
  purpose: Purpose;
  to: ServerResponse;
  signal: AbortSignal;
}

/** One trial's door to its model. It adds the key, counts turns, and records every call. */
export class Gateway {
  private readonly server: Server;
  private act: OpenAct | undefined;

  constructor(
    private readonly upstream: Upstream,
    private readonly recorder: Recorder,
    private readonly options: GatewayOptions,
  ) {
    // It listens nowhere: connections come through the container's relay.
    this.server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
      const { act } = this;
      if (!act) return reject(response, new Rejection(400, 'the model can be called only while the agent is at work'));
      const call = this.serve(act, request, response).finally(() => act.serving.delete(call));
      act.serving.add(call);
    });
    // Clients that would rather use a WebSocket fall back at once on this status.
    this.server.on('upgrade', (_request, socket) =>
      socket.end('HTTP/1.1 426 Upgrade Required\r\ncontent-length: 0\r\n\r\n'),
    );
  }

  accept(connection: Duplex): void {
    this.server.emit('connection', connection);
  }

  open(act: Act): void {
    const over = new AbortController();
    setMaxListeners(0, over.signal);
    this.act = { ...act, admitted: new Set(), failures: 0, over, serving: new Set(), lastHeard: new Map() };
  }

  /** A provider that says nothing for most of the agent's time is to blame for the timeout. */
  silence(): Fault | undefined {
    const { act } = this;
    if (!act) return undefined;
    const silentMs = act.clock.elapsedMs - Math.min(...act.lastHeard.values());
    return silentMs > act.clock.limitMs / 2 ? this.fault(`sent nothing for ${formatDuration(silentMs)}`) : undefined;
  }

  /** Ends the calls still under way, and waits until they are recorded. */
  async close(): Promise<Trouble | undefined> {
    const { act } = this;
    this.act = undefined;
    act?.over.abort();
    await Promise.all(act?.serving ?? []);
    return act?.trouble;
  }

  private async serve(act: OpenAct, incoming: IncomingMessage, to: ServerResponse): Promise<void> {
    const hungUp = new AbortController();
    const hangUp = (): void => {
      hungUp.abort();
      if (!to.writableEnded) incoming.destroy();
    };
    to.on('close', hangUp);
    act.over.signal.addEventListener('abort', hangUp, { signal: hungUp.signal });
    try {
      const request = await readRequest(incoming, this.options);
      for (const tool of request.stripped)
        this.options.onNote(`the provider's hosted ${tool.slice(0, 60)} was taken out of a call`);
      const purpose = {
        isSideModel: request.upstream.model !== this.options.route.name,
        offersTools: request.offersTools,
        continuesConversation: request.messages.some(({ role }) => role === 'assistant' || role === 'tool'),
      };
      const limit = this.admit(act, purpose);
      if (limit) act.halt(limit);
      else await this.pass({ act, request, purpose, to, signal: hungUp.signal });
    } catch (error) {
      if (hungUp.signal.aborted) return;
      if (error instanceof Fault) return act.halt(error);
      // A request that we cannot make sense of, such as one nested too deeply, is the agent's to mend.
      const rejection = error instanceof Rejection ? error : new Rejection(400, messageOf(error));
      // Agents try other paths as a matter of course.
      if (rejection.status !== 404)
        act.trouble ??= { kind: 'rejected', message: `the gateway refused a call: ${rejection.message}` };
      reject(to, rejection);
    }
  }

  /** Counts a call, and names the limit that it would break. */
  private admit(act: OpenAct, purpose: Purpose): 'max_turns' | 'budget' | undefined {
    if (this.recorder.costUsd >= (this.options.maxCostUsd ?? Number.POSITIVE_INFINITY)) return 'budget';
    act.admitted.add(purpose);
    const { turns, side } = splitCalls([...act.admitted], (one) => one);
    return turns.length > act.maxTurns || side.length > act.maxTurns + SIDE_CALLS_BEYOND_TURNS
      ? 'max_turns'
      : undefined;
  }

  private async pass(passage: Passage): Promise<void> {
    const { act, purpose, signal } = passage;
    act.lastHeard.set(purpose, act.clock.elapsedMs);
    const trouble = await this.forward(passage).finally(() => act.lastHeard.delete(purpose));
    if (signal.aborted && trouble) return;
    if (!splitCalls([...act.admitted], (one) => one).side.includes(purpose)) act.trouble = trouble;
    if (!trouble) return;
    act.admitted.delete(purpose);
    if (++act.failures > MAX_FAILED_CALLS) act.halt(trouble instanceof Fault ? trouble : 'crash');
  }

  private async forward({ act, request, purpose, to, signal }: Passage): Promise<Trouble | undefined> {
    const { protocol, messages, upstream, isExtra } = request;
    const startedMs = act.clock.elapsedMs;
    let awaited: string | undefined;
    const sending = this.upstream.send(upstream, act.clock, signal, (reason) => {
      awaited = reason;
    });
    const answer = await sending.catch((error) => {
      // The agent lost patience with a wait that was not of its making. That uses no turn, and earns no zero.
      if (awaited && signal.aborted && !act.over.signal.aborted && purpose.offersTools) {
        act.admitted.delete(purpose);
        act.trouble = this.fault(`kept the agent waiting until it gave up: ${awaited}`);
      }
      throw error;
    });
    if (answer.kind !== 'reply') {
      to.writeHead(answer.status || 502, { 'content-type': 'application/json' }).end(answer.body);
      return { kind: answer.kind === 'too-long' ? 'too-long' : 'bad-request', message: this.upstream.describe(answer) };
    }

    const from = answer.response;
    this.recorder.scripted ||= MOCK_HEADER in from.headers;
    const onData = (): void => void act.lastHeard.set(purpose, act.clock.elapsedMs);
    const { reply, breakage, refusal, rest } = await passReply({ protocol, from, to, signal, isExtra, onData });
    const durationMs = Math.round(act.clock.elapsedMs - startedMs);
    const call = {
      step: act.step,
      model: upstream.model,
      purpose,
      messages,
      requestBytes: upstream.body.length,
      reply,
      durationMs,
    };
    const usage = refusal ? undefined : this.recorder.record(call);
    answer.permit.release(usage && usage.inputTokens + usage.outputTokens);
    if (!breakage || refusal) to.end(rest);
    if (!breakage) return undefined;

    const message = `broke off its reply: ${this.upstream.redact(breakage)}`;
    if (refusal) return { kind: refusal, message: this.fault(message).message };
    if (!signal.aborted) act.clock.refund(durationMs);
    // After a clean close, some agents take the broken reply for a whole one and ask again without end.
    setImmediate(() => to.destroy());
    return this.fault(message);
  }

  private fault(what: string): Fault {
    return new Fault('provider', `${this.options.route.provider.name} ${what}`, true);
  }
}

/** This shape is read as an error by the clients of every protocol. */
function reject(response: ServerResponse, { status, message }: Rejection): void {
  if (response.headersSent) return void response.destroy();
  const body = { type: 'error', error: { type: 'invalid_request_error', code: status, message } };
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
