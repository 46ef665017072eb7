// Reading one run or one trial.

import { type Audit, audit as auditTrials, type Status, StoreResults, type TrialDetail } from '@evalfarm/results';
import { checkOptions } from './check-options.ts';
import { openResults } from './open-results.ts';
import { pathIn, type RunSelection, type SourceOptions } from './options.ts';
import { replaceFile } from './replace-file.ts';

export interface ShowOptions extends SourceOptions {
  /** Which attempt to show, counted from 1. Default: the one that gave the trial its result. */
  attempt?: number;
  /** A file to save the final workspace to, as a .tar.gz. */
  workspace?: string;
  /** Adds what the agent changed, if the attempt left a snapshot. */
  diff?: boolean;
}

export async function status(options: SourceOptions & RunSelection = {}): Promise<Status> {
  checkOptions('status', options);
  using results = openResults(options);
  return await results.status(options.run);
}

/** Points at likely bugs in the tests themselves. */
export async function audit(options: SourceOptions & RunSelection = {}): Promise<{ run: string } & Audit> {
  checkOptions('audit', options);
  using results = openResults(options);
  const { id: run } = await results.run(options.run);
  return { run, ...(await auditTrials(results.trials(run))) };
}

/** `trial` is an id, a number in the latest run, or a run's name with `.NUMBER`. */
export async function show(trial: string | number, options: ShowOptions = {}): Promise<TrialDetail> {
  checkOptions('show', options);
  const { attempt, workspace } = options;
  using results = openResults(options);
  const detail = await results.trial(String(trial), attempt);
  if (options.diff && detail.hasWorkspace) detail.diff = await results.diff(detail.trial, attempt);
  if (workspace === undefined) return detail;
  const readImage = async (imageId: string, workdir: string | null): Promise<Buffer | undefined> => {
    const files = await (await import('@evalfarm/worker')).readImageWorkspace(imageId, workdir);
    if (files) detail.workspaceIsPartial = detail.snapshotTooLarge;
    return files;
  };
  const archive =
    results instanceof StoreResults
      ? results.workspace(detail.trial, attempt, readImage)
      : results.workspace(detail.trial, attempt);
  await replaceFile(pathIn(options, workspace), [await archive]);
  return detail;
}
