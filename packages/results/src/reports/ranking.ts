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

/** Each target's scores on the tests that all have a score on, in the same order. */
function sharedScores(cells: Cell[]): { sharedTests: number; byTarget: Map<number, number[]> } {
  const targets = new Set<number>();
  const counts = new Map<number, number>();
  for (const { test, target, scored } of cells) {
    if (scored === 0) continue;
    targets.add(target);
    counts.set(test, (counts.get(test) ?? 0) + 1);
  }
  const indexes = new Map<number, number>();
  for (const [test, count] of counts) if (count === targets.size) indexes.set(test, indexes.size);
  // 0.5 makes it an array of doubles from the start, like all the others.
  const blank = Array.from(indexes, () => 0.5);
  const byTarget = new Map(indexes.size > 0 ? Array.from(targets, (target) => [target, blank.slice()]) : []);
  for (const { test, target, scored, scoreSum } of cells) {
    const index = scored > 0 ? indexes.get(test) : undefined;
    if (index !== undefined) (byTarget.get(target) as number[])[index] = scoreSum / scored;
  }
  return { sharedTests: indexes.size, byTarget };
}

/**
 * Ranks the targets on the tests that they all have a score on. Errors, or a run that was cut short, can leave targets
 * with scores on different tests, and those cannot be compared.
 */
export function rank(cells: Cell[]): { sharedTests: number; rankings: Map<number, Ranking> } {
  const { sharedTests, byTarget } = sharedScores(cells);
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
