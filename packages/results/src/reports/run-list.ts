import { setImmediate } from 'node:timers/promises';
import { type ShownFacts, shownFacts } from '@evalfarm/shared';
import { type RunSearch, searchRuns } from '../store/run-names.ts';
import { outlineOf, type RunOutline, type RunTotals, totalsOf } from '../store/run-totals.ts';
import { hasRun } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { type StateAndCause, stateOf } from './status.ts';

export interface ListedRun
  extends ShownFacts,
    RunTotals,
    StateAndCause,
    Pick<RunOutline, 'suites' | 'targets' | 'tests' | 'repeats'> {
  run: string;
  /** In ISO 8601. */
  started: string;
  regradeOf: string | null;
  validation: boolean;
  /** The name of the file that the run was imported from. */
  importedFrom: string | null;
}

export interface RunListQuery extends RunSearch {
  /** Default: no limit. */
  limit?: number;
}

export interface RunListing {
  /** Newest first. */
  runs: ListedRun[];
  /** How many runs match, which is more than `runs` has if the limit cut the list. */
  total: number;
}

export function listedRun(store: Store, run: string): ListedRun {
  const { createdAt, origin, budgetUsd, ...size } = outlineOf(store, run);
  const totals = totalsOf(store, run);
  return {
    run,
    ...shownFacts(origin),
    started: new Date(createdAt).toISOString(),
    ...stateOf(store, { ...totals, run, budgetUsd }),
    ...size,
    ...totals,
    regradeOf: origin.regradeOf ?? null,
    validation: origin.validation ?? false,
    importedFrom: origin.importedFrom ?? origin.receivedFrom ?? null,
  };
}

export async function listRuns(store: Store, { limit, ...search }: RunListQuery): Promise<RunListing> {
  const ids = searchRuns(store, search);
  const runs: ListedRun[] = [];
  for (const id of ids.slice(0, limit)) {
    // A scheduler gets its turn between runs, and so may a request that deletes one.
    await setImmediate();
    if (hasRun(store, id)) runs.push(listedRun(store, id));
  }
  return { runs, total: ids.length };
}
