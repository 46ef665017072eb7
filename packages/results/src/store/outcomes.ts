import {
  type CheckResult,
  type Ended,
  type ErrorKind,
  type Limits,
  type Override,
  overriddenChecks,
} from '@evalfarm/shared';
import { TESTS_SET_ASIDE } from './overrides.ts';
import type { Store } from './store.ts';
import type { TrialRow } from './trials.ts';

/** The grading result or the error of a finished trial. The fields match those of `TrialRecord`. */
export interface TrialOutcome extends Pick<TrialRow, 'id' | 'number' | 'test' | 'target'> {
  score: number | null;
  ended: Ended | null;
  checks: CheckResult[];
  overrides?: Override[];
  error: { kind: ErrorKind; message: string } | null;
  notes: string[];
  calledTool: boolean | null;
  limits: Limits | null;
  /** How many steps left a snapshot that can be regraded. */
  snapshots: number;
}

export type OutcomeFilter = keyof typeof FILTERS;

/** The result or the imported record of the trial `t`. */
export const STORED_JSON =
  'coalesce((SELECT result FROM attempts WHERE id = t.attempt), (SELECT record FROM given WHERE trial = t.id))';

const FILTERS = {
  finished: "status IN ('scored', 'error')",
  failuresAndErrors: "(status = 'error' OR passed = 0)",
};

/**
 * Skips schema validation for speed, because a report may read every outcome of a large run. A test that is set aside is left
 * out, unless its trials are asked for by their `numbers`.
 */
export function* trialOutcomes(
  store: Store,
  run: string,
  filter: OutcomeFilter,
  numbers?: number[],
): Generator<TrialOutcome> {
  const among = numbers ? 'number IN (SELECT value FROM json_each(@numbers))' : `test NOT IN (${TESTS_SET_ASIDE})`;
  const query = store.sql<[string, number, number, number, number | null, string | null, string | null]>(
    `SELECT id, number, test, target, score, overrides, ${STORED_JSON}
     FROM trials t WHERE run = @run AND ${FILTERS[filter]} AND ${among} ORDER BY number`,
  );
  const rows = query.raw().iterate({ run, numbers: JSON.stringify(numbers) });
  for (const [id, number, test, target, score, overridesJson, json] of rows) {
    // A run that is being copied gets its trials before their results.
    if (json === null) continue;
    const stored = JSON.parse(json);
    // An attempt's result has these fields under `outcome`; an imported record has them at the top level.
    const { status, ended = null, checks = [], error = null, kind, message } = stored.outcome ?? stored;
    const { notes, calledTool = null, limits, snapshots = [], snapshotTooLarge, collected } = stored;
    const overrides: Override[] | undefined = overridesJson ? JSON.parse(overridesJson) : undefined;
    yield {
      id,
      number,
      test,
      target,
      score,
      ended,
      checks: overrides ? overriddenChecks(checks, overrides) : checks,
      overrides,
      notes,
      calledTool,
      limits,
      snapshots: collected?.length ?? (snapshotTooLarge ? 0 : snapshots.length),
      error: status === 'error' ? { kind, message } : error,
    };
  }
}
