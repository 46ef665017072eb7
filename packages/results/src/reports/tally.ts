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

export function tally(cells: Cell[]): Tally {
  const total = (read: (cell: Cell) => number): number => cells.reduce((sum, cell) => sum + read(cell), 0);
  const cost = (field: 'costUsd' | 'workCostUsd' | 'judgeCostUsd'): number | null =>
    cells.some((cell) => cell[field] === null) ? null : total((cell) => cell[field] ?? 0);
  const ratio = (part: number, whole: number): number | null => (whole > 0 ? part / whole : null);
  const tests = new Map<number, TestSums>();
  for (const cell of cells) {
    const other = tests.get(cell.test);
    const { scoreSum, flaggedScoreSum, scored, errors } = cell;
    tests.set(
      cell.test,
      other
        ? {
            scoreSum: other.scoreSum + scoreSum,
            flaggedScoreSum: other.flaggedScoreSum + flaggedScoreSum,
            scored: other.scored + scored,
            errors: other.errors + errors,
          }
        : cell,
    );
  }
  const testMeans = (
    countOf: (test: TestSums) => number,
    sumOf = (test: TestSums): number => test.scoreSum,
  ): number[] => [...tests.values()].filter((test) => countOf(test) > 0).map((test) => sumOf(test) / countOf(test));
  const scores = testMeans((cell) => cell.scored);
  const [all, scored, passed] = [
    total((cell) => cell.total),
    total((cell) => cell.scored),
    total((cell) => cell.passed),
  ];
  return {
    total: all,
    passed,
    failed: scored - passed,
    errors: total((cell) => cell.errors),
    cancelled: total((cell) => cell.cancelled),
    unneeded: total((cell) => cell.unneeded),
    pending: total((cell) => cell.pending),
    passRate: ratio(passed, scored),
    scoredTests: scores.length,
    score: mean(scores),
    interval: scoreInterval(scores),
    scoreWithErrorsAsZero: mean(testMeans((cell) => cell.scored + cell.errors)),
    flagged: total((cell) => cell.flagged),
    scoreWithFlaggedAsZero: mean(
      testMeans(
        (cell) => cell.scored,
        (cell) => cell.scoreSum - cell.flaggedScoreSum,
      ),
    ),
    coverage: ratio(scored, all),
    meanDurationMs: ratio(
      total((cell) => cell.durationMs),
      total((cell) => cell.durationsKnown),
    ),
    meanTurns: ratio(
      total((cell) => cell.turns),
      total((cell) => cell.turnsKnown),
    ),
    costUsd: cost('costUsd'),
    knownCostUsd: total((cell) => cell.knownCostUsd),
    workCostUsd: cost('workCostUsd'),
    judgeCostUsd: cost('judgeCostUsd'),
    usage: {
      inputTokens: total((cell) => cell.inputTokens),
      outputTokens: total((cell) => cell.outputTokens),
      cacheReadTokens: total((cell) => cell.cacheReadTokens),
      cacheWriteTokens: total((cell) => cell.cacheWriteTokens),
      estimated: cells.some(({ estimated }) => estimated > 0),
    },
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
