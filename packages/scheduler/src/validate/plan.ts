import { type Plan, type PlanOptions, planRun } from '../plan.ts';
import type { LoadedSuites } from '../suites/load.ts';
import { solutionAgent } from '../targets/agents.ts';
import type { Target } from '../targets/targets.ts';
import { HISTORY_PROBE } from './git-history.ts';

export const NOP: Target = { agent: 'nop', model: null, modelSpec: null, spec: { kind: 'nop' } };

/** Every solution of every test, and `nop`. Right ones are repeated, to catch checks that fail now and then. */
export function planValidation(suites: LoadedSuites, options: PlanOptions): Plan {
  const names = new Set(suites.tests.flatMap(({ spec }) => spec.solutions.map(({ name }) => name)));
  const solutions = [...names].map(
    (name): Target => ({ agent: solutionAgent(name), model: null, modelSpec: null, spec: { kind: 'solution', name } }),
  );
  const targets = [...solutions, NOP, ...(suites.tests.some((test) => test.mayHaveHistory) ? [HISTORY_PROBE] : [])];
  const plan = planRun(suites, targets, options);

  const cells = plan.cells.flatMap((cell) => {
    const [test, target] = [suites.tests[cell.test], targets[cell.target]];
    if (!test || (target === HISTORY_PROBE && !test.mayHaveHistory)) return [];
    const isRight = test.spec.solutions.some(({ name, right }) => right && solutionAgent(name) === target?.agent);
    return { ...cell, repeats: isRight ? options.repeats : 1 };
  });
  return { ...plan, cells, notices: [] };
}
