import { basename, dirname, join, resolve } from 'node:path';
import { type BlobSet, oneLine, type StepSpec, type TestSpec, UserError } from '@evalfarm/shared';
import type { LoadedTest } from '../../compile.ts';
import type { Variables } from '../../variables.ts';
import { type Format, formatChecksCode, type ListedTest, TestCannotRun } from '../format.ts';
import { assertServicesExist } from './artifacts.ts';
import { withCompose } from './compose/merge.ts';
import { readHarborConfig, readNameAndTags } from './config.ts';
import { environmentOf, limitsOf } from './environment.ts';
import { mcpServersOf } from './mcp.ts';
import { withPhases } from './phases.ts';
import { compileStep } from './steps.ts';
import { taskWarnings } from './warnings.ts';

export const harbor: Format = {
  file: /(^|\/)task\.toml$/,
  folderFile: /^task\.toml$/,

  async *list(file) {
    const folder = dirname(file);
    const { name = basename(resolve(folder)), tags } = readNameAndTags(file);
    const listed = { suite: basename(resolve(folder, '..')), name, tags, place: file };
    // A benchmark is published whole, so whatever is refused in one task must not stop the others.
    const leaveOut = (error: unknown): never => {
      if (!(error instanceof UserError)) throw error;
      throw new TestCannotRun(withinTask(error.message, folder));
    };
    yield { ...listed, compile: (blobs, variables) => compileTask(listed, blobs, variables).catch(leaveOut) };
  },
};

/** Takes the task's folder off the start of a message, so that tasks with the same problem have the same reason. */
function withinTask(message: string, folder: string): string {
  const rest = message.startsWith(folder) ? message.slice(folder.length) : '';
  return oneLine(/^[/\\]/.test(rest) ? rest.slice(1) : /^[ :]/.test(rest) ? `the task${rest}` : message, 1000);
}

async function compileTask(
  { suite, name, tags, place: file }: Omit<ListedTest, 'compile'>,
  blobs: BlobSet,
  variables: Variables,
): Promise<LoadedTest> {
  const folder = dirname(file);
  const { config, ignoredFields } = readHarborConfig(file, variables);
  const { environment, steps: written } = config;
  const task = { folder, config, blobs, variables };
  const { image, files, composed } = await environmentOf(task, join(folder, 'environment'), environment);
  const compiled = await Promise.all(
    (written.length > 0 ? written : [undefined]).map((step, index) => compileStep(task, step, index === 0)),
  );
  const { steps, ...usersAndNetwork } = withPhases(
    task,
    compiled.map(({ spec }) => spec),
  );
  assertServicesExist(steps, composed?.services, file);
  if (files) steps[0]?.prepare.unshift({ files });
  const solved = compiled.flatMap(({ solution }) => solution ?? []);
  const servers = mcpServersOf(environment.mcp_servers, variables, file);
  const needsNewerWorker =
    steps.some(needsJobVersion3) || environment.skills_dir || servers.some((server) => 'url' in server);

  const spec: TestSpec = {
    name,
    jobVersion: needsNewerWorker ? 3 : undefined,
    code: formatChecksCode(blobs),
    steps,
    combine: written.length > 0 ? config.multi_step_reward_strategy : undefined,
    solutions: solved.length === steps.length ? [{ name: 'reference', right: true, steps: solved }] : [],
    image,
    runsEntrypoint: true,
    workdir: environment.workdir ?? null,
    ...usersAndNetwork,
    env: environment.env,
    mcp: servers.length > 0 ? { servers } : undefined,
    skillsDir: environment.skills_dir || undefined,
    hostedTools: false,
    grading: 'in-place',
    // A collect command may ask a server of the agent's for its state, and no process can reach a separate verifier.
    keepProcesses:
      steps.every(({ verifier }) => verifier) &&
      [config, ...written].some(({ verifier }) => verifier.collect.length > 0),
  };
  const test: LoadedTest = {
    suite,
    place: file,
    tags,
    limits: limitsOf(environment, config.agent.timeout_sec),
    spec,
    mayHaveHistory: false,
    builtInChecks: [],
    ignoredFields,
    warnings: taskWarnings(folder, steps),
  };
  return composed ? withCompose(test, composed) : test;
}

function needsJobVersion3({ artifacts, user, gradingUser, agentHosts, gradingHosts, judge }: StepSpec): boolean {
  return [artifacts, user, gradingUser, agentHosts, gradingHosts, judge].some((field) => field !== undefined);
}
