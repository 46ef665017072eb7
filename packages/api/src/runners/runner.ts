import type { Results, Run } from '@evalfarm/results';
import type { Regrade, RunSettings } from '@evalfarm/scheduler';
import { describeRedis, type Plan, UserError } from '@evalfarm/shared';
import { connect } from '../open-results.ts';
import { type FarmOptions, imageCacheBytesOf, type NotifyOption, patienceMsOf, webhookUrlOf } from '../options.ts';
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

/** Refuses what a run would refuse only once it starts, so that a dry run refuses it too. */
export function checkFarmOptions(options: FarmOptions & NotifyOption): void {
  const { server, redis, detach } = options;
  patienceMsOf(options);
  imageCacheBytesOf(options);
  webhookUrlOf(options);
  if (server) connect(server, options.token);
  else if (detach) throw new UserError('--detach needs --server, which goes on with the run');
  else if (redis) describeRedis(redis);
}
