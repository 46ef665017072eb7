// The queries behind trends.
import { agentDefinitionOf, agentSpecSchema, agentVersionOf, conditionsSchema, modelIdOf } from '@evalfarm/shared';
import type { AgentIdentity } from '../analysis/changes.ts';
import type { Sweep } from './lineage.ts';
import { TESTS_SET_ASIDE } from './overrides.ts';
import { firstRunOf, IS_FIRST_USE } from './reused-work.ts';
import type { Store } from './store.ts';

/** One target in one sweep: a point on that target's trend. */
export interface TargetRun {
  agent: string;
  model: string | null;
  identity: AgentIdentity;
  sweep: Sweep;
  /** The id of the sweep's latest run. */
  run: string;
  position: number;
  scripted: number;
}

/** A race stops a target because of its scores so far, so those are biased. */
const STOPPED_BY_RACE = `
  SELECT target FROM runs CROSS JOIN trials ON trials.run = runs.id
  WHERE runs.id = @run AND coalesce(origin ->> '$.stopping.kind', origin ->> 'stoppedBy') = 'race'
  GROUP BY target HAVING sum(status IN ('scored', 'error')) < repeats * (SELECT count(*) FROM tests WHERE run = @run)`;

/** The targets that `targetRunsOf` leaves out. */
export function stoppedByRace(store: Store, sweep: Sweep): Pick<TargetRun, 'agent' | 'model'>[] {
  return store
    .sql<Pick<TargetRun, 'agent' | 'model'>>(
      `SELECT agent, model FROM targets WHERE run = @run AND position IN (${STOPPED_BY_RACE})`,
    )
    .all({ run: sweep.runs.at(-1) });
}

/** The id that the provider gave the model in the target's first scored trial. */
export function firstModelId(store: Store, run: string, target: number, model: string | null): string | undefined {
  if (model === null) return undefined;
  const json = store
    .sql<string | null>(
      `SELECT (SELECT result -> 'ranWith' FROM attempts WHERE id = t.attempt) FROM trials t
       WHERE run = ? AND target = ? AND status = 'scored' LIMIT 1`,
    )
    .pluck()
    .get(run, target);
  return json ? modelIdOf(conditionsSchema.parse(JSON.parse(json)), model) : undefined;
}

/** Without the targets that did not go through the whole of a race. */
export function targetRunsOf(store: Store, sweep: Sweep): TargetRun[] {
  return store
    .sql<Omit<TargetRun, 'sweep' | 'identity'> & { spec: string }>(
      `SELECT agent, model, spec, run, position, scripted FROM targets
       WHERE run = @run AND position NOT IN (${STOPPED_BY_RACE}) ORDER BY position`,
    )
    .all({ run: sweep.runs.at(-1) })
    .map(({ spec: json, ...row }) => {
      const spec = agentSpecSchema.parse(JSON.parse(json));
      const identity = {
        agent: row.agent,
        agentVersion: agentVersionOf(spec),
        agentDefinition: agentDefinitionOf(spec),
        model: row.model,
        modelId: firstModelId(store, row.run, row.position, row.model),
      };
      return { ...row, sweep, identity };
    });
}

/** One target's scores in one run of its sweep, by the position of their test, without those that an earlier sweep has. */
export function scoresByTest(store: Store, run: string, { position, sweep }: TargetRun): Map<number, number[]> {
  const rows = store
    .sql<{ test: number; scores: string }>(
      `SELECT test, json_group_array(score) AS scores FROM trials t
       WHERE run = @run AND target = @position AND status = 'scored' AND ${IS_FIRST_USE}
         AND test NOT IN (${TESTS_SET_ASIDE}) GROUP BY test`,
    )
    .all({ run, position, firstRun: firstRunOf(sweep) });
  return new Map(rows.map(({ test, scores }) => [test, JSON.parse(scores)]));
}
