import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import {
  type BlobHash,
  type BlobSet,
  DEFAULT_LIMITS,
  GiB,
  type Limits,
  MiB,
  oneLine,
  PUBLIC_HOSTS,
  shellQuote,
  type TestSpec,
  UserError,
} from '@evalfarm/shared';
import type { LoadedTest } from '../../compile.ts';
import { storeBuildContext } from '../../dockerfile.ts';
import { readFolder, storeFiles } from '../../files.ts';
import type { Variables } from '../../variables.ts';
import { type Format, formatChecksCode, type ListedTest, TestCannotRun } from '../format.ts';
import { type HarborConfig, hostsOf, readHarborConfig, readHeading } from './config.ts';
import { compileStep, type Task } from './steps.ts';

/** Harbor applies no limit where a task sets none. evalfarm always has limits, so these are generous. */
const HARBOR_DEFAULT_LIMITS: Limits = {
  ...DEFAULT_LIMITS,
  timeoutMs: 3_600_000,
  maxTurns: 500,
  memoryBytes: 4 * GiB,
  diskBytes: 10 * GiB,
  processes: 4096,
};

export const harbor: Format = {
  file: /(^|\/)task\.toml$/,
  folderFile: /^task\.toml$/,

  async *list(file) {
    const folder = dirname(file);
    const { name = basename(resolve(folder)), tags } = readHeading(file);
    const listed = { name, tags, place: file };
    // A benchmark is published whole, so whatever is refused in one task must not stop the others.
    const leaveOut = (error: unknown): never => {
      if (!(error instanceof UserError)) throw error;
      throw new TestCannotRun(suiteOf(folder), withinTask(error.message, folder));
    };
    yield { ...listed, compile: (blobs, variables) => compileTask(listed, blobs, variables).catch(leaveOut) };
  },
};

function suiteOf(folder: string): string {
  return basename(resolve(folder, '..'));
}

/** Takes the task's folder off the start of a message, so that tasks with the same problem have the same reason. */
function withinTask(message: string, folder: string): string {
  const rest = message.startsWith(folder) ? message.slice(folder.length) : '';
  return oneLine(/^[/\\]/.test(rest) ? rest.slice(1) : /^[ :]/.test(rest) ? `the task${rest}` : message, 1000);
}

async function compileTask(
  { name, tags, place: file }: Omit<ListedTest, 'compile'>,
  blobs: BlobSet,
  variables: Variables,
): Promise<LoadedTest> {
  const folder = dirname(file);
  const { config, ignoredFields } = readHarborConfig(file, variables);
  const { environment, steps: written } = config;
  const task = { folder, config, blobs, variables };
  const { image, files } = await environmentOf(task);
  const compiled = await Promise.all(
    (written.length > 0 ? written : [undefined]).map((step, index) => compileStep(task, step, index === 0)),
  );
  const steps = compiled.map(({ spec }) => spec);
  if (files) steps[0]?.prepare.unshift({ files });
  const solved = compiled.flatMap(({ solution }) => solution ?? []);
  const servers = environment.mcp_servers.map(({ name, command, args }) => ({
    name,
    env: {},
    command: [command, ...args].map(shellQuote).join(' '),
  }));

  const spec: TestSpec = {
    name,
    code: formatChecksCode(blobs),
    steps,
    combine: written.length > 0 ? config.multi_step_reward_strategy : undefined,
    solutions: solved.length === steps.length ? [{ name: 'reference', right: true, steps: solved }] : [],
    image,
    runsEntrypoint: true,
    workdir: environment.workdir ?? null,
    ...usersAndNetwork(config, file),
    env: environment.env,
    mcp: servers.length > 0 ? { servers } : undefined,
    hostedTools: false,
    grading: 'in-place',
    keepProcesses: false,
  };
  return {
    suite: suiteOf(folder),
    place: file,
    tags,
    limits: limitsOf(config),
    spec,
    mayHaveHistory: false,
    builtInChecks: [],
    ignoredFields,
  };
}

async function environmentOf({ folder, config, blobs }: Task): Promise<{ image: TestSpec['image']; files?: BlobHash }> {
  const context = join(folder, 'environment');
  const compose = (existsSync(context) ? readdirSync(context) : []).find((name) =>
    /^(docker-)?compose\.ya?ml$/.test(name),
  );
  if (compose) throw new UserError(`${join(context, compose)} is not supported: a trial has one container.`);
  const dockerfile = join(context, 'Dockerfile');
  const prebuilt = config.environment.docker_image;
  // With no Dockerfile beside a prebuilt image, the folder's files go to the working folder.
  if (prebuilt)
    return {
      image: prebuilt,
      files: existsSync(dockerfile) ? undefined : await storeFiles(readFolder(context), blobs, context),
    };
  if (!existsSync(dockerfile))
    throw new UserError(`${folder} has neither environment/Dockerfile nor environment.docker_image.`);
  return { image: { context: await storeBuildContext(dockerfile, folder, blobs) } };
}

function usersAndNetwork(config: HarborConfig, file: string): Pick<TestSpec, 'user' | 'gradingUser' | 'network'> {
  const defaultHosts =
    hostsOf(config.environment) ?? (config.environment.allow_internet === false ? [] : [PUBLIC_HOSTS]);
  const sameInEveryStep = <Value>(
    phase: 'agent' | 'verifier',
    field: string,
    read: (section: HarborConfig['agent']) => Value | undefined,
    otherwise: Value,
  ): Value => {
    const forTask = read(config[phase]) ?? otherwise;
    const [first = forTask, ...others] = config.steps.map((step) => read(step[phase]) ?? forTask);
    if (others.every((other) => String(other) === String(first))) return first;
    throw new UserError(`${file}: steps.${phase}.${field} is not supported where it differs from step to step.`);
  };
  return {
    user: sameInEveryStep<string | null>('agent', 'user', ({ user }) => user, null),
    gradingUser: sameInEveryStep<string | null>('verifier', 'user', ({ user }) => user, null),
    network: {
      agent: sameInEveryStep('agent', 'network_mode', hostsOf, defaultHosts),
      grading: sameInEveryStep('verifier', 'network_mode', hostsOf, defaultHosts),
    },
  };
}

function limitsOf({ agent, environment: { cpus, memory, memory_mb, storage, storage_mb } }: HarborConfig): Limits {
  return {
    ...HARBOR_DEFAULT_LIMITS,
    timeoutMs: agent.timeout_sec ? 1000 * agent.timeout_sec : HARBOR_DEFAULT_LIMITS.timeoutMs,
    cpus: cpus ?? HARBOR_DEFAULT_LIMITS.cpus,
    memoryBytes: memory_mb ? memory_mb * MiB : (memory ?? HARBOR_DEFAULT_LIMITS.memoryBytes),
    diskBytes: storage_mb ? storage_mb * MiB : (storage ?? HARBOR_DEFAULT_LIMITS.diskBytes),
  };
}
