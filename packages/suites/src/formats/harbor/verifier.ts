// A step's verifier: in the agent's container, or in a separate one.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Action, type StepSpec, UserError } from '@evalfarm/shared';
import { overlay, readFolder, storeFiles } from '../../files.ts';
import type { VerifierTraits } from '../check-data.ts';
import { ENABLE_TESTS, LOCK_TESTS, MAKE_LOGS, REMOVE_REWARDS, RESET_REWARDS } from './actions.ts';
import { COMPOSE_FILE } from './compose/load.ts';
import { keepingMounts } from './compose/merge.ts';
import type { HarborStep } from './config.ts';
import { environmentOf, limitsOf } from './environment.ts';
import { readUnignored } from './harborignore.ts';
import { assertDataUnconverted, makeExecutable, verifierTraits, withUnixScripts } from './scripts.ts';
import { stepFolder, type Task, verifierEnvironmentOf } from './task.ts';

/** For tests that only their image has. */
const UNKNOWN_TRAITS: VerifierTraits = { interpreter: '', writes: [], locksReward: true, kills: true };

interface Tests {
  actions: Action[];
  traits: VerifierTraits;
}

export async function compileVerifier(
  task: Task,
  step: HarborStep | undefined,
): Promise<Pick<StepSpec, 'reveal' | 'verifier'> & { traits: VerifierTraits }> {
  const { config, folder } = task;
  const environment = verifierEnvironmentOf(config, step);
  if (!environment) {
    const { actions, traits } = await copiedTests(task, step);
    return { reveal: [RESET_REWARDS, ...actions], traits };
  }
  const own = ownImageOf(task, step);
  const { context, docker_image } = own ?? {
    context: join(folder, 'environment'),
    docker_image: config.environment.docker_image,
  };
  const { image, files, composed } = await environmentOf(task, context, { ...environment, docker_image });
  const { actions, traits } = own ? testsInImage(own) : await copiedTests(task, step);
  const { cpus, memoryBytes, diskBytes } = { ...limitsOf(environment), ...composed?.limits };
  return {
    verifier: {
      image,
      workdir: environment.workdir ?? composed?.workdir ?? null,
      env: composed?.env ?? environment.env,
      services: composed?.services,
      limits: { cpus, memoryBytes, diskBytes },
      prepare: [...(files ? [{ files }] : []), RESET_REWARDS, MAKE_LOGS, ...actions].map(keepingMounts(composed)),
    },
    reveal: [REMOVE_REWARDS],
    traits,
  };
}

interface OwnImage {
  context: string;
  docker_image?: string;
}

/** The step's image comes before the task's, and a named one before one to build. Without any, it is the agent's. */
function ownImageOf(task: Task, step: HarborStep | undefined): OwnImage | undefined {
  const candidates = [
    ...(step ? [{ context: join(stepFolder(task, step), 'tests'), verifier: step.verifier }] : []),
    { context: join(task.folder, 'tests'), verifier: task.config.verifier },
  ].map(({ context, verifier }) => ({ context, docker_image: verifier.environment?.docker_image }));
  return candidates.find(
    ({ context, docker_image }) =>
      docker_image || ['Dockerfile', COMPOSE_FILE].some((name) => existsSync(join(context, name))),
  );
}

function testsInImage({ context, docker_image }: OwnImage): Tests {
  const isKnown = !docker_image && existsSync(join(context, 'test.sh'));
  if (!isKnown) return { actions: [ENABLE_TESTS], traits: UNKNOWN_TRAITS };
  const tests = readFolder(context);
  assertDataUnconverted(tests, dirname(context));
  return { actions: [ENABLE_TESTS], traits: verifierTraits(tests) };
}

async function copiedTests(task: Task, step: HarborStep | undefined): Promise<Tests> {
  const folder = stepFolder(task, step);
  const written = overlay(
    readUnignored(join(task.folder, 'tests')),
    step ? readUnignored(join(folder, 'tests')) : new Map(),
  );
  assertDataUnconverted(written, folder);
  const tests = withUnixScripts(written, 'test.sh');
  if (!makeExecutable(tests, 'test.sh'))
    throw new UserError(`${folder} has no tests/test.sh, which a Harbor task needs, or .harborignore names it.`);
  const files = await storeFiles(tests, task.blobs, folder);
  return { actions: [{ files, folder: '/tests', clear: true }, LOCK_TESTS], traits: verifierTraits(tests) };
}
