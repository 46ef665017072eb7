// What trends, comparisons and the leaderboard across runs must know of trials that several sweeps hold.
import type { Sweep } from './lineage.ts';
import type { Store } from './store.ts';

/** Whether no earlier sweep in the store has the work of the trial `t`. `@firstRun` is from `firstRunOf` its sweep. */
export const IS_FIRST_USE = `(t.reuse IS NULL OR NOT (
  EXISTS (SELECT 1 FROM trials WHERE id = t.work_of)
  OR EXISTS (SELECT 1 FROM trials INDEXED BY trials_by_work WHERE work_of = t.work_of AND run < @firstRun)))`;

/** Ids sort by time. */
export function firstRunOf({ runs }: Sweep): string | undefined {
  return runs.toSorted()[0];
}

export function hasReusedTrials(store: Store, run: string): boolean {
  return (
    store.sql('SELECT 1 FROM trials INDEXED BY reused_trials WHERE run = ? AND reuse IS NOT NULL').get(run) !==
    undefined
  );
}

/** The positions of the targets whose every score in this sweep is of work that an earlier one has. */
export function targetsWithNoNewWork(store: Store, sweep: Sweep): number[] {
  const [run = ''] = sweep.runs;
  if (!hasReusedTrials(store, run)) return [];
  return store
    .sql<number>(
      `SELECT target FROM trials t WHERE run = @run AND status = 'scored' GROUP BY target HAVING NOT max(${IS_FIRST_USE})`,
    )
    .pluck()
    .all({ run, firstRun: firstRunOf(sweep) });
}

export interface ScoredWork {
  number: number;
  test: number;
  repeat: number;
  score: number;
  /** The trial that ran the agent. */
  work: string;
  isReused: number;
}

export function scoredWorks(store: Store, run: string, numbers: number[]): ScoredWork[] {
  return store
    .sql<ScoredWork>(
      `SELECT number, test, repeat, score, coalesce(work_of, id) AS work, reuse IS NOT NULL AS isReused FROM trials
       WHERE run = ? AND number IN (SELECT value FROM json_each(?)) AND status = 'scored'`,
    )
    .all(run, JSON.stringify(numbers));
}

export type WorkDates = Record<'oldest' | 'newest', number>;

/** When the scored work of each of a run's cells was done. The run's own work has the date `startedAt`. */
export function workDatesOf(store: Store, run: string, startedAt: number): (test: number, target: number) => WorkDates {
  const rows = hasReusedTrials(store, run)
    ? store
        .sql<WorkDates & { cell: string }>(
          `SELECT test || ' ' || target AS cell, min(coalesce(work_at, @startedAt)) AS oldest, max(coalesce(work_at, @startedAt)) AS newest
           FROM trials WHERE run = @run AND status = 'scored' GROUP BY target, test`,
        )
        .all({ run, startedAt })
    : [];
  const dates = new Map<string, WorkDates>(rows.map(({ cell, ...rest }) => [cell, rest]));
  return (test, target) => dates.get(`${test} ${target}`) ?? { oldest: startedAt, newest: startedAt };
}
