import { type BlobHash, type BlobHolder, messageOf, UserError } from '@evalfarm/shared';
import Sqlite from 'better-sqlite3';

const PAGE_SIZE = 1000;

/**
 * Holds a plan's blobs until its run is accepted. It is a temporary SQLite database: a small one stays in memory, and a
 * large one moves to a file without a name, which is gone however the process ends.
 */
export class BlobSpool implements BlobHolder {
  private readonly db = new Sqlite('').exec(
    'PRAGMA journal_mode = OFF; CREATE TABLE blobs (hash TEXT PRIMARY KEY, bytes BLOB NOT NULL) STRICT; BEGIN',
  );
  private readonly sql = {
    has: this.db.prepare('SELECT 1 FROM blobs WHERE hash = ?'),
    set: this.db.prepare('INSERT INTO blobs VALUES (?, ?)'),
    get: this.db.prepare<[string], Buffer>('SELECT bytes FROM blobs WHERE hash = ?').pluck(),
    keysAfter: this.db
      .prepare<[string], string>(`SELECT hash FROM blobs WHERE hash > ? ORDER BY hash LIMIT ${PAGE_SIZE}`)
      .pluck(),
  };

  set(hash: BlobHash, compressed: Buffer): void {
    try {
      if (!this.sql.has.get(hash)) this.sql.set.run(hash, compressed);
    } catch (error) {
      throw new UserError(
        `The tests' files cannot be kept in a temporary file: ${messageOf(error)}. Set TMPDIR to a folder with room for them.`,
      );
    }
  }

  get(hash: BlobHash): Buffer | undefined {
    return this.sql.get.get(hash);
  }

  /** In order, which is the fastest way to insert them into the store. */
  *keys(): Generator<BlobHash> {
    const { keysAfter } = this.sql;
    for (let page = keysAfter.all(''); page.length > 0; page = keysAfter.all(page.at(-1) as string)) yield* page;
  }

  [Symbol.dispose](): void {
    this.db.close();
  }
}
