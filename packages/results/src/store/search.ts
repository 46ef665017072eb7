// The queries behind the dashboard's lists.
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

export interface TrialFilter {
  run: string;
  /** Positions in the run's tests and targets. */
  tests: number[];
  target: number | null;
  /** `passed`, `failed`, `flagged`, or a status other than `scored`. */
  outcome: string | null;
  /** Only the trials with these numbers. */
  numbers?: number[];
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

const MATCHING_TRIALS = `
  SELECT id FROM trials
  WHERE run = :run AND test IN (SELECT value FROM json_each(:tests)) AND target = coalesce(:target, target)
    AND (:outcome IS NULL OR :outcome = iif(status = 'scored', iif(passed, 'passed', 'failed'), status)
      OR :outcome = 'flagged' AND flagged AND status = 'scored')
    AND (:numbers IS NULL OR number IN (SELECT value FROM json_each(:numbers)))`;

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

export function countTrials(store: Store, filter: TrialFilter): number {
  return store.sql<number>(`SELECT count(*) FROM (${MATCHING_TRIALS})`).pluck().get(parametersOf(filter)) as number;
}

export function findTrialIds(store: Store, filter: TrialFilter, offset: number, limit: number): string[] {
  return store
    .sql<string>(`${MATCHING_TRIALS} ORDER BY number LIMIT :limit OFFSET :offset`)
    .pluck()
    .all({ ...parametersOf(filter), offset, limit });
}

function parametersOf({ tests, numbers, ...rest }: TrialFilter): object {
  return { ...rest, tests: JSON.stringify(tests), numbers: numbers ? JSON.stringify(numbers) : null };
}
