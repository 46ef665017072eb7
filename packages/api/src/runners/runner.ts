import type { Results, Run } from '@evalfarm/results';
import type { Regrade, RunSettings } from '@evalfarm/scheduler';
import type { Plan } from '@evalfarm/shared';
import { checkFarmOptions } from '../check-options.ts';
import type { FarmOptions } from '../options.ts';
import { InProcessRunner } from './in-process-runner.ts';
import { ServerRunner } from './server-runner.ts';

export type SubmitSettings = Omit<RunSettings, 'patienceMs'>;

/** Where a run is sent. Each call that runs trials opens one, hands it one run, and waits. */
export interface Runner extends AsyncDisposable {
  readonly results: Results;
  /** `configFolder` is where a worker on this machine reads evalfarm.yaml. */
  submit(plan: Plan, settings: SubmitSettings, configFolder: string): Promise<Run>;
  regrade(old: Run, plan: Plan, configFolder: string): Promise<Regrade>;
  /** Returns undefined if the runner can tell that no trial is left to run. */
  resume(run: Run, settings: SubmitSettings, configFolder: string): Promise<Run | undefined>;
  /** `trial` is a whole id. Returns undefined if another process schedules the run, so that there is nothing to `wait` for. */
  rerun(run: Run, trial: string, settings: SubmitSettings, configFolder: string): Promise<Run | undefined>;
  /** Returns when the run has no pending trial, or soon after the options' `signal` is aborted. */
  wait(run: Run): Promise<void>;
}

export function openRunner(options: FarmOptions): Runner {
  checkFarmOptions(options);
  return options.server ? new ServerRunner(options.server, options) : new InProcessRunner(options);
}
