import { clip, type PlannedTest } from '@evalfarm/shared';
import { trialOutcomes } from '../store/outcomes.ts';
import { specOf } from '../store/runs.ts';
import { selectTrials } from '../store/segments/measures.ts';
import type { Filter } from './filter.ts';
import { type GridCell, gridRow, targetOrder } from './grid.ts';
import { type Page, pageOf } from './paging.ts';
import type { RunData } from './run-cache.ts';
import { truncate } from './truncate.ts';

interface CheckCell extends GridCell {
  /** The first trial that failed the check or, if none did, the first that passed it. */
  trial: string;
}

interface CheckRow {
  name: string;
  isGuard: boolean;
  cells: (CheckCell | null)[];
  /** The reason for the check's first failure. */
  reason: string | null;
}

/** One test of a run, as a grid of checks × targets. */
export interface TestView extends Pick<PlannedTest, 'name' | 'suite' | 'tags'> {
  prompts: string[];
  targets: string[];
  cells: (GridCell | null)[];
  /** Checks that failed in some trial come first. */
  checks: Page<CheckRow>;
}

const PAGE_SIZE = 40;

export function testView(data: RunData, query: Filter & { page: number }): TestView {
  const { store, id, run, targetNames } = data;
  const test = data.testPosition(query.test ?? '');
  const only = query.target === undefined ? undefined : data.targetPosition(query.target);
  const targets = only === undefined ? data.memo(targetOrder) : [only];
  const rows = new Map<string, CheckRow>();
  const numbers = selectTrials(data.measures, { tests: new Set([test]), target: only });
  for (const { id: trial, target, checks } of trialOutcomes(store, id, 'finished', numbers)) {
    const column = targets.indexOf(target);
    for (const { name, weight, score, reason } of checks) {
      const row = rows.get(name) ?? { name, isGuard: weight === 0, cells: targets.map(() => null), reason: null };
      const cell = row.cells[column] ?? { score: 0, passed: 0, scored: 0, errors: 0, pending: 0, trial };
      rows.set(name, row);
      row.cells[column] = cell;
      if (score < 1 && cell.passed === cell.scored) cell.trial = trial;
      if (score < 1) row.reason ??= reason && clip(reason, 300);
      else cell.passed++;
      cell.score = ((cell.score ?? 0) * cell.scored + score) / ++cell.scored;
    }
  }
  const isFailed = ({ cells }: CheckRow): number => Number(cells.some((cell) => cell && cell.passed < cell.scored));
  const planned = run.tests[test] as PlannedTest;
  return {
    name: planned.name,
    suite: planned.suite,
    tags: planned.tags,
    prompts: specOf(store, planned)?.steps.map(({ prompt }) => truncate(prompt)) ?? [],
    targets: targets.map((position) => targetNames[position] as string),
    cells: gridRow(data, test, targets),
    checks: pageOf(
      [...rows.values()].sort((a, b) => isFailed(b) - isFailed(a)),
      query.page,
      PAGE_SIZE,
    ),
  };
}
