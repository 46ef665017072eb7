import { type IncomingMessage, request } from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { clip, commandText, formatDuration, MAX, MiB, messageOf, parseInput, readCapped } from '@evalfarm/shared';
import type { ExecResult } from '@evalfarm/suites/authoring';
import * as z from 'zod';
import { isAgentsDoing } from '../blame.ts';
import { serviceAddress } from '../sandbox/placement.ts';
import { RelayError } from '../sandbox/relay-client.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { Stopwatch } from '../sandbox/stopwatch.ts';
import { TestFault } from '../trial/control.ts';
import type { ContainerCalls, HttpMessage } from './messages.ts';

const execOptionsSchema = z.strictObject({
  stdin: z.string().optional(),
  env: z.record(z.string(), z.string()).optional(),
  timeoutMs: z.number().positive().max(86_400_000).optional(),
  /** For evalfarm's own checks. */
  maxOutputBytes: z
    .int()
    .positive()
    .max(64 * MiB)
    .optional(),
});

const LOOPBACK = ['localhost', '127.0.0.1', '0.0.0.0', '[::1]'];
const PORT_POLL_MS = 25;
/** How long to wait for a port after the start command has exited, in case it left a server in the background. */
const DAEMON_GRACE_MS = 3000;

interface BackgroundCommand {
  command: string;
  done: Promise<ExecResult>;
  result?: ExecResult;
}

/** A slip in the options is a bug in the check, and must not become every solution's 0. */
function parseOptions(options: unknown, method: string): z.infer<typeof execOptionsSchema> {
  try {
    return parseInput(execOptionsSchema, options ?? {}, method);
  } catch (error) {
    throw new TestFault('check', `a check gave bad options to ${messageOf(error)}`, false);
  }
}

/** A container, as one check session uses it. */
export interface CheckedContainer extends ContainerCalls {
  stopwatch(): Stopwatch;
}

const rejectCall = (): Promise<never> =>
  Promise.reject(new TestFault('check', 'a check of the answer asked for the workspace', false));

/** For steps that check only the answer, and so have no grading container. */
export const NO_CONTAINER: CheckedContainer = {
  stopwatch: () => new Stopwatch(),
  exec: rejectCall,
  read: rejectCall,
  write: rejectCall,
  start: rejectCall,
  stop: rejectCall,
  fetch: rejectCall,
};

/** Carries out a check's calls in the grading container. */
export class GradingContainer implements CheckedContainer {
  /** Whether one of our own timeouts has ended a command. Those allow for a busy host. */
  hasTimedOut = false;
  /** Variables that `exec` adds to the check's own. */
  env: Record<string, string> = {};
  private readonly started = new Map<string, BackgroundCommand>();
  /** Ports that never opened. Later checks do not wait for them all over again. */
  private readonly deadPorts = new Set<number>();
  private hasOverrun = false;

