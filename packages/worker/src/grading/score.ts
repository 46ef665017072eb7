import {
  type CheckResult,
  type CheckSpec,
  clip,
  MAX,
  NOT_REACHED,
  type StepSpec,
  type TestSpec,
  verdictOfChecks,
} from '@evalfarm/shared';

export function failAll(checks: CheckSpec[], reason: string): CheckResult[] {
  return checks.map(({ name, weight }) => ({ name, weight, score: 0, reason }));
}

/** Whether the trial may go on to the next step. */
export function meetsMinimumScores({ gate = {} }: StepSpec, checks: CheckResult[]): boolean {
  return Object.entries(gate).every(([name, minimum]) =>
    checks.some((check) => (check.name === name ? check.score : (check.data?.[name] ?? Number.NaN)) >= minimum),
  );
}

/** `graded` has the results of the steps that were reached. */
export function scoreTrial(
  { steps, combine }: Pick<TestSpec, 'steps' | 'combine'>,
  graded: CheckResult[][],
): { score: number; passed: boolean; checks: CheckResult[] } {
  const checks = combine ? mergeAcrossSteps(steps, graded, combine) : listByStep(steps, graded);
  return { ...verdictOfChecks(checks), checks };
}

function listByStep(steps: StepSpec[], graded: CheckResult[][]): CheckResult[] {
  return steps.flatMap((step, index) => {
    // A step that was never reached scores 0. Its guards (checks of weight 0) are left out, since it failed none.
    const weighted = step.checks.filter(({ weight }) => weight > 0);
    const results = graded[index] ?? failAll(weighted, NOT_REACHED);
    return steps.length === 1
      ? results
      : results.map((check) => ({ ...check, name: `step ${index + 1}: ${check.name}` }));
  });
}

/** Merges checks of the same name across steps, by their mean or last score. A step without that check counts as 0. */
function mergeAcrossSteps(steps: StepSpec[], graded: CheckResult[][], how: 'mean' | 'final'): CheckResult[] {
  const last = graded.length - 1;
  // Steps after a missed minimum score are left out. Steps that the agent prevented from starting count as 0.
  const missedMinimum = !meetsMinimumScores(steps[last] as StepSpec, graded[last] ?? []);
  const all = steps
    .slice(0, missedMinimum ? graded.length : undefined)
    .map((_, index) => ({ index, checks: graded[index] ?? [] }));
  const counted = how === 'final' ? all.slice(-1) : all;
  const names = scoredNames(
    steps[0] as StepSpec,
    counted.flatMap(({ checks }) => checks),
  );
  if (names.size === 0) return failAll((steps[0] as StepSpec).checks, NOT_REACHED);
  return [...names].map((name) => {
    const parts = counted.map(({ index, checks }) => ({
      index,
      score: 0,
      reason: null,
      ...checks.find((check) => check.name === name),
    }));
    const score = parts.reduce((sum, part) => sum + part.score, 0) / parts.length;
    const reason = parts
      .map((part) => `step ${part.index + 1} gave ${part.score}${part.reason ? ` (${part.reason})` : ''}`)
      .join('; ');
    const data: Record<string, number> = {};
    for (const [key, value] of parts.flatMap((part) => Object.entries(part.data ?? {})))
      data[key] = (data[key] ?? 0) + value / parts.length;
    return { name, weight: 1, score, reason, ...(Object.keys(data).length > 0 && { data }) };
  });
}

/**
 * Where any step gives a result under its group's own name, as Harbor's `reward`, that alone is the score. A group that
 * threw has its own name too, but only for want of its members' names.
 */
function scoredNames({ checks: [group] }: StepSpec, results: CheckResult[]): Set<string> {
  const given = results.filter(({ threw }) => !threw);
  const names = new Set((given.length > 0 ? given : results).map(({ name }) => name));
  return group?.bare && names.has(group.name) ? new Set([group.name]) : names;
}

export function feedbackPrompt(checks: CheckResult[]): string {
  const failures = checks
    .filter(({ score }) => score < 1)
    .map(({ name, reason }) => `- ${name}${reason ? `: ${reason}` : ''}`);
  const prompt = `Your work does not pass these checks yet. Mend it.\n\n${failures.join('\n')}`;
  // The prompt is passed in an environment variable, which cannot hold NUL. A character takes up to three bytes.
  return clip(prompt, MAX.commandBytes / 4).replaceAll('\0', '');
}
