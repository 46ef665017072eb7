import { type BlobHolder, interner, NOP, type Plan, solutionAgent, type Target } from '@evalfarm/shared';
import { HISTORY_PROBE, type LoadedTest, type SelectedTests } from '@evalfarm/suites';
import { assertTrialCountAllowed, Planner, type PlanOptions, withCannotRun } from './plan.ts';

export interface ValidationPlan {
  plan: Plan;
  /** All of each test but its spec, which is among the plan's blobs. */
  tests: Omit<LoadedTest, 'spec'>[];
}

export function solutionTarget(name: string): Target {
  return { agent: solutionAgent(name), model: null, modelSpec: null, spec: { kind: 'solution', name } };
}

/** Plans a run of every solution of every test, and of `nop`. Right solutions are repeated, to catch flaky checks. */
export async function planValidation(
  selected: SelectedTests,
  options: PlanOptions,
  blobs: BlobHolder,
): Promise<ValidationPlan> {
  // A reference that fails must not turn the other solutions' scores into errors, since they are what validate shows.
  const planner = new Planner({ ...options, control: 'when-broken' }, blobs, () => true);
  const tests: ValidationPlan['tests'] = [];
  const repeatsByTest: Record<string, number>[] = [];
  const [names, intern] = [new Set<string>(), interner()];
  let trials = 0;
  for await (const compiled of selected.compile()) {
    const { spec, ...test } = compiled.test;
    const repeats = {
      ...Object.fromEntries(
        spec.solutions.map(({ name, right }) => [solutionAgent(name), right ? options.repeats : 1]),
      ),
      [NOP.agent]: 1,
      [HISTORY_PROBE.agent]: Number(test.mayHaveHistory),
    };
    trials += Object.values(repeats).reduce((sum, count) => sum + count);
    assertTrialCountAllowed(trials, tests.length + 1 < selected.count);
    planner.add(compiled);
    tests.push({ ...intern({ ...test, place: '' }), place: test.place });
    repeatsByTest.push(intern(repeats));
    for (const { name } of spec.solutions) names.add(name);
  }

  const solutions = [...names].map(solutionTarget);
  const targets = [...solutions, NOP, ...(tests.some((test) => test.mayHaveHistory) ? [HISTORY_PROBE] : [])];
  const plan = planner.finish(targets, selected.from, (test, { agent }) => repeatsByTest[test]?.[agent] ?? 0);
  return { plan: { ...withCannotRun(plan, selected), notices: [] }, tests };
}
