// A run as the plain rows of its tables, whatever columns those have, for moving it from one store to another.
import type { BlobHash } from '@evalfarm/shared';
import { removeRows } from './run-removal.ts';
import type { Steps } from './steps.ts';
import { Store } from './store.ts';
import { IS_IN_PAGE, trialPageStarts } from './trial-pages.ts';
import { blobsOfResults } from './unused-blobs.ts';

/** The tables with a run's rows. Each comes after those that it refers to. */
export const RUN_TABLES = [
  'runs',
  'targets',
  'tests',
  'plan_blobs',
  'trials',
  'attempts',
  'calls',
  'trace_pieces',
  'given',
] as const;
export type RunTable = (typeof RUN_TABLES)[number];

export type Row = Record<string, string | number | null>;

export interface RowPage {
  table: RunTable;
  rows: Row[];
  /** The blobs that these rows refer to. The store may lack one that a result names. */
  blobs: BlobHash[];
}

const ROWS_PER_PAGE = 1000;

const SOME_TRIALS = `SELECT id FROM trials WHERE ${IS_IN_PAGE}`;
const THEIR_ATTEMPTS = `FROM attempts WHERE trial IN (${SOME_TRIALS})`;
const ROWS_OF_TRIALS: [RunTable, string][] = [
  ['trials', `SELECT * FROM trials WHERE id IN (${SOME_TRIALS}) ORDER BY number`],
  ['attempts', `SELECT * ${THEIR_ATTEMPTS} ORDER BY rowid`],
  ['calls', `SELECT * FROM calls WHERE attempt IN (SELECT id ${THEIR_ATTEMPTS})`],
  ['trace_pieces', `SELECT * FROM trace_pieces WHERE attempt IN (SELECT id ${THEIR_ATTEMPTS}) ORDER BY attempt, seq`],
  ['given', `SELECT * FROM given WHERE trial IN (${SOME_TRIALS})`],
];

/** No query is open between two pages. */
export function* rowPages(store: Store, run: string): Generator<RowPage> {
  yield { table: 'runs', rows: store.sql<Row>('SELECT * FROM runs WHERE id = ?').all(run), blobs: [] };
  for (const [table, key, start] of [
    ['targets', 'position', -1],
    ['tests', 'position', -1],
    ['plan_blobs', 'hash', ''],
  ] as const) {
    const page = store.sql<Row>(
      `SELECT * FROM ${table} WHERE run = ? AND ${key} > ? ORDER BY ${key} LIMIT ${ROWS_PER_PAGE}`,
    );
    for (let rows = page.all(run, start); rows.length > 0; rows = page.all(run, rows.at(-1)?.[key]))
      yield { table, rows, blobs: key === 'hash' ? rows.map(({ hash }) => String(hash)) : [] };
  }
  const blobsOfAttempts = store.sql<BlobHash>(blobsOfResults(`SELECT result ${THEIR_ATTEMPTS}`)).pluck();
  for (const after of trialPageStarts(store, run)) {
    for (const [table, source] of ROWS_OF_TRIALS) {
      const rows = store.sql<Row>(source).all({ run, after });
      if (rows.length > 0)
        yield { table, rows, blobs: table === 'attempts' ? blobsOfAttempts.all({ run, after }) : [] };
    }
  }
}

export function columnsOf(store: Store, table: RunTable): string[] {
  return store.sql<string>('SELECT name FROM pragma_table_info(?)').pluck().all(table);
}

/** Every row must have the columns of the first. The caller has checked that the table has them. */
export function insertRows(store: Store, table: RunTable, rows: Row[]): void {
  const columns = columnsOf(store, table).filter((column) => Object.hasOwn(rows[0] ?? {}, column));
  const insert = store.sql(`INSERT INTO ${table} ("${columns.join('", "')}") VALUES (${columns.map(() => '?')})`);
  for (const row of rows) insert.run(columns.map((column) => row[column]));
}

/** Oldest first. */
export function allRunIds(store: Store): string[] {
  return store.sql<string>('SELECT id FROM runs ORDER BY rowid').pluck().all();
}

/** A second connection, which sees the store as it was at its first query until it is disposed. */
export function openSnapshot({ folder }: Store): Store {
  const snapshot = Store.open(folder);
  snapshot.sql('BEGIN').run();
  return snapshot;
}

/** Yields, for each page of the run's trials, the id of one that lacks its test, its target or its result. */
export function* brokenTrials(store: Store, run: string): Generator<string | undefined> {
  const broken = store
    .sql<string>(
      `SELECT id FROM trials t WHERE id IN (${SOME_TRIALS}) AND (
         NOT EXISTS (SELECT 1 FROM tests WHERE run = t.run AND position = t.test)
         OR NOT EXISTS (SELECT 1 FROM targets WHERE run = t.run AND position = t.target)
         OR status IN ('scored', 'error')
           AND NOT EXISTS (SELECT 1 FROM attempts WHERE id = t.attempt AND trial = t.id AND result IS NOT NULL)
           AND NOT EXISTS (SELECT 1 FROM given WHERE trial = t.id AND record IS NOT NULL))`,
    )
    .pluck();
  for (const after of trialPageStarts(store, run)) yield broken.get({ run, after });
}

/**
 * Copies a run as a draft, in place of any rows that `to` has for it, and then publishes it with this `origin`. The caller
 * holds the run's lock. Rows come before their blobs, since they are what keeps `gc` from those.
 */
export function* copyRun(from: Store, to: Store, run: string, origin: object): Steps {
  const replaced = to.sql<number>('DELETE FROM runs WHERE id = ? RETURNING revision').pluck().get(run);
  yield* removeRows(to, run);
  let own: Row[] = [];
  for (const { table, rows, blobs } of rowPages(from, run)) {
    if (table === 'runs') own = rows;
    else insertRows(to, table, rows);
    yield;
    for (const hash of blobs) {
      const bytes = to.hasBlob(hash) ? undefined : from.blob(hash);
      if (bytes) to.putBlobs([[hash, bytes]]);
      yield;
    }
  }
  const changes = { origin: JSON.stringify(origin), activity: null, revision: (replaced ?? -1) + 1 };
  insertRows(to, 'runs', [{ ...own[0], ...changes }]);
}
