import tQuantile from '@stdlib/stats-base-dists-t-quantile';

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: number[]): number | null {
  return values.length > 0 ? sum(values) / values.length : null;
}

/**
 * A 95% interval for the mean of the tests' scores: Student's t, with two added pseudo-tests at 0 and 1.
 * Without them it has no width when all tests agree, and covers far too rarely on small suites.
 */
export function scoreInterval(testScores: number[]): [number, number] | null {
  if (testScores.length === 0) return null;
  const values = [...testScores, 0, 1];
  const centre = sum(values) / values.length;
  const variance = sum(values.map((value) => (value - centre) ** 2)) / (values.length - 1);
  const margin = tQuantile(0.975, values.length - 1) * Math.sqrt(variance / values.length);
  return [Math.max(0, centre - margin), Math.min(1, centre + margin)];
}

/** The chance that k repeats, drawn from n without replacement, all come from a group of `size`. */
function allFrom(size: number, n: number, k: number): number {
  let chance = 1;
  for (let drawn = 0; drawn < k; drawn++) chance *= Math.max(0, size - drawn) / (n - drawn);
  return chance;
}

/** The chance that at least one of k repeats passes. */
export function passAtK(scored: number, passed: number, k: number): number {
  return 1 - allFrom(scored - passed, scored, k);
}

/** The chance that all of k repeats pass. */
export function passHatK(scored: number, passed: number, k: number): number {
  return allFrom(passed, scored, k);
}
