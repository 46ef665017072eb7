import { join } from 'node:path';
import type { BlobSet } from '@evalfarm/shared';
import type { Variables } from '../../variables.ts';
import type { HarborConfig, HarborEnvironment, HarborStep } from './config.ts';

export interface Task {
  folder: string;
  config: HarborConfig;
  blobs: BlobSet;
  /** For the files beside task.toml. The `env` tables of `config` are filled in already, except the verifiers'. */
  variables: Variables;
}

/** The only step of a single-step task is undefined, and has the task's own folder. */
export function stepFolder({ folder }: Task, step: HarborStep | undefined): string {
  return step ? join(folder, 'steps', step.name) : folder;
}

/** Undefined if the verifier runs in the agent's container. */
export function verifierEnvironmentOf(
  config: HarborConfig,
  step: HarborStep | undefined,
): HarborEnvironment | undefined {
  const modeOf = (verifier?: HarborStep['verifier']): string | undefined =>
    verifier?.environment ? 'separate' : verifier?.environment_mode;
  if ((modeOf(step?.verifier) ?? modeOf(config.verifier)) !== 'separate') return undefined;
  return step?.verifier.environment ?? config.verifier.environment ?? config.environment;
}
