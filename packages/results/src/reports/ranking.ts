import { EPSILON, type Interval, pairedDifference, scoreInterval, sum } from '../statistics/scores.ts';
import type { Cell } from '../store/cells.ts';

/** A target's rank and score on the tests that all ranked targets have a score on. */
export interface Ranking {
  rank: number;
  score: number;
  interval: Interval | null;
  /** The positions of the targets that do not differ significantly from this one in a paired comparison. */
  tiedWith: number[];
  /** The target's rank if it won all of those ties, and if it lost them all. */
  rankRange: [number, number];
}

/** The tests that a target has a score on, and those scores. */
export interface ScoredTests {
  target: number;
  tests: number[];
  scores: number[];
}

/** `cells` are those of the target. */
export function scoredTestsOf(target: number, cells: Cell[]): ScoredTests {
  const scored = cells.filter((cell) => cell.scored > 0);
  return { target, tests: scored.map(({ test }) => test), scores: scored.map((cell) => cell.scoreSum / cell.scored) };
}

/** Each target's scores on the tests that all have a score on, in the same order. */
function sharedScores(all: ScoredTests[]): { sharedTests: number; byTarget: Map<number, number[]> } {
  const targets = all.filter(({ tests }) => tests.length > 0);
  const counts = new Map<number, number>();
  for (const { tests } of targets) for (const test of tests) counts.set(test, (counts.get(test) ?? 0) + 1);
  const indexes = new Map<number, number>();
  for (const [test, count] of counts) if (count === targets.length) indexes.set(test, indexes.size);
  // 0.5 makes it an array of doubles from the start, like all the others.
  const blank = Array.from(indexes, () => 0.5);
  const byTarget = new Map<number, number[]>();
  for (const { target, tests, scores } of indexes.size > 0 ? targets : []) {
    const shared = blank.slice();
    for (let at = 0; at < tests.length; at++) {
      const index = indexes.get(tests[at] as number);
      if (index !== undefined) shared[index] = scores[at] as number;
    }
    byTarget.set(target, shared);
  }
  return { sharedTests: indexes.size, byTarget };
}

/**
 * Ranks the targets on the tests that they all have a score on. Errors, or a run that was cut short, can leave targets
 * with scores on different tests, and those cannot be compared.
 */
export function rank(scored: ScoredTests[]): { sharedTests: number; rankings: Map<number, Ranking> } {
  const { sharedTests, byTarget } = sharedScores(scored);
  const targets = [...byTarget].map(([target, scores]) => ({
    target,
    scores,
    score: sum(scores) / scores.length,
    ties: [] as { target: number; score: number }[],
  }));
  for (const [index, one] of targets.entries()) {
    for (const other of targets.slice(0, index)) {
      if (pairedDifference(one.scores, other.scores).isSignificant) continue;
      one.ties.push(other);
      other.ties.push(one);
    }
  }
  const rankings = targets.map(({ target, scores, score, ties }): [number, Ranking] => {
    const countBetter = (among: typeof ties): number => among.filter((other) => other.score > score + EPSILON).length;
    const targetRank = countBetter(targets) + 1;
    const rankRange: Ranking['rankRange'] = [
      targetRank - countBetter(ties),
      targetRank + ties.length - countBetter(ties),
    ];
    const tiedWith = ties.map((other) => other.target).sort((a, b) => a - b);
    return [target, { rank: targetRank, score, interval: scoreInterval(scores), tiedWith, rankRange }];
  });
  return { sharedTests, rankings: new Map(rankings) };
}
