import type { PlannedTest } from '@evalfarm/shared';
import { groupBy } from '@evalfarm/shared';
import { mean } from '../statistics/scores.ts';
import { type Cell, cellScore } from '../store/cells.ts';
import { type Filter, type ResolvedFilter, scopeOf } from './filter.ts';
import { type Page, readPage } from './paging.ts';
import type { RunData } from './run-cache.ts';

export type GridCell = Pick<Cell, 'passed' | 'scored' | 'errors' | 'pending'> & {
  score: number | null;
  /** Without those that a stopping rule did not need. Left out if there are none. */
  cancelled?: number;
};

/** Tests × targets. A cell is null where the pair has no trial. */
export interface Grid {
  /** Target names, highest mean score first. */
  targets: string[];
  rows: Page<{ test: string; suite: string; score: number | null; cells: (GridCell | null)[] }>;
}

const PAGE = { rows: 50, cells: 2000 };

const HAS_OUTCOME: Record<NonNullable<Filter['outcome']>, (cell: Cell) => boolean> = {
  passed: ({ passed }) => passed > 0,
  failed: ({ scored, passed }) => scored > passed,
  error: ({ errors }) => errors > 0,
  pending: ({ pending }) => pending > 0,
  cancelled: ({ cancelled }) => cancelled > 0,
  flagged: ({ flagged }) => flagged > 0,
};

function meanScore(cells: Cell[]): number | null {
  return mean(cells.filter(({ scored }) => scored > 0).map(cellScore) as number[]);
}

export function targetOrder({ run, cells }: RunData): number[] {
  const byTarget = groupBy(cells, ({ target }) => [target]);
  const scores = run.targets.map((_, position) => meanScore(byTarget.get(position) ?? []) ?? -1);
  return [...scores.keys()].sort((a, b) => (scores[b] as number) - (scores[a] as number));
}

export function gridCell(cell: Cell | undefined): GridCell | null {
  if (!cell) return null;
  const { passed, scored, errors, pending } = cell;
  return {
    score: cellScore(cell),
    passed,
    scored,
    errors,
    pending,
    cancelled: cell.cancelled - cell.unneeded || undefined,
  };
}

/** One page of the grid, with the tests that have at least one trial that matches the filter. */
export function grid(
  data: RunData,
  query: ResolvedFilter & { page: number; sort: 'suite' | 'score' },
  pageSize?: number,
): Grid {
  const { outcome, failures, page, sort } = query;
  const scope = scopeOf(data, query);
  const targets = scope.target === undefined ? data.memo(targetOrder) : [scope.target];
  const failing = failures && new Set(failures.map(({ test }) => test));
  const rows = scope.tests
    .map((test) => {
      const cells = data.cellsOfTest(test).filter(({ target }) => target === (scope.target ?? target));
      return { test, cells, score: meanScore(cells) };
    })
    .filter(({ test, cells }) => (failing?.has(test) ?? true) && (!outcome || cells.some(HAS_OUTCOME[outcome])));
  if (sort === 'score') rows.sort((a, b) => (a.score ?? 2) - (b.score ?? 2));

  const size = pageSize ?? Math.min(PAGE.rows, Math.ceil(PAGE.cells / targets.length));
  const names = data.targetNames;
  return {
    targets: targets.map((position) => names[position] as string),
    rows: readPage(rows.length, page, size, (start, end) =>
      rows.slice(start, end).map(({ test, cells, score }) => {
        const { name, suite } = data.run.tests[test] as PlannedTest;
        const byTarget = new Map(cells.map((cell) => [cell.target, cell]));
        return { test: name, suite, score, cells: targets.map((target) => gridCell(byTarget.get(target))) };
      }),
    ),
  };
}
