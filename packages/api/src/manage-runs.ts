// Listing, naming, labelling and deleting runs.
import type { ListedRun, PruneResult, RunListing, RunListQuery } from '@evalfarm/results';
import { parseInput, type RunEdit, runEditSchema } from '@evalfarm/shared';
import * as z from 'zod';
import { checkOptions, checkText } from './check-options.ts';
import { openResults } from './open-results.ts';
import type { SourceOptions } from './options.ts';

export interface ListRunsOptions extends SourceOptions, RunListQuery {}

export interface EditRunOptions extends SourceOptions, RunEdit {}

const runFilterSchema = z.object({ name: z.string().optional(), limit: z.int().positive().optional() });

/** The runs that match, newest first. */
export async function listRuns(options: ListRunsOptions = {}): Promise<RunListing> {
  checkOptions('listRuns', options);
  const { name, labels, limit } = { ...options, ...parseInput(runFilterSchema, options, 'the options of listRuns') };
  using results = openResults(options);
  return await results.runs({ name, labels, limit });
}

/** Changes a run's name and labels, and returns the run as `listRuns` has it. */
export async function editRun(run: string, options: EditRunOptions): Promise<ListedRun> {
  checkText('editRun', { run });
  checkOptions('editRun', options);
  const edit = parseInput(runEditSchema, options, `Run ${run}`);
  using results = openResults(options);
  return await results.edit(run, edit);
}

/** Deletes runs for good, with the artifacts that no other run uses. If one is refused, none is deleted. */
export async function deleteRuns(runs: string[], options: SourceOptions = {}): Promise<PruneResult> {
  parseInput(z.array(z.string()).min(1), runs, 'the runs of deleteRuns');
  checkOptions('deleteRuns', options);
  using results = openResults(options);
  return await results.delete(runs);
}
