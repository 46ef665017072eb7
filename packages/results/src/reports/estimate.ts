import { type PlanOutline, type TargetReuse, trialsToRun } from '@evalfarm/shared';
import { mean, sum } from '../statistics/scores.ts';
import { meanCostByTest } from '../store/costs.ts';
import type { Store } from '../store/store.ts';

export interface TargetEstimate {
  agent: string;
  model: string | null;
  trials: number;
  /** Null if the target has no earlier cost for any of these tests. */
  costUsd: number | null;
  /** How many of the tests this target has run before. Each other test is assumed to cost the mean of those. */
  knownTests: number;
  tests: number;
  /** Some of the earlier runs were answered by the mock provider. */
  scripted: boolean;
  /** With `--reuse`. `costUsd` is then for the trials that are left to run. */
  reuse?: TargetReuse;
}

/** Estimates a plan's cost from what the same targets spent on the same tests in earlier runs. */
export function estimate(plan: PlanOutline, store: Store | undefined, reuseByTarget?: TargetReuse[]): TargetEstimate[] {
  return plan.targets.map(({ agent, model }, position) => {
    const cells = plan.cells.filter(({ target }) => target === position);
    const rows = store ? meanCostByTest(store, agent, model) : [];
    const earlier = new Map(rows.map((row) => [row.name, row]));
    const known = cells.flatMap(({ test }) => earlier.get(plan.tests[test]?.name ?? '') ?? []);
    const perTrial = model === null ? 0 : mean(known.map(({ costUsd }) => costUsd));
    const trials = sum(cells.map(({ repeats }) => repeats));
    const reuse = reuseByTarget?.[position];
    const toRun = trialsToRun({ trials, reuse });
    return {
      agent,
      model,
      trials,
      costUsd: toRun === 0 ? 0 : perTrial === null ? null : perTrial * toRun,
      knownTests: known.length,
      tests: cells.length,
      scripted: known.some(({ scripted }) => scripted === 1),
      ...(reuse && { reuse }),
    };
  });
}
