// Cheap queries for lists of runs and the dashboard: a run's totals, and revisions that tell a cache when it is stale.
import { type Origin, UserError } from '@evalfarm/shared';
import { JUDGE_COST_USD, UNNEEDED, WORK_COST_USD } from './cells.ts';
import { TESTS_SET_ASIDE } from './overrides.ts';
import { resolveRun } from './run-names.ts';
import type { Store } from './store.ts';

export type Counts = Record<'total' | 'passed' | 'failed' | 'errors' | 'cancelled' | 'pending', number>;

export type RunTotals = Counts &
  Record<'costUsd' | 'workCostUsd' | 'judgeCostUsd', number | null> &
  Record<'knownCostUsd' | 'unneeded', number>;

const IF_COUNTED = `FILTER (WHERE test NOT IN (${TESTS_SET_ASIDE}))`;

/** A test that is set aside adds what `cellSetAside` leaves of it. */
const TOTALS = `
  SELECT total(status != 'pending') ${IF_COUNTED} + total(status = 'pending') AS total, total(status = 'pending') AS pending,
    total(passed = 1) ${IF_COUNTED} AS passed, total(passed = 0) ${IF_COUNTED} AS failed,
    total(status = 'error') ${IF_COUNTED} AS errors, total(status = 'cancelled') ${IF_COUNTED} AS cancelled,
    ${UNNEEDED} ${IF_COUNTED} AS unneeded,
    iif(count(cost_usd) = count(*), total(cost_usd), NULL) AS costUsd, ${WORK_COST_USD} AS workCostUsd,
    ${JUDGE_COST_USD} AS judgeCostUsd, total(cost_usd) AS knownCostUsd
  FROM trials WHERE run = @run`;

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
  return store.sql<RunTotals>(TOTALS).get({ run }) as RunTotals;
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
