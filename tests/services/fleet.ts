import { copyFileSync, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type MockScript, startMockProvider } from '@evalfarm/models/mock';
import type { RunStatus, TrialRecord } from '@evalfarm/results';
import { CONFIG_FILE, productPath } from '@evalfarm/shared';
import { runProgram } from './engine.ts';
import { freePort, StartedProcess, until } from './process.ts';

export const PASSWORD = 'redis-3f9a-must-stay-out-of-logs';

type Env = NodeJS.ProcessEnv;
export type StartedWorker = StartedProcess & { id: string };

/** A fleet of real processes on loopback: a Redis, a scheduler and workers. `folder` has the suites and the store. */
export class Fleet {
  redisPort = 0;
  serverPort = 0;
  redis!: StartedProcess;
  scheduler!: StartedProcess;
  private redisSettings: string[] = [];
  private readonly started: StartedProcess[] = [];

  constructor(
    readonly folder: string,
    readonly env: Env,
  ) {}

  get server(): string {
    return `http://127.0.0.1:${this.serverPort}`;
  }

  redisUrl(port = this.redisPort): string {
    return `redis://:${PASSWORD}@127.0.0.1:${port}`;
  }

  /** Again after a kill, with the same port, files and settings. */
  async startRedis(settings = this.redisSettings): Promise<void> {
    this.redisPort ||= await freePort();
    this.redisSettings = settings;
    const args = ['--bind', '127.0.0.1', '--port', String(this.redisPort), '--requirepass', PASSWORD];
    this.redis = this.start('redis-server', [...args, '--dir', this.folder, '--save', '', ...settings]);
    await this.redis.waitForOutput('Ready to accept connections');
  }

  async redisCli(...command: string[]): Promise<string> {
    const env = { ...process.env, REDISCLI_AUTH: PASSWORD };
    return (await runProgram('redis-cli', ['-p', String(this.redisPort), ...command], { env })).stdout.trim();
  }

  async startScheduler(args: string[] = [], env: Env = {}): Promise<StartedProcess> {
    this.serverPort ||= await freePort();
    this.scheduler = this.cli(
      ['scheduler', '--redis', this.redisUrl(), '--listen', String(this.serverPort), ...args],
      env,
    );
    await this.scheduler.waitForOutput('"scheduling"');
    return this.scheduler;
  }

  /** In a folder that holds the config and nothing else. `through` is a command that runs it. */
  async startWorker(args: string[] = [], env: Env = {}, through: string[] = []): Promise<StartedWorker> {
    const cwd = mkdtempSync(join(this.folder, '.worker-'));
    if (existsSync(join(this.folder, CONFIG_FILE)))
      copyFileSync(join(this.folder, CONFIG_FILE), join(cwd, CONFIG_FILE));
    const [program = '', ...rest] = [...through, process.execPath, productPath('bin/evalfarm'), 'worker', ...args];
    const worker = this.start(program, rest, { EVALFARM_REDIS: this.redisUrl(), ...env }, cwd);
    await worker.waitForOutput('"joined"');
    return Object.assign(worker, { id: String(worker.logs[0]?.worker) });
  }

  cli(args: string[], env: Env = {}): StartedProcess {
    return this.start(process.execPath, [productPath('bin/evalfarm'), ...args], env);
  }

  /** Hands a run to the scheduler, and gives its id. */
  async submit(args: string): Promise<string> {
    const submitting = this.cli(['run', ...args.split(' '), '--server', this.server, '--detach', '--json']);
    if ((await submitting.exited) !== 0) throw new Error(submitting.stderr);
    return JSON.parse(submitting.stdout).run;
  }

  async get(path: string): Promise<string> {
    const response = await fetch(this.server + path, { headers: { connection: 'close' } });
    if (!response.ok) throw new Error(`GET ${path} gave ${response.status}: ${await response.text()}`);
    return response.text();
  }

  async status(run = 'latest'): Promise<RunStatus> {
    return JSON.parse(await this.get(`/api/runs/${run}/status`));
  }

  /** Waits for the run to end. */
  async trials(run = 'latest'): Promise<TrialRecord[]> {
    let pending = Number.POSITIVE_INFINITY;
    // Each wait is for progress, so a long run does not time out.
    for (let status = await this.status(run); status.state === 'running'; pending = status.pending) {
      status = await until(async () => {
        const now = await this.status(run);
        return now.state !== 'running' || now.pending < pending ? now : undefined;
      }, 'a trial to end');
    }
    return (await this.get(`/api/runs/${run}/export`))
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  }

  start(program: string, args: string[], env: Env = {}, cwd = this.folder): StartedProcess {
    const started = new StartedProcess(program, args, { cwd, env: { ...this.env, ...env } });
    this.started.push(started);
    return started;
  }

  /** Workers get two signals and a live Redis, so that they take their containers with them. */
  async close(): Promise<void> {
    const others = this.started.filter((one) => one !== this.redis);
    for (const one of others) for (const name of ['SIGCONT', 'SIGTERM', 'SIGINT'] as const) one.signal(name);
    await Promise.all(others.map(({ exited }) => exited));
    await this.redis?.kill();
  }
}

export interface FleetSetup {
  /** Becomes the suite `s`. */
  tests: object[];
  /** Answers for the provider `mock`. */
  script?: MockScript;
  models?: object;
  redisSettings?: string[];
}

/** Gives `work` a fleet with a Redis and a scheduler in a new folder, and removes it all afterwards. */
export async function withFleet<T>(setup: FleetSetup, work: (fleet: Fleet) => Promise<T>): Promise<T> {
  const { tests, script = () => ({ text: 'Done.' }), models, redisSettings } = setup;
  const folder = mkdtempSync(join(tmpdir(), 'evalfarm-fleet-'));
  const mock = await startMockProvider(script);
  writeFileSync(join(folder, CONFIG_FILE), JSON.stringify({ providers: { mock: { baseUrl: mock.baseUrl } }, models }));
  writeFileSync(join(folder, 's.eval.json'), JSON.stringify({ tests }));
  const fleet = new Fleet(folder, {
    PATH: process.env.PATH,
    DOCKER_HOST: process.env.DOCKER_HOST,
    DOCKER_CONFIG: process.env.DOCKER_CONFIG ?? folder,
    EVALFARM_OFFLINE: '1',
  });
  try {
    await fleet.startRedis(redisSettings);
    await fleet.startScheduler();
    return await work(fleet);
  } finally {
    await fleet.close();
    await mock.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
