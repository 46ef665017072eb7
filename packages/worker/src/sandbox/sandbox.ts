import type { Duplex, Readable } from 'node:stream';
import { Fault, formatBytes, formatDuration, GiB, messageOf, outputSchema, withDeadline } from '@evalfarm/shared';
import type { ExecResult } from '@evalfarm/suites/authoring';
import type Docker from 'dockerode';
import * as z from 'zod';
import { assertHostKeptUp } from '../blame.ts';
import type { ExecRequest, McpRequest, SwitchUserRequest } from '../guest/relay/protocol.ts';
import { attach, type ContainerStdio } from './attach.ts';
import { NoAnswer, REPLY_TIMEOUT_MS, RelayConnection } from './connection.ts';
import { allowsRoot, containerOptions, type SandboxSpec } from './container.ts';
import { DiskWatch } from './disk-watch.ts';
import type { Engine } from './engine.ts';
import { joinOtherNetworks } from './placement.ts';
import { Stopwatch } from './stopwatch.ts';
import { acceptTunnels, openTunnel } from './tunnel.ts';

const START_TIMEOUT_MS = 4 * REPLY_TIMEOUT_MS;
const TRANSFER_TIMEOUT_MS = 5 * REPLY_TIMEOUT_MS;
/** Less starvation than this is not worth a note. */
const NOTED_STARVATION_MS = 1000;

const execSchema = outputSchema.extend({ timedOut: z.boolean() });
const stopReportSchema = z.object({
  processes: z.number(),
  oomKills: z.number(),
  reachedMemoryLimit: z.boolean(),
  refusedForks: z.number(),
  isHostDiskFull: z.boolean(),
});

export interface PutOptions {
  folder?: string;
  /** Empties the folder first. */
  clear?: boolean;
  /** The date that the files get. Default: now. */
  dateMs?: number;
  /** Snapshots will be differences from the workspace with these files. */
  remembers?: boolean;
}

/**
 * A running container. Its methods throw RelayError when a request fails, SandboxDied when the agent's code killed
 * the container, and otherwise a Fault.
 */
export class Sandbox {
  /** Variables that every command gets. */
  readonly env: Record<string, string> = {};
  /** The ports that `listen` has opened. */
  readonly listeningPorts = new Set<number>();
  oomKills = 0;
  exceededDiskLimit = false;
  /** Stops every process when the container exceeds its disk limit. */
  readonly disk: DiskWatch;
  private readonly relay: RelayConnection;
  private hasNotedStarvation = false;
  private closed = false;
  /** The user that commands run as, once that is no longer the spec's. */
  private user: string | undefined;

  private constructor(
    private readonly engine: Engine,
    readonly container: Docker.Container,
    stdio: ContainerStdio,
    readonly spec: SandboxSpec,
    private readonly signal: AbortSignal,
  ) {
    this.relay = new RelayConnection(container, stdio, ({ message }) => spec.onNote?.(message));
    this.disk = new DiskWatch(container, spec.limits.diskBytes, () => {
      this.noteDiskLimit();
      return this.stopProcesses(true).catch(() => {});
    });
    signal.addEventListener('abort', this.close);
  }

  /** Aborting `signal` removes the container. */
  static async start(engine: Engine, spec: SandboxSpec, signal: AbortSignal): Promise<Sandbox> {
    signal.throwIfAborted();
    const timeoutError = (): Error => new Error('the engine did not answer');
    const withStartTimeout = <T>(work: Promise<T>): Promise<T> => withDeadline(work, START_TIMEOUT_MS, timeoutError);
    let container: Docker.Container | undefined;
    let sandbox: Sandbox | undefined;
    try {
      container = await engine.create({
        ...containerOptions(spec),
        abortSignal: AbortSignal.timeout(START_TIMEOUT_MS),
      });
      sandbox = new Sandbox(engine, container, await withStartTimeout(attach(container)), spec, signal);
      signal.throwIfAborted();
      await withStartTimeout(joinOtherNetworks(engine.docker, container, spec.placement));
      await withStartTimeout(container.start());
      engine.load.report(await withStartTimeout(sandbox.relay.client.call('/ready', null, z.number())));
      engine.load.sources.add(sandbox.isHealthy);
      return sandbox;
    } catch (error) {
      if (sandbox) sandbox.close();
      else if (container) engine.discard(container);
      throw new Fault(
        'sandbox',
        `the container did not start: ${sandbox?.relay.stdio.stderr.trim() || messageOf(error)}`,
        true,
      );
    }
  }