  /** Why a command could not be started in the background, which no check waits to hear. */
  startFailure: unknown;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly timeoutMs: number,
    /** Default: the container's. */
    private readonly user?: string,
    /** No command gets longer than this, and none runs after one that needed more. */
    private readonly failFastMs = Number.POSITIVE_INFINITY,
  ) {}

  stopwatch(): Stopwatch {
    return this.sandbox.stopwatch();
  }

  async exec(command: string, options: unknown): Promise<ExecResult> {
    const given = parseOptions(options, 'exec');
    if (this.hasOverrun) throw new Error(`an earlier command did not end in ${formatDuration(this.failFastMs)}`);
    const timeoutMs = Math.min(given.timeoutMs ?? this.timeoutMs, this.failFastMs);
    const result = await this.sandbox.execAgentCode({
      ...given,
      env: { ...given.env, ...this.env },
      user: this.user,
      command: parseInput(commandText, command, 'exec'),
      timeoutMs,
    });
    this.hasOverrun ||= result.timedOut && timeoutMs === this.failFastMs;
    this.hasTimedOut ||= result.timedOut;
    return result;
  }

  read(path: string): Promise<string> {
    return this.sandbox.read(path).catch((error) => {
      throw error instanceof RelayError && error.code === 'ENOENT' ? new Error(`there is no file ${path}`) : error;
    });
  }

  write(path: string, text: string): Promise<void> {
    return this.sandbox.write(path, text);
  }

  async start(command: string, options: unknown): Promise<string> {
    // Stop an earlier run of the same command, even if its shell has exited: it may have left a server in the
    // background.
    const [earlier] = [...this.started].findLast(([, other]) => other.command === command) ?? [];
    if (earlier) await this.stop(earlier);
    const id = String(this.started.size + 1);
    const { env } = parseOptions(options, 'start');
    const started: BackgroundCommand = {
      command,
      done: this.sandbox.execAgentCode({
        id,
        env,
        user: this.user,
        command: parseInput(commandText, command, 'start'),
      }),
    };
    started.done.then(
      (result) => Object.assign(started, { result }),
      (error) => {
        this.startFailure ??= error;
      },
    );
    this.started.set(id, started);
    this.deadPorts.clear();
    return id;
  }

  async stop(id: string): Promise<ExecResult> {
    await this.sandbox.kill(id);
    return this.sandbox.awaitStoppedCommand((this.started.get(id) as BackgroundCommand).done);
  }

  async fetch(url: string, method: string, { headers, body }: HttpMessage): Promise<HttpMessage & { status: number }> {
    const { protocol, hostname, port } = new URL(url);
    const service = serviceAddress(this.sandbox.spec.placement, hostname);
    if (protocol !== 'http:' || !(service || LOOPBACK.includes(hostname))) {
      throw new TestFault(
        'check',
        `a check fetched ${url}, but can reach only http://localhost in its container, and the test's services`,
        false,
      );
    }
    const connection = await (service
      ? this.sandbox.connect(Number(port || 80), service)
      : this.connect(Number(port || 80)));
    const exchange = async (): Promise<HttpMessage & { status: number }> => {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        const length = body ? { 'content-length': body.length } : {};
        const options = {
          method,
          headers: { ...Object.fromEntries(headers), ...length },
          createConnection: () => connection as Socket,
        };
        request(url, options, resolve).on('error', reject).end(body);
      });
      const pairs = Object.entries(response.headersDistinct).flatMap(([name, values = []]) =>
        values.map((value): [string, string] => [name, value]),
      );
      return { status: response.statusCode ?? 0, headers: pairs, body: await readCapped(response, MAX.outputBytes) };
    };
    const timeoutError = (): Error => new Error(`${method} ${url} got no answer in ${formatDuration(this.timeoutMs)}`);
    try {
      return await this.stopwatch().race(exchange(), this.timeoutMs, timeoutError);
    } catch (error) {
      // An engine failure also breaks the connection. In that case the ping throws a Fault.
      await this.sandbox.ping();
      throw error;
    } finally {
      connection.destroy();
    }
  }

  private async connect(port: number): Promise<Duplex> {
    const stopwatch = this.stopwatch();
    for (;;) {
      try {
        return await this.sandbox.connect(port);
      } catch (error) {
        if (!(error instanceof RelayError && isAgentsDoing(error))) throw error;
      }
      if (this.startFailure) throw this.startFailure;
      const all = [...this.started.values()];
      const last = all.at(-1)?.result;
      const waitMs = all.some(({ result }) => !result) ? this.timeoutMs : last?.exitCode ? 0 : DAEMON_GRACE_MS;
      if (this.deadPorts.has(port) || waitMs === 0 || (await stopwatch.remainingMs(waitMs)) === 0) {
        this.deadPorts.add(port);
        const exit = last ? `; the server exited with ${last.exitCode}: ${clip(last.stderr.trim(), 600)}` : '';
        throw new Error(`nothing listens on port ${port}${exit}`);
      }
      await sleep(PORT_POLL_MS);
    }
  }
}
