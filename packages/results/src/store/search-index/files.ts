// Each run's search index is an SQLite file beside the store. It is a cache: writing it never holds up a result, no
// format or bundle has it, and it may be deleted at any time.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { isStoreFailure, type Store } from '../store.ts';

/** An index of another version is built anew. Raise it when the schema, the terms, the passages or the causes change. */
export const INDEX_VERSION = 3;

/** A row of `terms` has the id `number * ROWS_PER_TRIAL + place`. */
export const ROWS_PER_TRIAL = 4;

const FOLDER = 'search';
const ENDING = '.db';

export function indexFile({ folder }: Store, run: string): string {
  return join(folder, FOLDER, run + ENDING);
}

export function removeIndex(store: Store, run: string): void {
  for (const ending of ['', '-journal']) rmSync(indexFile(store, run) + ending, { force: true });
}

export function runsWithIndex(store: Store): string[] {
  const folder = join(store.folder, FOLDER);
  const files = existsSync(folder) ? readdirSync(folder).filter((file) => file.endsWith(ENDING)) : [];
  return files.map((file) => file.slice(0, -ENDING.length));
}

/** Undefined if the run has been deleted. */
export function runRevision(store: Store, run: string): number | undefined {
  return store.sql<number>('SELECT revision FROM runs WHERE id = ?').pluck().get(run);
}

/** Those of runs that were deleted while they were being indexed. */
export function removeOrphanedIndexes(store: Store): void {
  for (const run of runsWithIndex(store)) if (runRevision(store, run) === undefined) removeIndex(store, run);
}

/** Whether the index has every finished trial of the run. It never waits: an index that is being written is not whole. */
export function isIndexWhole(store: Store, run: string): boolean {
  const file = indexFile(store, run);
  if (!existsSync(file)) return false;
  let db: Sqlite.Database | undefined;
  try {
    db = new Sqlite(file, { readonly: true, timeout: 0 });
    const query = db.prepare('SELECT 1 FROM progress, pragma_user_version WHERE revision = ? AND user_version = ?');
    return query.get(runRevision(store, run) ?? null, INDEX_VERSION) !== undefined;
  } catch (error) {
    if (isStoreFailure(error)) return false;
    throw error;
  } finally {
    db?.close();
  }
}

export function isDamage(error: unknown): boolean {
  return /^SQLITE_(CORRUPT|NOTADB)/.test((error as { code?: string }).code ?? '');
}