  /** True after `close`, or once the agent has killed the container. Throws if it was lost in any other way. */
  async hasEnded(): Promise<boolean> {
    const cause = await this.relay.causeOfEnd();
    if (cause instanceof Fault && (!this.closed || this.signal.aborted)) throw cause;
    return cause !== undefined;
  }

  /** Runs one of the test's own scripts. Without `timeoutMs`, it runs until it exits or is stopped. */
  exec(request: ExecRequest): Promise<ExecResult> {
    this.disk.start();
    const { timeoutMs, maxOutputBytes } = request;
    return this.relay.guard(() => {
      const body = { ...request, env: { ...this.env, ...request.env } };
      const result = this.relay.client.call('/exec', body, execSchema, maxOutputBytes);
      return timeoutMs ? this.stopwatch().race(result, timeoutMs + REPLY_TIMEOUT_MS, () => new NoAnswer()) : result;
    }, null);
  }

  /** Like `exec`, for a command that runs the agent or its code. Only after that can a death be the agent's fault. */
  execAgentCode(request: ExecRequest): Promise<ExecResult> {
    this.noteAgentCode(request.user);
    return this.exec(request);
  }

  /** Awaits the result of a command that has been stopped. If it does not come soon, the relay counts as silent. */
  awaitStoppedCommand<T>(result: Promise<T>): Promise<T> {
    return this.relay.guard(() => result);
  }

  /** The relay otherwise starts to measure with its first command, and misses the time that this took to reach it. */
  async startMeasuringStarvation(): Promise<void> {
    await this.relay.call('/starved', { inLastMs: 0 }, z.number());
  }

  stopwatch(): Stopwatch {
    return new Stopwatch(async (inLastMs) => {
      const starvedMs = await this.relay.call('/starved', { inLastMs }, z.number().nonnegative());
      const lostMs = Math.min(inLastMs, Math.max(starvedMs, this.relay.client.stalledMs(inLastMs)));
      if (lostMs > NOTED_STARVATION_MS && this.engine.load.isSaturated && !this.hasNotedStarvation) {
        this.hasNotedStarvation = true;
        this.spec.onNote?.(`the host was busy, so ${formatDuration(lostMs)} or more counted against no timeout`);
      }
      return lostMs;
    });
  }

  async ping(): Promise<void> {
    this.engine.load.report(await this.relay.call('/ready', null, z.number()));
  }

  async isHostSaturated(): Promise<boolean> {
    await this.ping();
    return this.engine.load.isSaturated;
  }

  /** Whether the relay answers, and has not missed so many heartbeats that it may exit. */
  readonly isHealthy = (): Promise<boolean> =>
    this.ping().then(
      () => !this.relay.client.hasMissedHeartbeats(),
      () => false,
    );

  async kill(id: string): Promise<void> {
    await this.relay.call('/kill', { id }, z.null());
  }

  /** Exempts the processes that run now from later `stopProcesses` calls. */
  async keepRunningProcesses(): Promise<void> {
    await this.relay.call('/keep', null, z.null());
  }

  /** Kills all but the relay and the kept processes, or with `everything` those too. Returns how many it killed. */
  async stopProcesses(everything = false): Promise<number> {
    const stopped = await this.relay.call('/stop', { everything }, stopReportSchema);
    const { oomKills, refusedForks } = stopped;
    const { memoryBytes, processes } = this.spec.limits;
    if (stopped.isHostDiskFull && !this.exceededDiskLimit) await this.disk.check();
    assertHostKeptUp(stopped, this.exceededDiskLimit);
    this.oomKills = oomKills;
    if (oomKills > 0) this.spec.onNote?.(`a process was killed at the memory limit of ${formatBytes(memoryBytes)}`);
    if (refusedForks > 0) this.spec.onNote?.(`the limit of ${processes} processes was reached`);
    return stopped.processes;
  }

