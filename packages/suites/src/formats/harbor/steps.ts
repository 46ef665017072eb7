import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  type Action,
  type BlobSet,
  commandText,
  type FileSet,
  parseInput,
  readText,
  type StepSpec,
  shellQuote,
  UserError,
} from '@evalfarm/shared';
import { overlay, readFolder, storeFiles } from '../../files.ts';
import type { Variables } from '../../variables.ts';
import { type CheckData, HARBOR_CHECK } from '../check-data.ts';
import type { HarborConfig, HarborStep, Healthcheck } from './config.ts';
import { readUnignored } from './harborignore.ts';
import { assertDataUnconverted, verifierTraits, withUnixScripts } from './scripts.ts';

export interface Task {
  folder: string;
  config: HarborConfig;
  blobs: BlobSet;
  /** For the files beside task.toml. The `env` tables of `config` are filled in already. */
  variables: Variables;
}

const DEFAULT_VERIFIER_SECONDS = 600;
const LOG_FOLDERS = '/logs/agent /logs/verifier /logs/artifacts';
const MAKE_LOGS: Action = { user: 'root', run: `mkdir -p ${LOG_FOLDERS} && chmod 777 ${LOG_FOLDERS}` };
/** Removes any reward files that the agent planted, and those of an earlier step. */
const RESET_REWARDS: Action = { user: 'root', run: 'rm -rf /logs/verifier && mkdir -p -m 777 /logs/verifier' };
/** Keeps an unprivileged agent's code from editing the verifier that runs it. */
const LOCK_TESTS: Action = { user: 'root', run: 'chown -hR 0:0 /tests' };
const HIDE_TESTS: Action = { user: 'root', run: `rm -rf /tests /solution && ${RESET_REWARDS.run}` };

/** Compiles one step of a multi-step task or, without `step`, the only step of a single-step task. */
export async function compileStep(
  task: Task,
  step: HarborStep | undefined,
  isFirst: boolean,
): Promise<{ spec: StepSpec; solution?: Action }> {
  const { config, blobs } = task;
  const folder = step ? join(task.folder, 'steps', step.name) : task.folder;
  if (isFirst && existsSync(join(folder, 'trajectory.json')))
    throw new UserError(
      `${join(folder, 'trajectory.json')} is not supported: agents start with no earlier conversation.`,
    );
  const store = (files: FileSet): Promise<string | undefined> => storeFiles(files, blobs, folder);

  const written = overlay(
    readUnignored(join(task.folder, 'tests')),
    step ? readUnignored(join(folder, 'tests')) : new Map(),
  );
  assertDataUnconverted(written, folder);
  const tests = withUnixScripts(written, 'test.sh');
  if (!makeExecutable(tests, 'test.sh'))
    throw new UserError(`${folder} has no tests/test.sh, which a Harbor task needs, or .harborignore names it.`);
  const solution = withUnixScripts(
    readUnignored(join(existsSync(join(folder, 'solution')) ? folder : task.folder, 'solution')),
    'solve.sh',
  );
  const isSolved = makeExecutable(solution, 'solve.sh');
  const workdir = step ? withUnixScripts(readFolder(join(folder, 'workdir')), 'setup.sh') : new Map();
  const healthchecks = [isFirst ? config.environment.healthcheck : undefined, step?.healthcheck].map((one) =>
    one ? [waitUntilHealthy(one)] : [],
  );

  const timeoutMs = 1000 * (step?.verifier.timeout_sec ?? config.verifier.timeout_sec ?? DEFAULT_VERIFIER_SECONDS);
  const solutionEnv = Object.entries({ DEBIAN_FRONTEND: 'noninteractive', ...config.solution.env }).map((pair) =>
    shellQuote(pair.join('=')),
  );
  return {
    spec: {
      prepare: [
        isFirst ? MAKE_LOGS : HIDE_TESTS,
        ...(healthchecks[0] ?? []),
        { files: await store(workdir), run: workdir.has('setup.sh') ? 'bash ./setup.sh' : undefined },
        ...(healthchecks[1] ?? []),
      ],
      prompt: instruction(join(folder, 'instruction.md')),
      timeoutMs: step?.agent.timeout_sec && 1000 * step.agent.timeout_sec,
      reveal: [RESET_REWARDS, { files: await store(tests), folder: '/tests', clear: true }, LOCK_TESTS],
      checks: [{ name: HARBOR_CHECK, weight: 1, bare: true }],
      data: {
        format: 'harbor',
        env: { ...config.verifier.env, ...step?.verifier.env },
        timeoutMs,
        verifier: verifierTraits(tests),
      } satisfies CheckData,
      maxIterations: 1,
      gate: step?.min_reward,
    },
    solution: isSolved
      ? {
          files: await store(solution),
          folder: '/solution',
          run: `export ${solutionEnv.join(' ')}; /solution/solve.sh`,
        }
      : undefined,
  };
}

function makeExecutable(files: FileSet, name: string): boolean {
  const entry = files.get(name);
  if (entry && 'bytes' in entry) files.set(name, { ...entry, executable: true });
  return entry !== undefined;
}

/** Reads a prompt without its leading canary lines, which are for training data filters and not for the agent. */
function instruction(file: string): string {
  if (!existsSync(file)) throw new UserError(`There is no ${file}, which a Harbor task needs.`);
  const lines = readText(file).split('\n');
  const start = lines.findIndex((line) => !/^(<!--.*canary.*-->|#.*canary.*)$/i.test(line.trim()));
  return parseInput(
    commandText,
    lines
      .slice(start)
      .join('\n')
      .replace(/^\s*\n/, ''),
    file,
  );
}

function waitUntilHealthy({
  command,
  interval_sec,
  timeout_sec,
  start_period_sec,
  start_interval_sec,
  retries,
}: Healthcheck): Action {
  return {
    run: `grace=$(($(date +%s) + ${Math.ceil(start_period_sec)})); failures=0
until timeout ${timeout_sec} "$0" -c ${shellQuote(command)}; do
  if [ "$(date +%s)" -lt $grace ]; then sleep ${start_interval_sec}; continue; fi
  [ $((failures += 1)) -lt ${retries} ] || { echo 'the healthcheck failed' >&2; exit 1; }
  sleep ${interval_sec}
done`,
  };
}
