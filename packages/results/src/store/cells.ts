import { groupBy, type Usage } from '@evalfarm/shared';
import { CellTable, weightScale } from './cell-table.ts';
import { type Measure, SPENDING } from './segments/measures.ts';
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

/** Gives a target's cells. A run may have a million in all, so whoever can takes one target at a time. */
export type CellsByTarget = (target: number) => Cell[];

export function cellsOf(store: Store, run: string): Cell[] {
  const table = new CellTable(store, run);
  return cellsIn(table, [0, table.count]);
}

export function cellsByTarget(table: CellTable): CellsByTarget {
  return (target) => cellsIn(table, table.rangeOf(target));
}

function cellsIn(table: CellTable, [start, end]: [number, number]): Cell[] {
  const sums = table.allSums();
  const cells: Cell[] = [];
  for (let cell = start; cell < end; cell++) cells.push(cellAt(table, sums, cell));
  return cells;
}

/**
 * Cells that give the same summary as `cellsByTarget`, in little memory for a large run that has only begun: those in which
 * nothing has happened are merged, where they have the same target and tags.
 */
export function condensedCells(store: Store, run: { id: string; tests: { tags: string[] }[] }): CellsByTarget {
  const table = new CellTable(store, run.id);
  const sums = table.allSums();
  const cells: Cell[] = [];
  const untouched = new Map<string, Cell>();
  for (let index = 0; index < table.count; index++) {
    const cell = cellAt(table, sums, index);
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
  const byTarget = groupBy(cells, ({ target }) => [target]);
  return (target) => byTarget.get(target) ?? [];
}

/** It changes no count, but V8 then keeps the number inside its cell, which halves a cell's memory. */
const whole = (count: number | undefined): number => Math.trunc(count as number);

function cellAt(table: CellTable, sums: Record<Measure, Float64Array>, cell: number): Cell {
  const scored = whole(sums.scored[cell]);
  const scale = weightScale(scored, sums.weight[cell] as number);
  return {
    test: table.test(cell),
    target: table.target(cell),
    scored,
    total: whole(sums.total[cell]),
    passed: whole(sums.passed[cell]),
    errors: whole(sums.errors[cell]),
    cancelled: whole(sums.cancelled[cell]),
    unneeded: whole(sums.unneeded[cell]),
    pending: whole(sums.pending[cell]),
    flagged: whole(sums.flagged[cell]),
    scoreSum: (sums.scoreSum[cell] as number) * scale,
    passSum: (sums.passSum[cell] as number) * scale,
    flaggedScoreSum: (sums.flaggedScoreSum[cell] as number) * scale,
    flaggedPassSum: (sums.flaggedPassSum[cell] as number) * scale,
    durationsKnown: whole(sums.durationsKnown[cell]),
    durationMs: sums.durationMs[cell] as number,
    turnsKnown: whole(sums.turnsKnown[cell]),
    turns: sums.turns[cell] as number,
    costUsd: sums.unpriced[cell] ? null : (sums.costUsd[cell] as number),
    knownCostUsd: sums.costUsd[cell] as number,
    workCostUsd: sums.workUnpriced[cell] ? null : (sums.workCostUsd[cell] as number),
    scoredCostUsd: sums.scoredCostUsd[cell] as number,
    judgeCostUsd: sums.judgeUnpriced[cell] ? null : (sums.judgeCostUsd[cell] as number),
    calledTool: sums.calledTool[cell] ? 1 : sums.calledNoTool[cell] ? 0 : null,
    inputTokens: whole(sums.inputTokens[cell]),
    outputTokens: whole(sums.outputTokens[cell]),
    cacheReadTokens: whole(sums.cacheReadTokens[cell]),
    cacheWriteTokens: whole(sums.cacheWriteTokens[cell]),
    estimated: sums.estimated[cell] ? 1 : 0,
  };
}

export function cellScore({ scoreSum, scored }: Cell): number | null {
  return scored > 0 ? scoreSum / scored : null;
}
