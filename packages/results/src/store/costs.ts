import type { Store } from './store.ts';

const EARLIER_COSTS = `
  SELECT tests.name, avg(trials.cost_usd) AS costUsd, max(targets.scripted) AS scripted
  FROM targets
  JOIN trials ON trials.run = targets.run AND trials.target = targets.position
  JOIN tests ON tests.run = trials.run AND tests.position = trials.test
  WHERE targets.agent = ? AND targets.model = ? AND trials.status = 'scored' AND trials.cost_usd IS NOT NULL
    AND targets.model_spec IS NOT NULL  -- a regrade calls no model
    AND trials.reuse IS NULL
  GROUP BY tests.name`;

/** The mean cost of a scored trial of each test for this target, over all runs. */
export function meanCostByTest(
  store: Store,
  agent: string,
  model: string | null,
): { name: string; costUsd: number; scripted: number }[] {
  return store.sql<{ name: string; costUsd: number; scripted: number }>(EARLIER_COSTS).all(agent, model);
}

/**
 * The run's spend so far. It sums single model calls, so it includes the priced calls of trials whose total cost is
 * unknown.
 */
export function spentUsd(store: Store, run: string): number {
  const source = `SELECT total(calls.cost_usd) AS usd FROM trials
    JOIN attempts ON attempts.trial = trials.id JOIN calls ON calls.attempt = attempts.id WHERE trials.run = ?`;
  return store.sql<{ usd: number }>(source).get(run)?.usd ?? 0;
}
