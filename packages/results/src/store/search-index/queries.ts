// Queries that join a run's trials to its index. An entry counts only if its stamp is that of the trial's present result,
// so an index that is behind, or missing, makes the caller read more trials and never changes what it finds.
import { existsSync } from 'node:fs';
import type { AttemptResult } from '@evalfarm/shared';
import { TESTS_SET_ASIDE } from '../overrides.ts';
import { isWritable } from '../read-only.ts';
import { isStoreFailure, type Store } from '../store.ts';
import { INDEX_VERSION, indexFile, isDamage, ROWS_PER_TRIAL, removeIndex } from './files.ts';

export interface TrialScope {
  run: string;
  /** Positions in the run's tests and targets. Null for all. */
  tests: number[] | null;
  targets: number[] | null;
  outcome: string | null;
}

export interface Wanted {
  /** A trial must have all these terms in one of these places. */
  terms: string[];
  places: number[];
  /** Text that its causes must have. */
  inCauses: string;
}

const IS_FINISHED = "t.status IN ('scored', 'error')";
/** A lost attempt's error may give way to its late score. An imported trial has no attempt. */
const STAMP = `coalesce(t.attempt || ' ' || t.status || coalesce(t.overrides, ''),
  'imported ' || (SELECT revision FROM runs WHERE id = @run))`;
const IS_INDEXED = `(${IS_FINISHED} AND e.stamp IS ${STAMP})`;
const IN_SCOPE = `t.run = @run
  AND (@tests IS NULL OR t.test IN (SELECT value FROM json_each(@tests)))
  AND (@targets IS NULL OR t.target IN (SELECT value FROM json_each(@targets)))
  AND (@outcome IS NULL OR @outcome = iif(t.status = 'scored', iif(t.passed, 'passed', 'failed'), t.status)
    OR @outcome = 'flagged' AND t.flagged AND t.status = 'scored')`;
const HAS_TERMS = `t.number IN (
  SELECT rowid / ${ROWS_PER_TRIAL} FROM search.terms WHERE terms MATCH @terms
    AND rowid >= CAST(@first * ${ROWS_PER_TRIAL} AS INTEGER) AND rowid < CAST((@last + 1) * ${ROWS_PER_TRIAL} AS INTEGER)
    AND (@places >> rowid % ${ROWS_PER_TRIAL}) & 1)`;

/** `query` gets the tables to select from: the trials as `t`, and their entries as `e`. */
function withIndex<Rows>(store: Store, run: string, query: (tables: string, hasIndex: boolean) => Rows): Rows {
  const file = indexFile(store, run);
  try {
    if (existsSync(file)) {
      store.sql('ATTACH ? AS search').run(file);
      try {
        if (store.sql('PRAGMA search.user_version').pluck().get() === INDEX_VERSION)
          return query('main.trials t LEFT JOIN search.entries e ON e.number = t.number', true);
      } finally {
        store.sql('DETACH search').run();
      }
    }
  } catch (error) {
    if (!isStoreFailure(error)) throw error;
    if (isDamage(error) && isWritable(file)) removeIndex(store, run);
  }
  return query('main.trials t, (SELECT NULL AS stamp, NULL AS causes) e', false);
}

function parametersOf({ tests, targets, ...rest }: TrialScope): object {
  return { ...rest, tests: tests && JSON.stringify(tests), targets: targets && JSON.stringify(targets) };
}

/** The trials from `first` to `last` that may have what is wanted: those that the index names, and those that it lacks. */
export function candidates(
  store: Store,
  scope: TrialScope,
  [first, last]: [number, number],
  { terms, places, inCauses }: Wanted,
): [number: number, isFinished: number, isIndexed: number][] {
  return withIndex(store, scope.run, (tables, hasIndex) =>
    store
      .sql<[number, number, number]>(
        `SELECT t.number, ${IS_FINISHED}, ${IS_INDEXED} FROM ${tables}
         WHERE ${IN_SCOPE} AND t.number BETWEEN @first AND @last AND CASE
           WHEN ${IS_INDEXED} THEN ${hasIndex && terms.length > 0 ? HAS_TERMS : 'true'} AND instr(e.causes, @inCauses)
           ELSE ${IS_FINISHED} OR EXISTS (SELECT 1 FROM attempts WHERE trial = t.id) END
         ORDER BY t.number`,
      )
      .raw()
      .all({
        ...{ ...parametersOf(scope), first, last, inCauses },
        terms: terms.map((term) => `"${term}"`).join(' '),
        places: places.reduce((bits, place) => bits | (1 << place), 0),
      }),
  );
}

/** The failed trials and the errors, except of the tests that are set aside. `causes` is null for one that the index lacks. */
export function failedTrials(
  store: Store,
  scope: TrialScope,
): [number: number, test: number, target: number, causes: string | null][] {
  return withIndex(store, scope.run, (tables) =>
    store
      .sql<[number, number, number, string | null]>(
        `SELECT t.number, t.test, t.target, iif(${IS_INDEXED}, e.causes, NULL) FROM ${tables}
         WHERE ${IN_SCOPE} AND (t.status = 'error' OR t.passed = 0) AND t.test NOT IN (${TESTS_SET_ASIDE})
         ORDER BY t.number`,
      )
      .raw()
      .all(parametersOf(scope)),
  );
}

export function unindexedTrials(store: Store, run: string): { number: number; stamp: string }[] {
  return withIndex(store, run, (tables) =>
    store
      .sql<{ number: number; stamp: string }>(
        `SELECT t.number, ${STAMP} AS stamp FROM ${tables}
         WHERE t.run = @run AND ${IS_FINISHED} AND NOT ${IS_INDEXED} ORDER BY t.number`,
      )
      .all({ run }),
  );
}

/** Undefined if the run has just been deleted. */
export function runRevision(store: Store, run: string): number | undefined {
  return store.sql<number>('SELECT revision FROM runs WHERE id = ?').pluck().get(run);
}

export type Evidence = Partial<Pick<AttemptResult, 'attempt' | 'trace' | 'checkLogs' | 'flags'>>;

/** What a finished trial has besides its outcome. It skips validation, since an index reads every trial. */
export function evidenceOf(store: Store, trial: string): Evidence {
  const json = store
    .sql<string | null>(
      `SELECT coalesce((SELECT result FROM attempts WHERE id = t.attempt), (SELECT record FROM given WHERE trial = t.id))
       FROM trials t WHERE id = ?`,
    )
    .pluck()
    .get(trial);
  return JSON.parse(json ?? '{}');
}
