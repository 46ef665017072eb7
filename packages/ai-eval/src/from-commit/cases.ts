import { type CheckResult, oneLine, plural, UserError } from '@evalfarm/shared';
import { UNSEEN_CASES } from '@evalfarm/suites';
import { type Case, casesOf } from '../validation.ts';
import { describeCommit, type Fix } from './fix.ts';

/** The check whose cases the agent must make pass. A probe has only this one, with every case. */
export const FIX_CHECK = 'fixed';

/** The names of the cases, by how they did before and after the commit. */
export interface SortedCases {
  /** They failed or did not run every time before, and passed every time after. These earn the score. */
  fixed: string[];
  /** They passed every time. */
  guards: string[];
  /** They passed only sometimes, before or after. */
  flaky: string[];
  /** They never passed after the commit. */
  failing: { name: string; reason: string }[];
}

/** Each list has the checks of one trial for each repeat. Throws if the commit fixed no case. */
export function sortCases(fix: Fix, before: CheckResult[][], after: CheckResult[][]): SortedCases {
  const [casesBefore, casesAfter] = [before, after].map((trials) =>
    trials.flatMap((checks) => casesOf(checks, FIX_CHECK)),
  ) as [Case[], Case[]];
  const [passesBefore, passesAfter] = [countPasses(casesBefore), countPasses(casesAfter)];
  const sorted: SortedCases = { fixed: [], guards: [], flaky: [], failing: [] };
  for (const [name, failure] of new Map(casesAfter.map(({ name, failure }) => [name, failure]))) {
    const [was, is] = [passesBefore.get(name) ?? 0, passesAfter.get(name) ?? 0];
    if (is === 0) sorted.failing.push({ name: name || UNSEEN_CASES, reason: failure as string });
    else if (is < after.length || (was > 0 && was < before.length)) sorted.flaky.push(name);
    else sorted[was === 0 ? 'fixed' : 'guards'].push(name);
  }
  if (sorted.fixed.length === 0) throw new UserError(whyNothingIsFixed(fix, sorted));
  return sorted;
}

function countPasses(cases: Case[]): Map<string, number> {
  const passes = new Map<string, number>();
  for (const { name, failure } of cases) if (failure === null) passes.set(name, (passes.get(name) ?? 0) + 1);
  return passes;
}

function whyNothingIsFixed(fix: Fix, { guards, flaky, failing }: SortedCases): string {
  const [first] = failing;
  return [
    `No case goes from failing to passing in ${describeCommit(fix)}, so doing nothing would pass the test.`,
    guards.length > 0 && `  Passing before it too: ${plural(guards.length, 'case')}.`,
    flaky.length > 0 &&
      `  Passing only sometimes: ${plural(flaky.length, 'case')}, such as ${oneLine(flaky[0] as string)}.`,
    first &&
      `  Failing after it too: ${plural(failing.length, 'case')}, such as ${oneLine(`${first.name}: ${first.reason}`, 1200)}`,
    first &&
      'If the tests lack a dependency or a build, give --image, --install, --setup or --run. They have no network.',
  ]
    .filter(Boolean)
    .join('\n');
}
