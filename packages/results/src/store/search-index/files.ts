// Each run's search index is an SQLite file beside the store. It is a cache: writing it never holds up a result, no
// format or bundle has it, and it may be deleted at any time.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Store } from '../store.ts';

/** An index of another version is built anew. Raise it when the schema, the terms, the passages or the causes change. */
export const INDEX_VERSION = 2;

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

/** Those of runs that were deleted while they were being indexed. */
export function removeOrphanedIndexes(store: Store): void {
  const folder = join(store.folder, FOLDER);
  const files = existsSync(folder) ? readdirSync(folder).filter((file) => file.endsWith(ENDING)) : [];
  for (const run of files.map((file) => file.slice(0, -ENDING.length)))
    if (!store.sql('SELECT 1 FROM runs WHERE id = ?').get(run)) removeIndex(store, run);
}

export function isDamage(error: unknown): boolean {
  return /^SQLITE_(CORRUPT|NOTADB)/.test((error as { code?: string }).code ?? '');
}
