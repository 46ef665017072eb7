import { type CheckResult, type CheckSpec, clip, MAX, NOT_REACHED, type StepSpec } from '@evalfarm/shared';

export function allPassed(checks: CheckResult[]): boolean {
  return checks.every(({ score }) => score === 1);
}

export function failAll(checks: CheckSpec[], reason: string): CheckResult[] {
  return checks.map(({ name, weight }) => ({ name, weight, score: 0, reason }));
}

/** `graded` has the results of the steps that were reached. */
export function scoreTrial(
  steps: StepSpec[],
  graded: CheckResult[][],
): { score: number; passed: boolean; checks: CheckResult[] } {
  const checks = steps.flatMap((step, index) => {
    // A step that was never reached earns nothing, but has broken no guard.
    const results =
      graded[index] ??
      failAll(
        step.checks.filter(({ weight }) => weight > 0),
        NOT_REACHED,
      );
    return steps.length === 1
      ? results
      : results.map((check) => ({ ...check, name: `step ${index + 1}: ${check.name}` }));
  });
  const brokeGuard = checks.some(({ weight, score }) => weight === 0 && score < 1);
  const earned = checks.reduce((sum, { weight, score }) => sum + weight * score, 0);
  const possible = checks.reduce((sum, { weight }) => sum + weight, 0);
  return { score: brokeGuard ? 0 : earned / possible, passed: allPassed(checks), checks };
}

export function feedbackPrompt(checks: CheckResult[]): string {
  const failures = checks
    .filter(({ score }) => score < 1)
    .map(({ name, reason }) => `- ${name}${reason ? `: ${reason}` : ''}`);
  const prompt = `Your work does not pass these checks yet. Mend it.\n\n${failures.join('\n')}`;
  // A character takes up to three bytes, and a variable cannot hold NUL.
  return clip(prompt, MAX.commandBytes / 4).replaceAll('\0', '');
}
