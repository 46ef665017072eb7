import { FIRST_REPEATS, groupBy } from '@evalfarm/shared';
import { chanceAllDrawnFrom, sum } from './scores.ts';

/** Whether a cell's first repeats all have the same score, so that it needs no more. */
export function agree(first: (number | null)[]): boolean {
  return first.every((score) => score !== null && score === first[0]);
}

/**
 * The weights of a cell's scores, when its later repeats ran because the first ones disagreed. A plain mean would be biased,
 * since only cells that began with a mix get to go on. The first repeat alone is unbiased, so each score is weighted by the
 * chance that it came first, among all the orders that would have gone on (Rao–Blackwell). The weights average 1.
 */
export function unbiasedWeights(scores: number[]): number[] {
  const equals = groupBy(scores.entries(), ([, score]) => [score]);
  const chances = scores.map(
    (score) => 1 - chanceAllDrawnFrom((equals.get(score)?.length ?? 1) - 1, scores.length - 1, FIRST_REPEATS - 1),
  );
  const meanChance = sum(chances) / chances.length;
  return chances.map((chance) => chance / meanChance);
}
