import type { CheckResult } from './result.ts';

export interface Verdict {
  score: number;
  passed: boolean;
}

export function allPassed(checks: CheckResult[]): boolean {
  return checks.every(({ score }) => score === 1);
}

/** The weighted mean, or 0 if a guard, which is a check of weight 0, has failed. */
export function verdictOfChecks(checks: CheckResult[]): Verdict {
  const failedGuard = checks.some(({ weight, score }) => weight === 0 && score < 1);
  const earned = checks.reduce((sum, { weight, score }) => sum + weight * score, 0);
  const possible = checks.reduce((sum, { weight }) => sum + weight, 0);
  return { score: failedGuard ? 0 : earned / possible, passed: allPassed(checks) };
}
