// Queries that join a run's trials to its index. An entry counts only if its stamp is that of the trial's present result,
// so an index that is behind, or missing, makes the caller read more trials and never changes what it finds.
import { existsSync } from 'node:fs';
import type { AttemptResult } from '@evalfarm/shared';
import { STORED_JSON } from '../outcomes.ts';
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
  /** Those of `terms` that stand for the most characters. */
  longTerms: string[];
  /** Text that its causes must have. */
  inCauses: string | null;
}

export interface Candidates {
  trials: [number: number, isFinished: number, isIndexed: number][];
  /** The number of the last trial that was considered. */
  last: number;
}

/** The first four have an item for each trial, in the order of their numbers. */
export interface FailedTrials {
  numbers: number[];
  tests: number[];
  targets: number[];
  /** Null for a trial that the index lacks. */
  causeIds: (number | null)[];
  /** The JSON that each id stands for. */
  causes: Map<number, string>;
}

const MATCHES_PER_QUERY = 10_000;
const CANDIDATES_PER_QUERY = 1000;
/** Reading this many trials is quicker than going through the index's lists of the short terms, which most trials have. */
const FEW_MATCHES = 50;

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
const HAS_CAUSES = '(@inCauses IS NULL OR e.causes IN (SELECT id FROM search.causes WHERE instr(json, @inCauses)))';

/** `query` gets the tables to select from: the trials as `t`, and their entries as `e`. */
function withIndex<Rows>(store: Store, run: string, query: (tables: string, hasIndex: boolean) => Rows): Rows {
  const file = indexFile(store, run);
  try {
    if (existsSync(file)) {
      store.sql('ATTACH ? AS search').run(file);
      try {
        if (store.sql('PRAGMA search.user_version').pluck().get() === INDEX_VERSION)
          return store.readTransaction(() =>
            query('main.trials t LEFT JOIN search.entries e ON e.number = t.number', true),
          );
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

/**
 * The trials from `first` on that the index names, once for each place. The query has a limit and no last trial, since
 * FTS5 reads on to the next match however far past the last that is.
 */
function matchingTrials(store: Store, first: number, { terms, longTerms, places }: Wanted): number[] {
  const query = store.sql<number>(
    `SELECT rowid / ${ROWS_PER_TRIAL} FROM search.terms
     WHERE terms MATCH ? AND rowid >= ? AND (? >> rowid % ${ROWS_PER_TRIAL}) & 1 ORDER BY rowid LIMIT ?`,
  );
  const placeBits = places.reduce((bits, place) => bits | (1 << place), 0);
  const having = (all: string[], limit: number): number[] =>
    query.pluck().all(all.join(' '), BigInt(first * ROWS_PER_TRIAL), placeBits, limit);
  const few = longTerms.length > 0 ? having(longTerms, FEW_MATCHES + 1) : undefined;
  return few && few.length <= FEW_MATCHES ? few : having(terms, MATCHES_PER_QUERY);
}

/** The next trials from `first` to `end` that may have what is wanted: those that the index names, and those that it lacks. */
export function candidates(
  store: Store,
  scope: TrialScope,
  [first, end]: [number, number],
  wanted: Wanted,
): Candidates {
  return withIndex(store, scope.run, (tables, hasIndex) => {
    const matching = hasIndex && wanted.terms.length > 0 ? matchingTrials(store, first, wanted) : null;
    const last = Math.min(end, matching?.[MATCHES_PER_QUERY - 1] ?? end);
    const trials = store
      .sql<Candidates['trials'][number]>(
        `SELECT t.number, ${IS_FINISHED}, ${IS_INDEXED} FROM ${tables}
         WHERE ${IN_SCOPE} AND t.number BETWEEN @first AND @last AND CASE
           WHEN ${IS_INDEXED} THEN (@matching IS NULL OR t.number IN (SELECT value FROM json_each(@matching)))
             AND ${hasIndex ? HAS_CAUSES : 'true'}
           ELSE ${IS_FINISHED} OR EXISTS (SELECT 1 FROM attempts WHERE trial = t.id) END
         ORDER BY t.number LIMIT ${CANDIDATES_PER_QUERY}`,
      )
      .raw()
      .all({
        ...parametersOf(scope),
        ...{ first, last, inCauses: wanted.inCauses, matching: matching && JSON.stringify(matching) },
      });
    return { trials, last: trials[CANDIDATES_PER_QUERY - 1]?.[0] ?? last };
  });
}

/** The failed trials and the errors, except of the tests that are set aside. */
export function failedTrials(store: Store, scope: TrialScope): FailedTrials {
  return withIndex(store, scope.run, (tables, hasIndex) => {
    // A list for each column takes half the time of a row for each trial.
    const columns = store
      .sql<string[]>(
        `SELECT json_group_array(number), json_group_array(test), json_group_array(target), json_group_array(causes) FROM (
           SELECT t.number, t.test, t.target, iif(${IS_INDEXED}, e.causes, NULL) AS causes FROM ${tables}
           WHERE ${IN_SCOPE} AND (t.status = 'error' OR t.passed = 0) AND t.test NOT IN (${TESTS_SET_ASIDE})
           ORDER BY t.number)`,
      )
      .raw()
      .get(parametersOf(scope)) as string[];
    const [numbers, tests, targets, causeIds] = columns.map((json) => JSON.parse(json));
    const causes = hasIndex ? store.sql<[number, string]>('SELECT id, json FROM search.causes').raw().all() : [];
    return { numbers, tests, targets, causeIds, causes: new Map(causes) };
  });
}

/** The numbers of the finished trials that the index lacks. */
export function unindexedTrials(store: Store, run: string): number[] {
  return withIndex(store, run, (tables) =>
    store
      .sql<number>(
        `SELECT t.number FROM ${tables} WHERE t.run = @run AND ${IS_FINISHED} AND NOT ${IS_INDEXED} ORDER BY t.number`,
      )
      .pluck()
      .all({ run }),
  );
}

/** Of a finished trial. */
export function stampOf(store: Store, run: string, number: number): string {
  const query = store.sql<string>(`SELECT ${STAMP} FROM trials t WHERE run = @run AND number = @number`);
  return query.pluck().get({ run, number }) as string;
}

export type Evidence = Partial<Pick<AttemptResult, 'attempt' | 'trace' | 'checkLogs' | 'flags'>>;

/** What a finished trial has besides its outcome. It skips validation, since an index reads every trial. */
export function evidenceOf(store: Store, trial: string): Evidence {
  const json = store.sql<string | null>(`SELECT ${STORED_JSON} FROM trials t WHERE id = ?`).pluck().get(trial);
  return JSON.parse(json ?? '{}');
}
