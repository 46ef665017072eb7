import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { formatDuration, messageOf } from '@evalfarm/shared';
import { Fault } from '../fault.ts';
import type { AgentClock } from '../trial/agent-clock.ts';
import { passReply } from './pass-reply.ts';
import type { Recorder } from './recorder.ts';
import { refusalText } from './refusals.ts';
import { type ModelRequest, Rejection, readRequest } from './request.ts';
import type { Upstream } from './upstream.ts';

export const MOCK_HEADER = 'x-evalfarm-mock';
/** An agent that loops on failing calls is stopped after this many. */
const MAX_FAILED_CALLS = 20;

/** The time during which an agent works on one prompt, and may call the model. */
export interface Act {
  step: number;
  maxTurns: number;
  clock: AgentClock;
  halt(cause: 'max_turns' | 'crash' | Fault): void;
}

/** How the last call went wrong, if it did. Exit codes lie, so this decides whose fault an early end was. */
export type Trouble = Fault | { kind: 'too-long' | 'bad-request' | 'rejected'; message: string };

interface OpenAct extends Act {
  turns: number;
  failures: number;
  trouble?: Trouble;
  over: AbortController;
  calls: Set<Promise<void>>;
  /** For each call that awaits the provider, the agent's clock when it last heard anything. */
  lastHeard: Map<ModelRequest, number>;
}

/** One trial's door to its model. It adds the key, counts turns, and records every call. */
export class Gateway {
  private readonly server: Server;
  private act: OpenAct | undefined;

  constructor(
    private readonly upstream: Upstream,
    private readonly recorder: Recorder,
  ) {
    // It listens nowhere: connections come through the container's relay.
    this.server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
      const { act } = this;
      if (!act) return reject(response, new Rejection(400, 'the model can be called only while the agent is at work'));
      const call = this.serve(act, request, response).finally(() => act.calls.delete(call));
      act.calls.add(call);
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
    this.act = { ...act, turns: 0, failures: 0, over: new AbortController(), calls: new Set(), lastHeard: new Map() };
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
    await Promise.all(act?.calls ?? []);
    return act?.trouble;
  }

  private async serve(act: OpenAct, incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const hungUp = new AbortController();
    const hangUp = (): void => {
      hungUp.abort();
      if (!response.writableEnded) incoming.destroy();
    };
    response.on('close', hangUp);
    act.over.signal.addEventListener('abort', hangUp, { signal: hungUp.signal });
    try {
      const request = await readRequest(incoming, this.upstream.route);
      if (act.turns >= act.maxTurns) return act.halt('max_turns');
      act.turns++;
      act.lastHeard.set(request, act.clock.elapsedMs);
      const trouble = await this.forward(act, request, response, hungUp.signal).finally(() =>
        act.lastHeard.delete(request),
      );
      if (hungUp.signal.aborted && trouble) return;
      act.trouble = trouble;
      if (!trouble) return;
      act.turns--;
      if (++act.failures > MAX_FAILED_CALLS) act.halt(trouble instanceof Fault ? trouble : 'crash');
    } catch (error) {
      if (hungUp.signal.aborted) return;
      if (error instanceof Fault) return act.halt(error);
      // A request that we cannot make sense of, such as one nested too deeply, is the agent's to mend.
      const rejection = error instanceof Rejection ? error : new Rejection(400, messageOf(error));
      act.trouble ??= { kind: 'rejected', message: `the gateway refused a call: ${rejection.message}` };
      reject(response, rejection);
    }
  }

  private async forward(
    act: OpenAct,
    request: ModelRequest,
    to: ServerResponse,
    signal: AbortSignal,
  ): Promise<Trouble | undefined> {
    const { protocol, messages, upstream, isExtra } = request;
    const startedMs = act.clock.elapsedMs;
    const answer = await this.upstream.send(upstream, act.clock, signal);
    if (answer.kind !== 'reply') {
      to.writeHead(answer.status, { 'content-type': 'application/json' }).end(answer.body);
      const message = `${this.upstream.route.provider.name} answered ${refusalText(answer.status, answer.body)}`;
      return { kind: answer.kind === 'too-long' ? 'too-long' : 'bad-request', message };
    }
    const from = answer.response;
    this.recorder.scripted ||= MOCK_HEADER in from.headers;
    const onData = (): void => void act.lastHeard.set(request, act.clock.elapsedMs);
    const { reply, breakage, rest } = await passReply({ protocol, from, to, signal, isExtra, onData });
    const durationMs = Math.round(act.clock.elapsedMs - startedMs);
    this.recorder.record({ step: act.step, messages, requestBytes: upstream.body.length, reply, durationMs });
    if (!breakage) return void to.end(rest);
    act.clock.refund(durationMs);
    // After a clean close, some agents take the broken reply for a whole one and ask again without end.
    setImmediate(() => to.destroy());
    return this.fault(`broke off its reply: ${this.upstream.redact(breakage)}`);
  }

  private fault(what: string): Fault {
    return new Fault('provider', `${this.upstream.route.provider.name} ${what}`, true);
  }
}

/** This shape is read as an error by the clients of every protocol. */
function reject(response: ServerResponse, { status, message }: Rejection): void {
  if (response.headersSent) return void response.destroy();
  const body = { type: 'error', error: { type: 'invalid_request_error', code: status, message } };
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
