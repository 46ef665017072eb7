import { scoreInterval, unbiasedWeights } from '@evalfarm/results';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Race } from './race.ts';
import { WidthRule } from './width.ts';

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** Feeds blocks until the rule is done. `scoreOf` gives null for an error. */
function play(rule, blocks, scoreOf) {
  for (let block = 0; block < blocks && rule.live.length > 0; block++)
    rule.add(new Map(rule.live.map((target) => [target, [scoreOf(target, block) ?? []].flat()])));
  return rule.state();
}
const race = (targets, blocks, scoreOf, best = 1) =>
  play(new Race({ best, confidence: 0.95 }, { targets, blocks }), blocks, scoreOf);

test('a target that always loses is dropped when the bet against it has grown 20-fold, and the last one at 40-fold', () => {
  // One bettor stakes 0.7, and 1.7^6 > 20 > 1.7^5. The lead of 0.5 needs 1.35^13 > 40.
  expect(race(3, 20, (target) => [1, 0.5, 0][target])).toEqual({
    blocks: 13,
    evidence: [0, 1, 1],
    stops: [
      { target: 2, afterBlocks: 6, beatenBy: [0] },
      { target: 1, afterBlocks: 13, beatenBy: [0] },
      { target: 0, afterBlocks: 13, beatenBy: [] },
    ],
  });
});

test('a race for the best two keeps a target that only one other beats', () => {
  const { stops } = race(4, 200, (target) => [1, 0.6, 0.2, 0][target], 2);
  expect(stops.map(({ target, beatenBy }) => [target, beatenBy])).toEqual([
    [3, [0, 1]],
    [2, [0, 1]],
    [0, []],
    [1, []],
  ]);
});

test('errors are no evidence against a target', () => {
  expect(race(2, 100, (target) => (target === 0 ? 1 : null))).toEqual({ blocks: 100, stops: [], evidence: [0, 0] });
});

test('of two equal targets, a winner is named in at most 5% of long races', () => {
  const flips = fc.sample(fc.noBias(fc.integer({ min: 0, max: 2 ** 30 - 1 })), { seed: 1, numRuns: 60_000 });
  let drawn = 0;
  const flip = () => (flips[Math.floor(drawn / 30)] >> (drawn++ % 30)) & 1;
  const decided = Array.from({ length: 900 }, () => race(2, 1000, flip)).filter(({ stops }) => stops.length > 0);
  expect(decided.length).toBeGreaterThan(0);
  expect(decided.length).toBeLessThanOrEqual(45);
});

test('a target stops at the first test after which the interval of the report is narrow enough', () => {
  const scoreOf = (target, block) => (target === 0 ? [1, 1] : [block % 2, block % 3 ? 1 : 0]);
  const [steady, noisy] = play(new WidthRule(0.2, 2), 500, scoreOf).stops;
  expect(steady).toMatchObject({ target: 0, afterBlocks: 30 });
  const widthAfter = (length) => {
    const [low, high] = scoreInterval(Array.from({ length }, (_, block) => sum(scoreOf(1, block)) / 2));
    return high - low;
  };
  expect(widthAfter(noisy.afterBlocks)).toBeLessThanOrEqual(0.2);
  expect(widthAfter(noisy.afterBlocks - 1)).toBeGreaterThan(0.2);
});

test('over every possible outcome, the weighted mean of adaptive repeats is the true mean, and the plain mean is not', () => {
  const chances = new Map([
    [0, 0.1],
    [0.5, 0.2],
    [1, 0.7],
  ]);
  let outcomes = [[]];
  for (let repeat = 0; repeat < 6; repeat++)
    outcomes = outcomes.flatMap((scores) => [...chances.keys()].map((score) => [...scores, score]));
  const expected = (weightsOf) =>
    sum(
      outcomes.map((scores) => {
        const isAgreed = scores[0] === scores[1] && scores[1] === scores[2];
        const estimate = isAgreed ? scores[0] : sum(weightsOf(scores).map((weight, at) => weight * scores[at])) / 6;
        return scores.reduce((chance, score) => chance * chances.get(score), estimate);
      }),
    );
  expect(expected(unbiasedWeights)).toBeCloseTo(0.8, 12);
  expect(expected((scores) => scores.map(() => 1))).toBeGreaterThan(0.83);
});
