import { setTimeout as sleep } from 'node:timers/promises';
import { asFault, Fault, MAX, orTimeout, type ServiceSpec } from '@evalfarm/shared';
import type { ExecResult } from '@evalfarm/suites/authoring';
import type Docker from 'dockerode';
import { outputChunks } from '../frames.ts';
import { CappedOutput } from '../guest/capped-output.ts';
import { statusCodeOf } from '../sandbox/engine.ts';
import { wasSignalled } from '../sandbox/post-mortem.ts';

const CALL_TIMEOUT_MS = 60_000;
const POLL_MS = 100;
const LOG = { lines: 200, chars: 4000 };
const TIMEOUT_EXIT_CODE = 124;
const CANNOT_START_EXIT_CODE = 126;

export interface ServiceCommand {
  /** A script for `sh`, or a program with its arguments. */
  command: string | string[];
  timeoutMs: number;
  /** Default: the service's own. */
  user?: string;
  env?: Record<string, string>;
}

/** A service's container. Its methods throw a Fault if the engine fails, and not if the service has stopped. */
export class Service {
  /** Whether the worker itself has killed it. */
  private wasKilled = false;

  constructor(
    readonly spec: ServiceSpec,
    /** `getArchive` reads a path out of it as a tar, even once it has stopped. */
    readonly container: Docker.Container,
    private readonly signal: AbortSignal,
  ) {}

  async start(): Promise<void> {
    await this.container.start(this.within(CALL_TIMEOUT_MS));
  }

  /** A command that times out is left running, since the engine cannot end one. */
  async exec({ command, timeoutMs, user, env = {} }: ServiceCommand): Promise<ExecResult> {
    const [stdout, stderr] = [new CappedOutput(MAX.outputBytes), new CappedOutput(MAX.outputBytes)];
    const result = (exitCode: number, timedOut = false): ExecResult => ({
      stdout: stdout.text(),
      stderr: stderr.text(),
      exitCode,
      timedOut,
    });
    const Cmd = typeof command === 'string' ? ['sh', '-c', command] : command;
    let deadline: AbortSignal | undefined;
    try {
      const Env = Object.entries(env).map(([name, value]) => `${name}=${value}`);
      const settings = { Cmd, Env, User: user, AttachStdout: true, AttachStderr: true };
      const exec = await this.container.exec({ ...settings, ...this.within(CALL_TIMEOUT_MS) });
      const running = this.within(timeoutMs);
      deadline = running.abortSignal;
      for await (const { isStderr, bytes } of outputChunks(await exec.start(running)))
        (isStderr ? stderr : stdout).add(bytes);
      for (; ; await sleep(POLL_MS, null, { signal: deadline })) {
        const { Running, ExitCode } = await exec.inspect(this.within(CALL_TIMEOUT_MS));
        if (!Running) return result(ExitCode ?? CANNOT_START_EXIT_CODE);
      }
    } catch (error) {
      const { Running, Restarting } = await this.state();
      if (deadline?.aborted) return result(TIMEOUT_EXIT_CODE, true);
      // The engine answers 409 for a container that is not running, which it may be again by now.
      if (Running && !Restarting && statusCodeOf(error) !== 409) throw this.fault(error);
      stderr.add(Buffer.from(`the service "${this.spec.name}" is not running`));
      return result(CANNOT_START_EXIT_CODE);
    }
  }

  async waitForExit(signal: AbortSignal): Promise<number> {
    for (; ; await sleep(POLL_MS, null, { signal })) {
      await this.container.wait({ abortSignal: signal });
      const { Running, Restarting, ExitCode } = await this.state();
      if (!Running && !Restarting) return ExitCode;
    }
  }

  async kill(): Promise<void> {
    this.wasKilled = true;
    await this.container.stop({ t: 0, ...this.within(CALL_TIMEOUT_MS) }).catch(() => {});
  }

  /** What it has written, besides its volumes. */
  async diskBytes(): Promise<number> {
    const found = await this.container.inspect({ size: true, ...this.within(CALL_TIMEOUT_MS) } as object);
    return (found as { SizeRw?: number }).SizeRw ?? 0;
  }

  /** How it has ended, if it has. Throws if that was done to it from outside the trial. */
  async ending(): Promise<{ exitCode: number; isOutOfMemory: boolean } | undefined> {
    const state = await this.state();
    const { Running, Restarting, Paused, ExitCode: exitCode, OOMKilled: isOutOfMemory } = state;
    const fault = (what: string): Fault =>
      new Fault('sandbox', `the service "${this.spec.name}" was ${what} from outside`, true);
    if (Paused) throw fault('paused');
    if ((Running && !Restarting) || this.wasKilled) return undefined;
    const isSignalled = await wasSignalled(this.container, state, this.within(CALL_TIMEOUT_MS).abortSignal).catch(
      (error) => Promise.reject(this.fault(error)),
    );
    if (isSignalled) throw fault('stopped');
    return { exitCode, isOutOfMemory };
  }

  /** The end of what it has printed. */
  async logs(): Promise<string> {
    try {
      const options = { stdout: true, stderr: true, tail: LOG.lines, follow: false } as const;
      const raw = Buffer.from(await this.container.logs({ ...options, ...this.within(CALL_TIMEOUT_MS) }));
      const parts: Buffer[] = [];
      for await (const { bytes } of outputChunks([raw], this.spec.tty)) parts.push(bytes);
      const text = Buffer.concat(parts).toString().trim();
      return text.length > LOG.chars ? `…${text.slice(-LOG.chars).toWellFormed()}` : text;
    } catch {
      return '';
    }
  }

  private async state(): Promise<Docker.ContainerInspectInfo['State']> {
    const found = await this.container.inspect(this.within(CALL_TIMEOUT_MS)).catch((error) => {
      throw this.fault(error);
    });
    return found.State;
  }

  private within(timeoutMs: number): { abortSignal: AbortSignal } {
    return { abortSignal: orTimeout(this.signal, timeoutMs) };
  }

  private fault(error: unknown): Fault {
    return asFault(error, 'sandbox', `the engine lost the service "${this.spec.name}"`);
  }
}
