import { type CheckResult, type Ended, type ErrorKind, type Limits, overriddenChecks } from '@evalfarm/shared';
import { testsSetAside } from './overrides.ts';
import type { Store } from './store.ts';
import type { TrialRow } from './trials.ts';

/** The grading result or the error of a finished trial. The fields match those of `TrialRecord`. */
export interface TrialOutcome extends Pick<TrialRow, 'id' | 'number' | 'test' | 'target'> {
  score: number | null;
  ended: Ended | null;
  checks: CheckResult[];
  error: { kind: ErrorKind; message: string } | null;
  notes: string[];
  calledTool: boolean | null;
  limits: Limits | null;
  /** How many steps left a snapshot that can be regraded. */
  snapshots: number;
}

export type OutcomeFilter = keyof typeof FILTERS;

const STORED_JSON =
  'coalesce((SELECT result FROM attempts WHERE id = t.attempt), (SELECT record FROM given WHERE trial = t.id))';

const FILTERS = {
  finished: "status IN ('scored', 'error')",
  failuresAndErrors: "(status = 'error' OR passed = 0)",
  errors: "status = 'error'",
  // The text may match elsewhere too. This only spares the caller from parsing most failures.
  withThrownCheck: `passed = 0 AND instr(${STORED_JSON}, '"threw":')`,
};

/**
 * Skips schema validation for speed, because a report may read every outcome of a large run. A test that is set aside is left
 * out, unless it is the one that is asked for.
 */
export function* trialOutcomes(
  store: Store,
  run: string,
  filter: OutcomeFilter,
  only: { test?: number; target?: number; numbers?: [first: number, last: number] } = {},
): Generator<TrialOutcome> {
  const query = store.sql<[string, number, number, number, number | null, string | null, string]>(
    `SELECT id, number, test, target, score, overrides, ${STORED_JSON}
     FROM trials t WHERE run = ? AND ${FILTERS[filter]} AND test = coalesce(?, test) AND target = coalesce(?, target)
       AND number BETWEEN ? AND ? ORDER BY number`,
  );
  const leftOut = only.test === undefined ? testsSetAside(store, run) : undefined;
  const rows = query.raw().iterate(run, only.test, only.target, only.numbers ?? [1, Number.MAX_SAFE_INTEGER]);
  for (const [id, number, test, target, score, overrides, json] of rows) {
    if (leftOut?.has(test)) continue;
    const stored = JSON.parse(json);
    // An attempt's result has these fields under `outcome`; an imported record has them at the top level.
    const { status, ended = null, checks = [], error = null, kind, message } = stored.outcome ?? stored;
    const { notes, calledTool = null, limits, snapshots = [], snapshotTooLarge, collected } = stored;
    yield {
      id,
      number,
      test,
      target,
      score,
      ended,
      checks: overrides ? overriddenChecks(checks, JSON.parse(overrides)) : checks,
      notes,
      calledTool,
      limits,
      snapshots: collected?.length ?? (snapshotTooLarge ? 0 : snapshots.length),
      error: status === 'error' ? { kind, message } : error,
    };
  }
}
