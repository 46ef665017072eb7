// Cheap queries for lists of runs and the dashboard: a run's totals, and revisions that tell a cache when it is stale.
import { type Origin, UserError } from '@evalfarm/shared';
import { CellTable } from './cell-table.ts';
import { testsSetAside } from './overrides.ts';
import { resolveRun } from './run-names.ts';
import { type Measure, runSums } from './segments/measures.ts';
import type { Store } from './store.ts';

export type Counts = Record<'total' | 'passed' | 'failed' | 'errors' | 'cancelled' | 'pending', number>;

export type RunTotals = Counts &
  Record<'costUsd' | 'workCostUsd' | 'judgeCostUsd', number | null> &
  Record<'knownCostUsd' | 'unneeded', number>;

/** A value that changes whenever the run does, or is regraded. Throws if there is no such run. */
export function revisionOf(store: Store, run: string): string {
  const query = store.sql<string>(
    `SELECT concat_ws(' ', revision, budget_usd, (SELECT group_concat(id) FROM runs WHERE origin ->> 'regradeOf' = @run))
     FROM runs WHERE id = @run`,
  );
  return query.pluck().get({ run }) ?? revisionOf(store, resolveRun(store, run));
}

/** A value that changes whenever a run changes, is added or is removed. */
export function storeRevisionOf(store: Store): string {
  return store.sql<string>('SELECT total(revision) || group_concat(id) FROM runs').pluck().get() ?? '';
}

export function totalsOf(store: Store, run: string): RunTotals {
  // A segment's totals do not tell its tests apart.
  const table = testsSetAside(store, run).size > 0 && new CellTable(store, run);
  const sum = table ? (measure: Measure): number => table.total(measure) : runSums(store, run);
  return {
    total: sum('total'),
    pending: sum('pending'),
    passed: sum('passed'),
    failed: sum('failed'),
    errors: sum('errors'),
    cancelled: sum('cancelled'),
    unneeded: sum('unneeded'),
    costUsd: sum('unpriced') > 0 ? null : sum('costUsd'),
    workCostUsd: sum('workUnpriced') > 0 ? null : sum('workCostUsd'),
    judgeCostUsd: sum('judgeUnpriced') > 0 ? null : sum('judgeCostUsd'),
    knownCostUsd: sum('costUsd'),
  };
}

/** What a list needs of a run, which is far less to read than `findRun` gives. */
export interface RunOutline {
  createdAt: number;
  origin: Origin;
  suites: string[];
  tests: number;
  targets: { agent: string; model: string | null }[];
  repeats: number;
  budgetUsd: number | null;
}

export function outlineOf(store: Store, run: string): RunOutline {
  const row = store
    .sql<Pick<RunOutline, 'createdAt' | 'repeats' | 'budgetUsd'> & { origin: string | null }>(
      'SELECT created_at AS createdAt, repeats, budget_usd AS budgetUsd, origin FROM runs WHERE id = ?',
    )
    .get(run);
  if (!row) throw new UserError(`Run ${run} has just been deleted.`);
  const suites = store
    .sql<{ suite: string; tests: number }>(
      'SELECT suite, count(*) AS tests FROM tests WHERE run = ? GROUP BY suite ORDER BY min(position)',
    )
    .all(run);
  return {
    ...row,
    origin: JSON.parse(row.origin ?? '{}'),
    suites: suites.map(({ suite }) => suite),
    tests: suites.reduce((sum, { tests }) => sum + tests, 0),
    targets: store
      .sql<RunOutline['targets'][number]>('SELECT agent, model FROM targets WHERE run = ? ORDER BY position')
      .all(run),
  };
}
