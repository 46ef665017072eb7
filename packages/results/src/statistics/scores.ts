import tCdf from '@stdlib/stats-base-dists-t-cdf';
import tQuantile from '@stdlib/stats-base-dists-t-quantile';

export type Interval = [low: number, high: number];

/** The tolerance for comparing scores: summing the same scores in another order can change the last bits. */
export const EPSILON = 1e-9;

/**
 * The least distance from 0 of the pseudo-tests in `pairedDifference`. With a smaller value, the interval misses the
 * true difference too often when a few tests change a lot.
 */
const MIN_PSEUDO_DIFFERENCE = 0.5;

const criticalValues = new Map<number, number>();

/** The two-sided 95% critical value of Student's t. Cached, because a report needs the same few values many times. */
function criticalT(degrees: number): number {
  const value = criticalValues.get(degrees) ?? tQuantile(0.975, degrees);
  criticalValues.set(degrees, value);
  return value;
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: number[]): number | null {
  return values.length > 0 ? sum(values) / values.length : null;
}

/**
 * A 95% interval for the mean of the tests' scores: Student's t, with two added pseudo-tests at 0 and 1.
 * Without them the interval has no width when all tests agree, and misses the true mean far too often on small suites.
 */
export function scoreInterval(testScores: number[]): Interval | null {
  if (testScores.length === 0) return null;
  const values = [...testScores, 0, 1];
  const centre = sum(values) / values.length;
  const variance = sum(values.map((value) => (value - centre) ** 2)) / (values.length - 1);
  return intervalAround(centre, variance, values.length);
}

/** The same interval from running sums, for a caller that adds one test at a time. */
export function intervalOfSums({ count, total, squares }: Record<'count' | 'total' | 'squares', number>): Interval {
  const centre = (total + 1) / (count + 2);
  return intervalAround(centre, (squares + 1 - (count + 2) * centre * centre) / (count + 1), count + 2);
}

function intervalAround(centre: number, variance: number, count: number): Interval {
  const margin = criticalT(count - 1) * Math.sqrt(variance / count);
  return [Math.max(0, centre - margin), Math.min(1, centre + margin)];
}

export interface Difference {
  /** The mean of b - a. */
  difference: number;
  interval: Interval;
  /** True if the interval excludes 0. */
  isSignificant: boolean;
  /** The two-sided p-value. */
  p(): number;
}

/**
 * A paired t interval and test on the tests' scores. It adds pseudo-tests, as Agresti and Min do for paired
 * proportions: one with a difference of 0, and one of half weight on either side, as far out as the largest difference.
 * Without them, tests that all change by the same amount would give an interval of no width.
 */
export function pairedDifference(a: number[], b: number[]): Difference {
  let [total, squares, largest] = [0, 0, 0];
  for (let index = 0; index < a.length; index++) {
    const difference = (b[index] as number) - (a[index] as number);
    total += difference;
    squares += difference * difference;
    largest = Math.max(largest, Math.abs(difference));
  }
  squares += (largest > EPSILON ? Math.max(MIN_PSEUDO_DIFFERENCE, largest) : 1) ** 2;
  const count = a.length + 2;
  const centre = total / count;
  const standardError = Math.sqrt((squares - count * centre * centre) / (count - 1) / count);
  const margin = criticalT(count - 1) * standardError;
  return {
    difference: total / a.length,
    interval: [Math.max(-1, centre - margin), Math.min(1, centre + margin)],
    isSignificant: Math.abs(centre) > margin,
    p: () => 2 * tCdf(-Math.abs(centre) / standardError, count - 1),
  };
}

/** The chance that k repeats, drawn from n without replacement, all come from a group of `size`. */
export function chanceAllDrawnFrom(size: number, n: number, k: number): number {
  let chance = 1;
  for (let drawn = 0; drawn < k; drawn++) chance *= Math.max(0, size - drawn) / (n - drawn);
  return chance;
}

/** The chance that at least one of k repeats passes. */
export function passAtK(scored: number, passed: number, k: number): number {
  return 1 - chanceAllDrawnFrom(scored - passed, scored, k);
}

/** The chance that all of k repeats pass. */
export function passHatK(scored: number, passed: number, k: number): number {
  return chanceAllDrawnFrom(passed, scored, k);
}
