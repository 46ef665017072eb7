import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import Sqlite from 'better-sqlite3';
import type { Store } from '../store.ts';
import { INDEX_VERSION, indexFile, isDamage, ROWS_PER_TRIAL, removeIndex } from './files.ts';
import SCHEMA from './schema.sql?raw';

export interface IndexEntry {
  number: number;
  stamp: string;
  causes: string;
  /** For each place, its terms with spaces between them. */
  terms: string[];
}

const BUSY_TIMEOUT_MS = 30_000;

/** Undefined if the file is damaged or of another version. */
function tryOpen(file: string): Sqlite.Database | undefined {
  const db = new Sqlite(file, { timeout: BUSY_TIMEOUT_MS });
  try {
    const version = db.pragma('user_version', { simple: true });
    if (version === 0) db.transaction(() => db.exec(SCHEMA).pragma(`user_version = ${INDEX_VERSION}`))();
    // It has no write-ahead log, which a user who may only read the folder could not open. So that readers wait only
    // for a commit, nothing is written before it.
    if (version === 0 || version === INDEX_VERSION) return db.exec('PRAGMA cache_spill = OFF');
  } catch (error) {
    db.close();
    if (!isDamage(error)) throw error;
  }
  db.close();
  return undefined;
}

/** Writes one run's index. The caller holds the lock on indexing. */
export class IndexWriter {
  private readonly db: Sqlite.Database;

  constructor(store: Store, run: string) {
    const file = indexFile(store, run);
    mkdirSync(dirname(file), { recursive: true });
    const db = tryOpen(file);
    if (!db) removeIndex(store, run);
    this.db = db ?? (tryOpen(file) as Sqlite.Database);
  }

  /** Notes that the index has every trial that had finished at this revision of the run. */
  markWhole(revision: number): void {
    this.db.prepare('UPDATE progress SET revision = ?').run(revision);
  }

  /** In one transaction. It is quickest if the numbers rise. */
  write(entries: Iterable<IndexEntry>): void {
    const { db } = this;
    const removeEntry = db.prepare('DELETE FROM entries WHERE number = ?');
    const addCauses = db.prepare('INSERT OR IGNORE INTO causes (json) VALUES (?)');
    const addEntry = db.prepare('INSERT INTO entries SELECT ?, ?, id FROM causes WHERE json = ?');
    const removeTerms = db.prepare('DELETE FROM terms WHERE rowid = ?');
    const addTerms = db.prepare('INSERT INTO terms (rowid, text) VALUES (?, ?)');
    db.transaction(() => {
      for (const { number, stamp, causes, terms } of entries) {
        const wasIndexed = removeEntry.run(number).changes > 0;
        addCauses.run(causes);
        addEntry.run(number, stamp, causes);
        for (const [place, text] of terms.entries()) {
          const row = BigInt(number * ROWS_PER_TRIAL + place);
          if (wasIndexed) removeTerms.run(row);
          if (text) addTerms.run(row, text);
        }
      }
    })();
  }

  [Symbol.dispose](): void {
    this.db.close();
  }
}
