import type { Action } from '@evalfarm/shared';
import type { LoadedTest } from '../../../compile.ts';
import { EMPTY_REWARDS, LOG_FOLDERS, RESET_REWARDS } from '../actions.ts';
import type { Composed } from './load.ts';

/** Adds what a task's Compose file says to the test that the rest of the task gives. */
export function withCompose(test: LoadedTest, composed: Composed): LoadedTest {
  const { spec } = test;
  const { services, env, workdir = null } = composed;
  const adapt = keepingMounts(composed);
  const steps = spec.steps.map((step) => ({
    ...step,
    prepare: step.prepare.map(adapt),
    reveal: step.reveal.map(adapt),
  }));
  return {
    ...test,
    limits: { ...test.limits, ...composed.limits },
    warnings: [...(test.warnings ?? []), ...composed.warnings],
    spec: { ...spec, jobVersion: 3, steps, services, env, workdir: spec.workdir ?? workdir },
  };
}

/** Where a service shares the folder for rewards, it is a mount, which can be emptied but not removed. */
export function keepingMounts(composed: Composed | undefined): (action: Action) => Action {
  if (!composed?.services.volumes[LOG_FOLDERS.VERIFIER_LOGS]) return (action) => action;
  return (action) => ({ ...action, run: action.run?.replace(RESET_REWARDS.run as string, EMPTY_REWARDS) });
}
