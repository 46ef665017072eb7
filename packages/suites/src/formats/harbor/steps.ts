import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  type Action,
  commandText,
  type FileSet,
  parseInput,
  readText,
  type StepSpec,
  shellQuote,
  UserError,
} from '@evalfarm/shared';
import { readFolder, storeFiles } from '../../files.ts';
import { type CheckData, HARBOR_CHECK } from '../check-data.ts';
import { HIDE_SOLUTION, HIDE_TESTS, MAKE_LOGS } from './actions.ts';
import { artifactFieldsOf } from './artifacts.ts';
import type { HarborStep, Healthcheck } from './config.ts';
import { verifierEnv } from './env.ts';
import { readUnignored } from './harborignore.ts';
import { makeExecutable, withUnixScripts } from './scripts.ts';
import { stepFolder, type Task, verifierEnvironmentOf } from './task.ts';
import { compileVerifier } from './verifier.ts';

const DEFAULT_VERIFIER_SECONDS = 600;

/** Compiles one step of a multi-step task or, without `step`, the only step of a single-step task. */
export async function compileStep(
  task: Task,
  step: HarborStep | undefined,
  isFirst: boolean,
): Promise<{ spec: StepSpec; solution?: Action }> {
  const { config, blobs } = task;
  const folder = stepFolder(task, step);
  if (isFirst && existsSync(join(folder, 'trajectory.json')))
    throw new UserError(
      `${join(folder, 'trajectory.json')} is not supported: agents start with no earlier conversation.`,
    );
  const store = (files: FileSet): Promise<string | undefined> => storeFiles(files, blobs, folder);

  const { traits, ...grading } = await compileVerifier(task, step);
  const solution = withUnixScripts(
    readUnignored(join(existsSync(join(folder, 'solution')) ? folder : task.folder, 'solution')),
    'solve.sh',
  );
  const isSolved = makeExecutable(solution, 'solve.sh');
  const workdir = step ? withUnixScripts(readFolder(join(folder, 'workdir')), 'setup.sh') : new Map();

  const timeoutMs = 1000 * (step?.verifier.timeout_sec ?? config.verifier.timeout_sec ?? DEFAULT_VERIFIER_SECONDS);
  const { env, judge } = verifierEnv(
    { ...config.verifier.env, ...step?.verifier.env },
    task.variables,
    join(task.folder, 'task.toml'),
  );
  const solutionEnv = Object.entries({ DEBIAN_FRONTEND: 'noninteractive', ...config.solution.env }).map((pair) =>
    shellQuote(pair.join('=')),
  );
  return {
    spec: {
      prepare: [
        isFirst ? MAKE_LOGS : cleanUpBefore(task, step as HarborStep),
        ...(isFirst ? waitUntilHealthy(config.environment.healthcheck) : []),
        { files: await store(workdir), run: workdir.has('setup.sh') ? 'bash ./setup.sh' : undefined },
        ...waitUntilHealthy(step?.healthcheck),
      ],
      prompt: instruction(join(folder, 'instruction.md')),
      timeoutMs: step?.agent.timeout_sec && 1000 * step.agent.timeout_sec,
      ...artifactFieldsOf(task, step),
      ...grading,
      checks: [{ name: HARBOR_CHECK, weight: 1, bare: true }],
      data: { format: 'harbor', env, timeoutMs, verifier: traits } satisfies CheckData,
      judge,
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

/** Removes what the step before left for its verifier. */
function cleanUpBefore({ config }: Task, step: HarborStep): Action {
  return verifierEnvironmentOf(config, config.steps[config.steps.indexOf(step) - 1]) ? HIDE_SOLUTION : HIDE_TESTS;
}

/** Reads a prompt without its leading canary lines, which are for training data filters and not for the agent. */
function instruction(file: string): string {
  if (!existsSync(file)) throw new UserError(`There is no ${file}, which a Harbor task needs.`);
  const lines = readText(file).split('\n');
  const start = lines.findIndex((line) => !/^(<!--.*canary.*-->|#.*canary.*)$/i.test(line.trim()));
  const prompt = start < 0 ? '' : lines.slice(start).join('\n');
  return parseInput(commandText, prompt.replace(/^\s*\n/, ''), file);
}

function waitUntilHealthy(healthcheck: Healthcheck | undefined): Action[] {
  if (!healthcheck) return [];
  const { command, interval_sec, timeout_sec, start_period_sec, start_interval_sec, retries } = healthcheck;
  const run = `grace=$(($(date +%s) + ${Math.ceil(start_period_sec)})); failures=0
until timeout ${timeout_sec} "$0" -c ${shellQuote(command)}; do
  if [ "$(date +%s)" -lt $grace ]; then sleep ${start_interval_sec}; continue; fi
  [ $((failures += 1)) -lt ${retries} ] || { echo 'the healthcheck failed' >&2; exit 1; }
  sleep ${interval_sec}
done`;
  return [{ run }];
}
