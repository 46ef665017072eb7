import type { PlannedTest } from '@evalfarm/shared';
import type { CellTable } from '../store/cell-table.ts';
import type { Cell } from '../store/cells.ts';
import type { Measure } from '../store/segments/measures.ts';
import { type Filter, OUTCOME_MEASURES, scopeOf, trialsFailing } from './filter.ts';
import { type Page, readPage } from './paging.ts';
import type { RunData } from './run-cache.ts';

export type GridCell = Pick<Cell, 'passed' | 'scored' | 'errors' | 'pending'> & {
  score: number | null;
  /** Without those that a stopping rule did not need. Left out if there are none. */
  cancelled?: number;
  isSetAside?: boolean;
};

/** Tests × targets. A cell is null where the pair has no trial. */
export interface Grid {
  /** Target names, highest mean score first. */
  targets: string[];
  rows: Page<{ test: string; suite: string; score: number | null; cells: (GridCell | null)[] }>;
}

const PAGE = { rows: 50, cells: 2000 };

/** The mean of the cells' scores, for each of `count` groups. A cell whose group is undefined is left out. */
function meanScores(table: CellTable, count: number, groupOf: (cell: number) => number | undefined): (number | null)[] {
  const scoreOf = table.scores();
  const [sums, counts] = [new Float64Array(count), new Float64Array(count)];
  for (let cell = 0; cell < table.count; cell++) {
    const group = groupOf(cell);
    const score = scoreOf(cell);
    if (group === undefined || score === null) continue;
    sums[group] = (sums[group] as number) + score;
    counts[group] = (counts[group] as number) + 1;
  }
  return Array.from(counts, (scored, group) => (scored > 0 ? (sums[group] as number) / scored : null));
}

export function targetOrder({ run, table }: RunData): number[] {
  const scores = meanScores(table, run.targets.length, (cell) => table.target(cell));
  return [...scores.keys()].sort((a, b) => (scores[b] ?? -1) - (scores[a] ?? -1));
}

/** One test's cells, in the order of `targets`. */
export function gridRow({ run, table }: RunData, test: number, targets: number[]): (GridCell | null)[] {
  const scoreOf = table.scores();
  return targets.map((target) => {
    const cell = table.find(test, target);
    if (cell === undefined) return null;
    const sum = (measure: Measure): number => table.sum(measure)[cell] as number;
    return {
      score: scoreOf(cell),
      passed: sum('passed'),
      scored: sum('scored'),
      errors: sum('errors'),
      pending: sum('pending'),
      cancelled: sum('cancelled') - sum('unneeded') || undefined,
      isSetAside: run.setAside?.[test] && true,
    };
  });
}

function testsHaving(table: CellTable, measure: Measure, target: number | undefined): Set<number> {
  const [start, end] = target === undefined ? [0, table.count] : table.rangeOf(target);
  const sums = table.sum(measure);
  const tests = new Set<number>();
  for (let cell = start; cell < end; cell++) if (sums[cell]) tests.add(table.test(cell));
  return tests;
}

/** One page of the grid, with the tests that have at least one trial that matches the filter. */
export function grid(
  data: RunData,
  query: Filter & { page: number; sort: 'suite' | 'score' },
  pageSize?: number,
): Grid {
  const { table, run, targetNames } = data;
  const { outcome, check, page, sort } = query;
  const scope = scopeOf(data, query);
  const targets = scope.target === undefined ? data.memo(targetOrder) : [scope.target];
  const matching =
    check === undefined
      ? outcome && testsHaving(table, OUTCOME_MEASURES[outcome], scope.target)
      : new Set(trialsFailing(data, check, query).map(({ test }) => test));
  const scores = meanScores(table, run.tests.length, (cell) =>
    scope.target === undefined || scope.target === table.target(cell) ? table.test(cell) : undefined,
  );
  const tests = scope.tests.filter((test) => matching?.has(test) ?? true);
  if (sort === 'score') tests.sort((a, b) => (scores[a] ?? 2) - (scores[b] ?? 2));

  const size = pageSize ?? Math.min(PAGE.rows, Math.ceil(PAGE.cells / targets.length));
  return {
    targets: targets.map((position) => targetNames[position] as string),
    rows: readPage(tests.length, page, size, (start, end) =>
      tests.slice(start, end).map((test) => {
        const { name, suite } = run.tests[test] as PlannedTest;
        return { test: name, suite, score: scores[test] ?? null, cells: gridRow(data, test, targets) };
      }),
    ),
  };
}
