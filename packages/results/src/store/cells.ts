import type { Ended, Usage } from '@evalfarm/shared';
import { cellSetAside, TESTS_SET_ASIDE, testsSetAside } from './overrides.ts';
import type { Store } from './store.ts';

/** A run is a grid of tests × targets. A cell holds the totals of one test's repeats on one target. */
export interface Cell extends Record<keyof Usage, number> {
  test: number;
  target: number;
  total: number;
  scored: number;
  passed: number;
  errors: number;
  cancelled: number;
  /** Those of `cancelled` that a stopping rule cancelled. */
  unneeded: number;
  pending: number;
  /** This sum and the next are weighted, where adaptive repeats have given the trials weights. */
  scoreSum: number;
  passSum: number;
  /** The scored trials with an integrity flag, and their part of those two sums. */
  flagged: number;
  flaggedScoreSum: number;
  flaggedPassSum: number;
  /** How many scored trials `durationMs` sums over. An imported trial may have no duration. */
  durationsKnown: number;
  durationMs: number;
  /** How many scored trials `turns` sums over. */
  turnsKnown: number;
  turns: number;
  costUsd: number | null;
  /** The cost of the trials whose cost is known. */
  knownCostUsd: number;
  /** `costUsd` and, in a regrade, what the work cost in the original run. */
  workCostUsd: number | null;
  /** The part of `workCostUsd` that was spent on trials with a score. */
  scoredCostUsd: number;
  judgeCostUsd: number | null;
  /** 1 if any trial called a tool, 0 if none did though one had cause to, and otherwise null. */
  calledTool: number | null;
}

export const WORK_COST_USD =
  'iif(count(cost_usd + earlier_cost_usd) = count(*), total(cost_usd + earlier_cost_usd), NULL)';

export const JUDGE_COST_USD = 'iif(count(judge_cost_usd) = count(*), total(judge_cost_usd), NULL)';

export const UNNEEDED = "total(unneeded AND status = 'cancelled')";

/** Scales the weights of a cell's scored trials to average 1. */
const SCALE = 'coalesce(count(score) / total(weight) FILTER (WHERE score IS NOT NULL), 0)';

const CELL_COLUMNS: Record<keyof Cell, string> = {
  test: 'test',
  target: 'target',
  total: 'count(*)',
  scored: 'count(score)',
  passed: 'sum(passed IS 1)',
  errors: "sum(status = 'error')",
  cancelled: "sum(status = 'cancelled')",
  unneeded: UNNEEDED,
  pending: "sum(status = 'pending')",
  scoreSum: `total(score * weight) * ${SCALE}`,
  passSum: `total(passed * weight) * ${SCALE}`,
  flagged: 'count(score) FILTER (WHERE flagged)',
  flaggedScoreSum: `total(score * weight) FILTER (WHERE flagged) * ${SCALE}`,
  flaggedPassSum: `total(passed * weight) FILTER (WHERE flagged) * ${SCALE}`,
  durationsKnown: 'count(duration_ms)',
  durationMs: 'total(duration_ms)',
  turnsKnown: 'count(turns)',
  turns: 'total(turns)',
  costUsd: 'iif(count(cost_usd) = count(*), total(cost_usd), NULL)',
  knownCostUsd: 'total(cost_usd)',
  workCostUsd: WORK_COST_USD,
  scoredCostUsd: 'total(cost_usd + earlier_cost_usd) FILTER (WHERE score IS NOT NULL)',
  judgeCostUsd: JUDGE_COST_USD,
  calledTool: 'max(called_tool)',
  inputTokens: 'sum(input_tokens)',
  outputTokens: 'sum(output_tokens)',
  cacheReadTokens: 'sum(cache_read_tokens)',
  cacheWriteTokens: 'sum(cache_write_tokens)',
  estimated: 'max(estimated)',
};

const SPENDING = [
  'costUsd',
  'workCostUsd',
  'judgeCostUsd',
  'inputTokens',
  'outputTokens',
  'cacheReadTokens',
  'cacheWriteTokens',
  'estimated',
] as const;

export function cellsOf(store: Store, run: string): Cell[] {
  return [...eachCell(store, run)];
}

/**
 * Cells that give the same summary as `cellsOf`, in little memory for a large run that has only begun: those in which
 * nothing has happened are merged, where they have the same target and tags.
 */
export function condensedCells(store: Store, run: { id: string; tests: { tags: string[] }[] }): Cell[] {
  const cells: Cell[] = [];
  const untouched = new Map<string, Cell>();
  for (const cell of eachCell(store, run.id)) {
    const isUntouched = cell.pending === cell.total && SPENDING.every((field) => cell[field] === 0);
    const key = isUntouched ? JSON.stringify([cell.target, run.tests[cell.test]?.tags]) : '';
    const first = untouched.get(key);
    if (first) {
      first.total += cell.total;
      first.pending += cell.pending;
      continue;
    }
    if (isUntouched) untouched.set(key, cell);
    cells.push(cell);
  }
  return cells;
}

function* eachCell(store: Store, run: string): Generator<Cell> {
  const source = `SELECT ${Object.values(CELL_COLUMNS)} FROM trials WHERE run = ? GROUP BY target, test`;
  const names = Object.keys(CELL_COLUMNS);
  const blank = Object.fromEntries(names.map((name) => [name, null]));
  const setAside = testsSetAside(store, run);
  // better-sqlite3 returns rows as arrays several times faster than as objects, and a run may have as many cells as
  // trials.
  for (const values of store.sql(source).raw().iterate(run) as Iterable<unknown[]>) {
    const cell: Record<string, unknown> = { ...blank };
    for (let index = 0; index < names.length; index++) cell[names[index] as string] = values[index];
    const whole = cell as unknown as Cell;
    yield setAside.has(whole.test) ? cellSetAside(whole) : whole;
  }
}

/** The trials of one target that ended in the same way. */
export interface EndingCount {
  target: number;
  /** Null for trials with no score, and for imported ones whose file did not say. */
  ended: Ended | null;
  scored: number;
  retried: number;
}

/** Leaves out the usual trial, whose agent ended its turn on the first attempt. */
export function unusualEndings(store: Store, run: string): EndingCount[] {
  return store
    .sql<EndingCount>(
      `SELECT target, ended, count(score) AS scored, sum(retried) AS retried FROM trials
       WHERE run = @run AND (retried OR (status = 'scored' AND ended IS NOT 'end_turn')) AND test NOT IN (${TESTS_SET_ASIDE})
       GROUP BY target, ended`,
    )
    .all({ run });
}

/** The ids of the run's first trials with an integrity flag. */
export function firstFlagged(store: Store, run: string, count: number): string[] {
  return store
    .sql<string>(`SELECT id FROM trials WHERE run = @run AND flagged AND status = 'scored' AND test NOT IN (${TESTS_SET_ASIDE})
       ORDER BY number LIMIT @count`)
    .pluck()
    .all({ run, count });
}

export function cellScore({ scoreSum, scored }: Cell): number | null {
  return scored > 0 ? scoreSum / scored : null;
}
