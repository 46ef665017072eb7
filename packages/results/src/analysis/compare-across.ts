// Two agents compared on each model that both ran with, or two models on each agent.
import { groupBy } from '@evalfarm/shared';
import { mean } from '../statistics/scores.ts';
import { type Comparison, comparePairs, type OverallComparison, type Pair, statisticsOf } from './compare.ts';
import { withoutSharedTrials } from './shared-trials.ts';
import { sharedTests, type TargetScores } from './target-scores.ts';

/** Pairs the targets that have the same `shared` part. Undefined if none do, or if a side has two with the same one. */
export function compareAcross(a: TargetScores[], b: TargetScores[], shared: 'agent' | 'model'): Comparison | undefined {
  if ([a, b].some((side) => new Set(side.map((one) => one[shared])).size < side.length)) return undefined;
  const pairs = a.flatMap((inA) => b.filter((inB) => inB[shared] === inA[shared]).map((inB): Pair => [inA, inB]));
  if (pairs.length === 0) return undefined;
  return { ...comparePairs(pairs, [...a, ...b]), ...(pairs.length > 1 && { overall: overall(pairs, shared) }) };
}

/** A test is one observation, however many pairs have it, since its pairs are not independent. */
function overall(pairs: Pair[], across: OverallComparison['across']): OverallComparison {
  const byTest = groupBy(
    pairs.map((pair) => withoutSharedTrials(...pair, { eitherWay: true })).flatMap(({ a, b }) => sharedTests(a, b)),
    ({ name }) => [name],
  );
  const meansOf = (side: 'a' | 'b'): number[] =>
    [...byTest.values()].map((ofPairs) => mean(ofPairs.map((test) => mean(test[side].scores) as number)) as number);
  const [a, b] = [meansOf('a'), meansOf('b')];
  return { across, a: { score: mean(a) }, b: { score: mean(b) }, ...statisticsOf(a, b) };
}
