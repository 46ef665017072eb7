// The queries behind trends.
import { agentDefinitionOf, agentSpecSchema, agentVersionOf, conditionsSchema, modelIdOf } from '@evalfarm/shared';
import type { AgentIdentity } from '../analysis/changes.ts';
import type { Sweep } from './lineage.ts';
import { TESTS_SET_ASIDE } from './overrides.ts';
import { firstRunOf, IS_FIRST_USE } from './reused-work.ts';
import { type Measures, measuresOf, selectTrials, ZEROS } from './segments/measures.ts';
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

/** The number of each target's first scored trial. It reads no further than it must. */
function firstScored(segments: Iterable<Measures>, targets: Set<number>): Map<number, number> {
  const numbers = new Map<number, number>();
  for (const { first, columns } of segments) {
    const [scored, targetOf] = [columns.get('scored') ?? [], columns.get('target') ?? ZEROS];
    for (let index = 0; index < scored.length; index++) {
      const target = targetOf[index] as number;
      if (scored[index] && targets.has(target) && !numbers.has(target)) numbers.set(target, first + index);
    }
    if (numbers.size === targets.size) break;
  }
  return numbers;
}

/** The id that the provider gave each target's model in its first scored trial, in the order of `targets`. */
export function firstModelIds(
  store: Store,
  run: string,
  targets: Pick<TargetRun, 'position' | 'model'>[],
  segments: Iterable<Measures> = measuresOf(store, run),
): (string | undefined)[] {
  const withModel = targets.filter(({ model }) => model !== null);
  const numbers = firstScored(segments, new Set(withModel.map(({ position }) => position)));
  const query = store.sql<string | null>(
    "SELECT result -> 'ranWith' FROM trials t JOIN attempts a ON a.id = t.attempt WHERE run = ? AND number = ?",
  );
  return targets.map(({ position, model }) => {
    const json = numbers.has(position) && query.pluck().get(run, numbers.get(position));
    return json ? modelIdOf(conditionsSchema.parse(JSON.parse(json)), model as string) : undefined;
  });
}

/** Without the targets that did not go through the whole of a race. */
export function targetRunsOf(store: Store, sweep: Sweep): TargetRun[] {
  const run = sweep.runs.at(-1) as string;
  const rows = store
    .sql<Omit<TargetRun, 'sweep' | 'identity'> & { spec: string }>(
      `SELECT agent, model, spec, run, position, scripted FROM targets
       WHERE run = @run AND position NOT IN (${STOPPED_BY_RACE}) ORDER BY position`,
    )
    .all({ run });
  const modelIds = firstModelIds(store, run, rows);
  return rows.map(({ spec: json, ...row }, index) => {
    const spec = agentSpecSchema.parse(JSON.parse(json));
    const identity = {
      agent: row.agent,
      agentVersion: agentVersionOf(spec),
      agentDefinition: agentDefinitionOf(spec),
      model: row.model,
      modelId: modelIds[index],
    };
    return { ...row, sweep, identity };
  });
}

/** One target's scores in one run of its sweep, by the position of their test, without those that an earlier sweep has. */
export function scoresByTest(
  store: Store,
  run: string,
  { position, sweep }: TargetRun,
  segments: Measures[],
): Map<number, number[]> {
  const numbers = JSON.stringify(selectTrials(segments, { target: position, having: 'scored' }));
  const rows = store
    .sql<{ test: number; scores: string }>(
      `SELECT test, json_group_array(score) AS scores FROM trials t
       WHERE run = @run AND number IN (SELECT value FROM json_each(@numbers)) AND status = 'scored' AND ${IS_FIRST_USE}
         AND test NOT IN (${TESTS_SET_ASIDE}) GROUP BY test`,
    )
    .all({ run, numbers, firstRun: firstRunOf(sweep) });
  return new Map(rows.map(({ test, scores }) => [test, JSON.parse(scores)]));
}