  async setUpMcpServer(request: McpRequest): Promise<void> {
    this.disk.start();
    await this.relay.call('/mcp', { ...request, env: { ...this.env, ...request.env } }, z.null(), START_TIMEOUT_MS);
  }

  /** From now on, commands run as this user, and files are put as its own. */
  async switchUser(request: SwitchUserRequest): Promise<void> {
    if (request.user === (this.user ?? this.spec.user)) return;
    await this.relay.call('/switch-user', request, z.null(), TRANSFER_TIMEOUT_MS);
    this.user = request.user;
  }

  /** Files of the agent's are about to be unpacked. If the container runs out of memory after that, they are the cause. */
  noteAgentFiles(): void {
    if (this.relay.agentCode === 'none') this.relay.agentCode = 'unprivileged';
  }

  read(path: string): Promise<string> {
    return this.relay.call('/read', { path }, z.string());
  }

  async write(path: string, text: string): Promise<void> {
    await this.relay.call('/write', { path, text }, z.null());
  }

  /** Unpacks a gzipped tar, by default over the workspace. */
  async put(archive: Buffer, options: PutOptions = {}): Promise<void> {
    const query = new URLSearchParams({ folder: options.folder ?? this.spec.workdir });
    if (options.clear) query.set('clear', '');
    if (options.dateMs) query.set('date', String(options.dateMs));
    if (options.remembers) query.set('remember', '');
    await this.relay.call(`/put?${query}`, archive, z.null(), TRANSFER_TIMEOUT_MS);
  }

  /** Calls a route that moves up to a whole workspace, and gives its reply to `read`. */
  transfer<T>(
    path: string,
    body: Buffer | Readable,
    read: (reply: Readable, details: unknown) => Promise<T>,
  ): Promise<T> {
    return this.relay.guard(
      async () => {
        const { reply, details } = await this.relay.client.send(path, body);
        const value = await read(reply, details);
        // A broken connection ends its streams with no error, so check that the relay still answers.
        await this.ping();
        return value;
      },
      TRANSFER_TIMEOUT_MS * (1 + Math.min(100, this.spec.limits.diskBytes / GiB)),
    );
  }

  /** A connection from the container to a port on its loopback, or at an address that `serviceAddress` gives. */
  connect(port: number, address = ''): Promise<Duplex> {
    return openTunnel(this.relay, `/connect?${new URLSearchParams({ port: String(port), address })}`);
  }

  /** Starts an MCP server that has been set up, and connects to its stdin and stdout. It does the agent's bidding. */
  connectToMcpServer(socket: string): Promise<Duplex> {
    this.noteAgentCode();
    return openTunnel(this.relay, `/connect-mcp?${new URLSearchParams({ socket })}`);
  }

  /** Opens a port, by default on the container's loopback, passes each connection to `onConnection`, and returns the port. */
  async listen(onConnection: (connection: Duplex) => void, address = '127.0.0.1'): Promise<number> {
    const port = await acceptTunnels(this.relay, address, onConnection);
    this.listeningPorts.add(port);
    return port;
  }

  noteDiskLimit(): void {
    this.exceededDiskLimit = true;
    this.spec.onNote?.(`the disk limit of ${formatBytes(this.spec.limits.diskBytes)} was reached`);
  }

  /** Returns at once. The container is removed in the background. */
  readonly close = (): void => {
    if (this.closed) return;
    this.closed = true;
    this.disk.stop();
    this.signal.removeEventListener('abort', this.close);
    this.relay.close(new Fault('worker', 'the trial was stopped', true));
    this.engine.load.sources.delete(this.isHealthy);
    this.engine.discard(this.container);
  };

  [Symbol.dispose](): void {
    this.close();
  }

  private noteAgentCode(user?: string): void {
    const isRoot = allowsRoot({ ...this.spec, user: this.user ?? this.spec.user, gradingUser: user, otherUsers: [] });
    if (this.relay.agentCode !== 'root') this.relay.agentCode = isRoot ? 'root' : 'unprivileged';
  }
}
