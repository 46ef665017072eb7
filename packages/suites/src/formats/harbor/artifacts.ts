// A task's `artifacts` and `collect`.
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import {
  type Artifact,
  type CollectCommand,
  commandText,
  MAIN,
  parseInput,
  readText,
  type ServicesSpec,
  type StepSpec,
  UserError,
  unknownName,
} from '@evalfarm/shared';
import { LOG_FOLDERS } from './actions.ts';
import type { HarborStep } from './config.ts';
import { type Task, verifierEnvironmentOf } from './task.ts';

/** Harbor's fork Pier runs this script before it collects. Tasks that are written for it have no artifacts without. */
const PIER_SCRIPT = 'pre_artifacts.sh';
const PIER_TIMEOUT_MS = 300_000;

/** Whether any step has artifacts. Then all have, if only /logs/artifacts. */
function hasArtifacts({ config }: Task): boolean {
  return [config, ...config.steps].some(
    ({ artifacts, verifier }) =>
      artifacts.length > 0 ||
      verifier.collect.length > 0 ||
      verifier.environment ||
      verifier.environment_mode === 'separate',
  );
}

export function artifactFieldsOf(task: Task, step: HarborStep | undefined): Pick<StepSpec, 'artifacts' | 'collect'> {
  if (!hasArtifacts(task)) return {};
  const sections = step ? [task.config, step] : [task.config];
  const artifacts = sections.flatMap((section) => section.artifacts).map(artifactOf);
  if (!artifacts.some(({ source, service }) => source === LOG_FOLDERS.ARTIFACTS && !service))
    artifacts.unshift(artifactOf({ source: LOG_FOLDERS.ARTIFACTS }));
  const collect = sections
    .flatMap(({ verifier }) => verifier.collect)
    .map(({ command, timeout_sec, user, service }) => ({
      command,
      timeoutMs: 1000 * timeout_sec,
      user,
      service: sidecar(service),
    }));
  // Before a shared verifier it could change what the tests find, and so Harbor's reward.
  const pier = verifierEnvironmentOf(task.config, step) ? pierCommands(task.folder) : [];
  return { artifacts, collect: [...collect, ...pier] };
}

export function assertServicesExist(steps: StepSpec[], services: ServicesSpec | undefined, file: string): void {
  const known = [MAIN, ...(services?.containers ?? []).map(({ name }) => name)];
  for (const { service = MAIN } of steps.flatMap(({ artifacts = [], collect = [] }) => [...artifacts, ...collect])) {
    if (!known.includes(service)) throw new UserError(`${file}: ${unknownName('service', service, known).message}`);
  }
}

function artifactOf({ source, destination, exclude, service }: HarborStep['artifacts'][number]): Artifact {
  return {
    // As for "docker cp", a relative path starts at the root.
    source: posix.resolve('/', source),
    destination: posix.resolve('/', destination || source).slice(1),
    exclude,
    service: sidecar(service),
  };
}

function sidecar(service: string | undefined): string | undefined {
  return service === MAIN ? undefined : service;
}

function pierCommands(folder: string): CollectCommand[] {
  const file = join(folder, PIER_SCRIPT);
  if (!existsSync(file)) return [];
  const command = parseInput(commandText, readText(file), file);
  return [{ command, timeoutMs: PIER_TIMEOUT_MS }];
}
