import type { Usage } from '@evalfarm/shared';
import { type Interval, mean, scoreInterval } from '../statistics/scores.ts';
import type { Cell } from '../store/cells.ts';

/** Counts, scores and costs, aggregated over a set of cells. */
export interface Tally {
  total: number;
  passed: number;
  failed: number;
  errors: number;
  cancelled: number;
  /** Those of `cancelled` that the run's stopping rule did not need. */
  unneeded: number;
  pending: number;
  /** The share of the scored trials that passed. */
  passRate: number | null;
  scoredTests: number;
  /** The mean of each test's mean. */
  score: number | null;
  interval: Interval | null;
  /** The score if each error counted as 0. */
  scoreWithErrorsAsZero: number | null;
  /** The scored trials that have an integrity flag. */
  flagged: number;
  /** The score if each of those counted as 0. */
  scoreWithFlaggedAsZero: number | null;
  /** The share of the trials that have a score. */
  coverage: number | null;
  /** This mean and the next are over the scored trials. */
  meanDurationMs: number | null;
  meanTurns: number | null;
  /** Null when a call had no known price. */
  costUsd: number | null;
  /** The cost of the trials whose cost is known: `costUsd` or, where that is null, the least that it can be. */
  knownCostUsd: number;
  /** What the agents' work cost. It differs from `costUsd` where another run paid for the work: in a regrade, or with reuse. */
  workCostUsd: number | null;
  /** What the judge's calls cost. It is a part of neither of the two above. */
  judgeCostUsd: number | null;
  usage: Usage;
}

type TestSums = Pick<Cell, 'scoreSum' | 'flaggedScoreSum' | 'scored' | 'errors'>;

type CellSums = Omit<
  Cell,
  'test' | 'target' | 'scoreSum' | 'passSum' | 'flaggedScoreSum' | 'flaggedPassSum' | 'scoredCostUsd' | 'calledTool'
>;

const addKnown = (sum: number | null, cost: number | null): number | null =>
  sum === null || cost === null ? null : sum + cost;

const ratio = (part: number, whole: number): number | null => (whole > 0 ? part / whole : null);

function noSums(): CellSums {
  return {
    total: 0,
    scored: 0,
    passed: 0,
    errors: 0,
    cancelled: 0,
    unneeded: 0,
    pending: 0,
    flagged: 0,
    durationsKnown: 0,
    durationMs: 0,
    turnsKnown: 0,
    turns: 0,
    knownCostUsd: 0,
    costUsd: 0,
    workCostUsd: 0,
    judgeCostUsd: 0,
    inputTokens: 0,
    outputTokens: 0,
    cacheReadTokens: 0,
    cacheWriteTokens: 0,
    estimated: 0,
  };
}

/** Each field is named, since looking one up by a variable is several times slower, and there may be a million cells. */
function addUp(cells: Cell[], sums = noSums()): CellSums {
  for (const cell of cells) {
    sums.total += cell.total;
    sums.scored += cell.scored;
    sums.passed += cell.passed;
    sums.errors += cell.errors;
    sums.cancelled += cell.cancelled;
    sums.unneeded += cell.unneeded;
    sums.pending += cell.pending;
    sums.flagged += cell.flagged;
    sums.durationsKnown += cell.durationsKnown;
    sums.durationMs += cell.durationMs;
    sums.turnsKnown += cell.turnsKnown;
    sums.turns += cell.turns;
    sums.knownCostUsd += cell.knownCostUsd;
    sums.costUsd = addKnown(sums.costUsd, cell.costUsd);
    sums.workCostUsd = addKnown(sums.workCostUsd, cell.workCostUsd);
    sums.judgeCostUsd = addKnown(sums.judgeCostUsd, cell.judgeCostUsd);
    sums.inputTokens += cell.inputTokens;
    sums.outputTokens += cell.outputTokens;
    sums.cacheReadTokens += cell.cacheReadTokens;
    sums.cacheWriteTokens += cell.cacheWriteTokens;
    sums.estimated += cell.estimated;
  }
  return sums;
}

/** Tallies cells that come in parts, and keeps none of them. */
export class RunningTally {
  private readonly sums = noSums();
  /** By the tests' positions. */
  private readonly tests: Record<keyof TestSums, number[]> = {
    scoreSum: [],
    flaggedScoreSum: [],
    scored: [],
    errors: [],
  };

  add(cells: Cell[]): this {
    addUp(cells, this.sums);
    const { scoreSum, flaggedScoreSum, scored, errors } = this.tests;
    for (const cell of cells) {
      const { test } = cell;
      scoreSum[test] = (scoreSum[test] ?? 0) + cell.scoreSum;
      flaggedScoreSum[test] = (flaggedScoreSum[test] ?? 0) + cell.flaggedScoreSum;
      scored[test] = (scored[test] ?? 0) + cell.scored;
      errors[test] = (errors[test] ?? 0) + cell.errors;
    }
    return this;
  }

  result(): Tally {
    return tallyOf(this.sums, this.eachTest());
  }

  private *eachTest(): Generator<TestSums> {
    const { scoreSum, flaggedScoreSum, scored, errors } = this.tests;
    for (const [test, count] of scored.entries()) {
      if (count === undefined) continue;
      yield {
        scoreSum: scoreSum[test],
        flaggedScoreSum: flaggedScoreSum[test],
        scored: count,
        errors: errors[test],
      } as TestSums;
    }
  }
}

export function tally(cells: Cell[]): Tally {
  // One target's cells are in order, and each is of another test.
  const isOneForEachTest = cells.every(({ test }, index) => index === 0 || test > (cells[index - 1] as Cell).test);
  return isOneForEachTest ? tallyOf(addUp(cells), cells) : new RunningTally().add(cells).result();
}

function tallyOf(sums: CellSums, tests: Iterable<TestSums>): Tally {
  const { total, scored, passed, inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = sums;
  const scores: number[] = [];
  const withErrorsAsZero: number[] = [];
  const withFlaggedAsZero: number[] = [];
  for (const test of tests) {
    if (test.scored + test.errors > 0) withErrorsAsZero.push(test.scoreSum / (test.scored + test.errors));
    if (test.scored === 0) continue;
    scores.push(test.scoreSum / test.scored);
    withFlaggedAsZero.push((test.scoreSum - test.flaggedScoreSum) / test.scored);
  }
  return {
    total,
    passed,
    failed: scored - passed,
    errors: sums.errors,
    cancelled: sums.cancelled,
    unneeded: sums.unneeded,
    pending: sums.pending,
    passRate: ratio(passed, scored),
    scoredTests: scores.length,
    score: mean(scores),
    interval: scoreInterval(scores),
    scoreWithErrorsAsZero: mean(withErrorsAsZero),
    flagged: sums.flagged,
    scoreWithFlaggedAsZero: mean(withFlaggedAsZero),
    coverage: ratio(scored, total),
    meanDurationMs: ratio(sums.durationMs, sums.durationsKnown),
    meanTurns: ratio(sums.turns, sums.turnsKnown),
    costUsd: sums.costUsd,
    knownCostUsd: sums.knownCostUsd,
    workCostUsd: sums.workCostUsd,
    judgeCostUsd: sums.judgeCostUsd,
    usage: { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, estimated: sums.estimated > 0 },
  };
}

/** The trials that `resume` would run. A scheduler of an earlier version sends no `unneeded`. */
export function unfinished({
  pending,
  cancelled,
  unneeded = 0,
}: Pick<Tally, 'pending' | 'cancelled' | 'unneeded'>): number {
  return pending + cancelled - unneeded;
}
