// Mistakes in a task that Harbor passes over in silence, and that would fail every agent.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { StepSpec } from '@evalfarm/shared';
import { LOG_FOLDERS } from './actions.ts';
import { COMPOSE_FILE } from './compose/load.ts';

const OTHER_COMPOSE_NAMES = ['docker-compose.yml', 'compose.yaml', 'compose.yml'];

export function taskWarnings(folder: string, steps: StepSpec[]): string[] {
  const has = (...path: string[]): boolean => existsSync(join(folder, ...path));
  const misnamed = ['environment', 'tests']
    .filter((context) => !has(context, COMPOSE_FILE))
    .flatMap((context) => OTHER_COMPOSE_NAMES.filter((name) => has(context, name)).map((name) => join(context, name)));
  return [
    ...misnamed.map((path) => `${join(folder, path)} starts no service. Harbor reads only ${COMPOSE_FILE}.`),
    has('.harborignore') && `${join(folder, '.harborignore')} has no effect. Put it in tests/ or solution/.`,
    has('solution') && !has('solution', 'solve.sh') && `${folder} has no reference, since it has no solution/solve.sh.`,
    steps.some(verifierGetsNoWork) &&
      `${folder} has a separate verifier and no "artifacts", so the verifier sees only ${LOG_FOLDERS.ARTIFACTS}.`,
  ].filter((warning) => warning !== false);
}

function verifierGetsNoWork({ verifier, artifacts = [], collect = [], prompt }: StepSpec): boolean {
  const isDefault = artifacts.every(({ source }) => source === LOG_FOLDERS.ARTIFACTS);
  return verifier !== undefined && isDefault && collect.length === 0 && !prompt.includes(LOG_FOLDERS.ARTIFACTS);
}
