import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const TIMEOUT_MS = 300_000;
const POLL_MS = { min: 50, max: 500 };

/** Gives the first value of `condition` that is truthy. A slow condition is asked less often, to leave the CPU to others. */
export async function until<T>(condition: () => T | Promise<T>, what = String(condition)): Promise<NonNullable<T>> {
  for (const deadline = performance.now() + TIMEOUT_MS; performance.now() < deadline; ) {
    const askedAt = performance.now();
    const value = await condition();
    if (value) return value;
    await sleep(Math.min(POLL_MS.max, POLL_MS.min + 3 * (performance.now() - askedAt)));
  }
  throw new Error(`timed out waiting for ${what}`);
}

/** Below the range of outgoing connections, so that nothing takes it while its server restarts. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = 15_000 + Math.floor(Math.random() * 15_000);
    const server = createServer().listen(port, '127.0.0.1');
    if (!(await once(server, 'listening').catch(() => false))) continue;
    await once(server.close(), 'close');
    return port;
  }
}

/** An engine and a mount need root. */
export function asRoot(...command: string[]): [string, string[]] {
  const [program = '', ...args] = process.getuid?.() === 0 ? command : ['sudo', '-n', ...command];
  return [program, args];
}

/** What a process has resident now, or the most that it has had. */
export function memoryBytesOf(pid: number, field: 'VmRSS' | 'VmHWM'): number {
  return 1024 * Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
}

/** A program that runs in the background. */
export class StartedProcess {
  stdout = '';
  stderr = '';
  /** Its exit code, or null after a signal. */
  readonly exited: Promise<number | null>;
  isRunning = true;
  private readonly child: ChildProcess;

  constructor(program: string, args: string[], options: SpawnOptions = {}) {
    this.child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
    for (const name of ['stdout', 'stderr'] as const) {
      this.child[name]?.setEncoding('utf8').on('data', (text) => {
        this[name] += text;
      });
    }
    this.exited = once(this.child, 'close').then(([code]) => {
      this.isRunning = false;
      return code;
    });
  }

  get pid(): number {
    return this.child.pid as number;
  }

  /** The most that it has had resident. */
  get peakBytes(): number {
    return memoryBytesOf(this.pid, 'VmHWM');
  }

  /** Its JSON log lines. */
  get logs(): Record<string, unknown>[] {
    return (this.stderr.match(/^\{.*\}$/gm) ?? []).map((line) => JSON.parse(line));
  }

  signal(name: NodeJS.Signals): void {
    this.child.kill(name);
  }

  async kill(name: NodeJS.Signals = 'SIGKILL'): Promise<number | null> {
    this.signal(name);
    return this.exited;
  }

  async waitForOutput(text: string): Promise<void> {
    const hasPrinted = (): boolean => (this.stdout + this.stderr).includes(text);
    await until(() => hasPrinted() || !this.isRunning, `"${text}" from ${this.child.spawnargs.join(' ')}`);
    if (!hasPrinted()) throw new Error(`it exited without printing "${text}": ${this.stdout}${this.stderr}`);
  }
}
