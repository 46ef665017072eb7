import type { TrialDetail } from '@evalfarm/results';
import { assertMayResume } from '@evalfarm/scheduler';
import { formatScore } from '@evalfarm/shared';
import { checkOptions } from './check-options.ts';
import { changesAfter } from './follow.ts';
import { cwdOf, type FarmOptions } from './options.ts';
import { configFolderOf } from './planning.ts';
import type { TrustOption } from './received.ts';
import { openRunner } from './runners/runner.ts';

export interface RerunOptions extends FarmOptions, TrustOption {
  /** A new budget for the whole run, in USD. What the run has already spent counts against it. */
  budget?: number;
}

/** Runs one trial again, from the store. Its new result replaces the old one, which stays among its attempts. */
export async function rerun(trial: string | number, options: RerunOptions = {}): Promise<TrialDetail> {
  checkOptions('rerun', options);
  const { budget, trust, detach, onMessage } = options;
  await using runner = openRunner(options);
  const { results } = runner;
  const { trial: id, run: runId, status, score } = await results.trial(String(trial));
  const run = await results.run(runId);
  assertMayResume(run, options);
  const configFolder = configFolderOf(run.origin.project?.folder, cwdOf(options));
  const reopened = await runner.rerun(run, id, { budget, trust }, configFolder);
  onMessage?.(
    `Trial ${id} runs again.${status === 'scored' ? ` Its score of ${formatScore(score)} no longer counts.` : ''}`,
  );
  if (reopened) await runner.wait(reopened);
  let detail = await results.trial(id);
  // The run is still locked, but only by this call.
  if (reopened) return { ...detail, inProgress: false };
  if (detach) return detail;
  for await (const changed of changesAfter(results, detail, options)) detail = changed;
  if (detail.status === 'scored' || detail.status === 'error') await options.onTrial?.(detail);
  return detail;
}
