// The queries behind the dashboard's list of runs.
import type { Store } from './store.ts';

export interface RunFilter {
  /** Text to find in a run's id, name, labels, target names or suite names. */
  search: string;
  /** Runs that count as having the text, whatever their fields. */
  alsoFound: string[];
  /** A target's whole name, with or without its agent's version. */
  target: string | null;
  /** A whole label, as `key=value` or `key`. */
  label: string | null;
}

const MATCHING_RUNS = `FROM runs
WHERE (:target IS NULL OR id IN (SELECT run FROM targets WHERE :target IN (
    agent || coalesce(' ' || model, ''), substr(agent, 1, instr(agent || '@', '@') - 1) || coalesce(' ' || model, ''))))
AND (:label IS NULL OR EXISTS (SELECT 1 FROM json_each(origin, '$.labels') WHERE :label IN (key, key || '=' || value)))
AND (
  instr(lower(id), lower(:search))
  OR id IN (SELECT value FROM json_each(:alsoFound))
  OR instr(lower(origin ->> 'name'), lower(:search))
  OR EXISTS (SELECT 1 FROM json_each(origin, '$.labels') WHERE instr(lower(key || '=' || value), lower(:search)))
  OR id IN (SELECT run FROM targets WHERE instr(lower(agent || ' ' || coalesce(model, '')), lower(:search)))
  OR id IN (SELECT run FROM tests WHERE instr(lower(suite), lower(:search))))`;

export function countRuns(store: Store, filter: RunFilter): number {
  return store.sql<number>(`SELECT count(*) ${MATCHING_RUNS}`).pluck().get(runParametersOf(filter)) as number;
}

/** One page of the matching runs' ids, newest first. */
export function findRunIds(store: Store, filter: RunFilter, offset: number, limit: number): string[] {
  return store
    .sql<string>(`SELECT id ${MATCHING_RUNS} ORDER BY created_at DESC, rowid DESC LIMIT :limit OFFSET :offset`)
    .pluck()
    .all({ ...runParametersOf(filter), offset, limit });
}

export function runStarts(store: Store): { id: string; createdAt: number }[] {
  return store.sql<{ id: string; createdAt: number }>('SELECT id, created_at AS createdAt FROM runs').all();
}

function runParametersOf(filter: RunFilter): object {
  return { ...filter, alsoFound: JSON.stringify(filter.alsoFound) };
}
