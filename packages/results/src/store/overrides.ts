// Overridden verdicts and tests that are set aside. Both are columns of the rows that they are about, so they go wherever
// those go: into a bundle, and away with their run.
import { type CheckResult, type Decision, type Override, overriddenVerdict } from '@evalfarm/shared';
import type { Cell } from './cells.ts';
import type { Store } from './store.ts';
import type { NamedScore, TrialRow } from './trials.ts';

/** The positions of the tests that the run `@run` has set aside. */
export const TESTS_SET_ASIDE =
  'SELECT position FROM tests INDEXED BY tests_set_aside WHERE run = @run AND set_aside IS NOT NULL';

const OVERRIDDEN = 'FROM trials INDEXED BY overridden_trials WHERE run = @run AND overrides IS NOT NULL';

/**
 * Replaces all overrides of a scored trial, and gives its row the verdict that follows from them and from its `graded`
 * checks. The caller provides the transaction.
 */
export function saveOverrides(store: Store, trial: string, graded: CheckResult[], overrides: Override[]): void {
  if (overrides.length === 0) {
    store
      .sql(
        `UPDATE trials SET (score, passed) = (original_score, original_passed),
           (overrides, original_score, original_passed) = (NULL, NULL, NULL)
         WHERE id = ? AND overrides IS NOT NULL`,
      )
      .run(trial);
    return;
  }
  const { score, passed } = overriddenVerdict(graded, overrides);
  store
    .sql(
      `UPDATE trials SET overrides = ?, score = ?, passed = ?,
         original_score = coalesce(original_score, score), original_passed = coalesce(original_passed, passed)
       WHERE id = ?`,
    )
    .run(JSON.stringify(overrides), score, Number(passed), trial);
}

/** Null makes the test count again. The caller provides the transaction. */
export function saveSetAside(store: Store, run: string, test: number, decision: Decision | null): void {
  store
    .sql('UPDATE tests SET set_aside = ? WHERE run = ? AND position = ?')
    .run(decision && JSON.stringify(decision), run, test);
  store.sql('UPDATE runs SET revision = revision + 1 WHERE id = ?').run(run);
}

export interface TestSetAside extends Decision {
  test: string;
}

/** By the tests' positions. */
export function testsSetAside(store: Store, run: string): Map<number, TestSetAside> {
  const rows = store
    .sql<{ position: number; name: string; json: string }>(
      `SELECT position, name, set_aside AS json FROM tests WHERE run = @run AND position IN (${TESTS_SET_ASIDE})`,
    )
    .all({ run });
  return new Map(rows.map(({ position, name, json }) => [position, { test: name, ...JSON.parse(json) }]));
}

export interface OverriddenRow extends Pick<TrialRow, 'id' | 'test' | 'target'> {
  score: number;
  originalScore: number;
  /** JSON. */
  overrides: string;
}

export function overriddenTrials(store: Store, run: string, limit = -1): OverriddenRow[] {
  return store
    .sql<OverriddenRow>(
      `SELECT id, test, target, score, original_score AS originalScore, overrides ${OVERRIDDEN} ORDER BY number LIMIT @limit`,
    )
    .all({ run, limit });
}

/** The number of overridden trials, by the position of their target. */
export function countOverridden(store: Store, run: string): Map<number, number> {
  return new Map(
    store.sql<[number, number]>(`SELECT target, count(*) ${OVERRIDDEN} GROUP BY target`).raw().all({ run }),
  );
}

export function hasOverrides(store: Store, run: string): boolean {
  return store.sql(`SELECT 1 ${OVERRIDDEN} UNION ALL ${TESTS_SET_ASIDE}`).get({ run }) !== undefined;
}

export type CellScores = Pick<Cell, 'test' | 'target' | 'scored' | 'scoreSum' | 'passSum'>;

/** The cells of the tests that are set aside or have an overridden trial, as grading left them. */
export function originalCells(store: Store, run: string): CellScores[] {
  return store
    .sql<CellScores>(
      `SELECT test, target, count(*) AS scored,
         coalesce(count(*) * total(coalesce(original_score, score) * weight) / total(weight), 0) AS scoreSum,
         coalesce(count(*) * total(coalesce(original_passed, passed) * weight) / total(weight), 0) AS passSum
       FROM trials WHERE run = @run AND status = 'scored' AND test IN (SELECT test ${OVERRIDDEN} UNION ${TESTS_SET_ASIDE})
       GROUP BY target, test`,
    )
    .all({ run });
}

/** The other runs that override a verdict on work which this run has regraded or reused. */
export function runsOverridingSameWork(store: Store, run: string): string[] {
  return store
    .sql<string>(
      `SELECT DISTINCT o.run FROM trials o INDEXED BY overridden_trials
       WHERE o.overrides IS NOT NULL AND o.run != @run AND (
         EXISTS (SELECT 1 FROM trials INDEXED BY trials_by_work WHERE work_of = coalesce(o.work_of, o.id) AND run = @run)
         OR EXISTS (SELECT 1 FROM trials INDEXED BY regraded_trials WHERE regrade_of = o.id AND run = @run))`,
    )
    .pluck()
    .all({ run });
}

/**
 * The trials, of the tests that this run counts, whose work has an override. `run` is the one that has it: this one or, only
 * if the trial has none of its own, another.
 */
export function overriddenWork(store: Store, run: string): (Pick<TrialRow, 'test' | 'target'> & { run: string })[] {
  const inOtherRuns = (index: string, isSameWork: string): string =>
    `SELECT o.run, t.test, t.target FROM trials o INDEXED BY overridden_trials CROSS JOIN trials t INDEXED BY ${index}
     WHERE o.overrides IS NOT NULL AND ${isSameWork} AND t.run = @run AND t.overrides IS NULL`;
  return store
    .sql<Pick<TrialRow, 'run' | 'test' | 'target'>>(
      `SELECT * FROM (
         ${inOtherRuns('trials_by_work', 't.work_of = coalesce(o.work_of, o.id)')}
         UNION ${inOtherRuns('regraded_trials', 't.regrade_of = o.id')}
         UNION ALL SELECT run, test, target ${OVERRIDDEN})
       WHERE test NOT IN (${TESTS_SET_ASIDE})`,
    )
    .all({ run });
}

/** The overridden trials, with the names of their tests and targets. */
export function namedOverrides(store: Store, run: string): NamedScore[] {
  return store
    .sql<NamedScore>(
      `SELECT name AS test, agent, model, repeat, score, overrides FROM (SELECT * ${OVERRIDDEN}) t
       JOIN tests ON tests.run = t.run AND tests.position = t.test
       JOIN targets ON targets.run = t.run AND targets.position = t.target`,
    )
    .all({ run });
}
