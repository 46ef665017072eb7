import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type BlobHash, explainError, messageOf, STORE_FILE, UserError } from '@evalfarm/shared';
import Sqlite from 'better-sqlite3';
import { Locks } from './locks.ts';
import { MIGRATIONS, migrate } from './migrations.ts';
import { isWritable, openReadOnly, readOnlyError } from './read-only.ts';
import { needsPacking, packChanges } from './segments/pack.ts';

const BUSY_TIMEOUT_MS = 60_000;

export function isStoreFailure(error: unknown): error is Error {
  return error instanceof Sqlite.SqliteError;
}

function openingError(folder: string, error: unknown): UserError {
  if (error instanceof UserError) return error;
  const cause = (explainError(error) ?? messageOf(error)).replace(/\.$/, '');
  return new UserError(`The store ${folder} cannot be opened: ${cause}. Choose another folder with --store.`);
}

/**
 * The source of truth about runs: one SQLite file. Artifacts are inside it too, so a result and its artifacts commit
 * together.
 */
export class Store {
  readonly locks: Locks;
  private readonly statements = new Map<string, Sqlite.Statement>();

  private constructor(
    readonly folder: string,
    private readonly db: Sqlite.Database,
  ) {
    this.locks = new Locks(folder, db.readonly);
  }

  static create(folder: string): Store {
    if (Store.exists(folder) && !isWritable(join(folder, STORE_FILE))) throw readOnlyError(folder);
    try {
      // Only a folder that is created here gets a .gitignore. An existing one is the user's to manage.
      if (mkdirSync(folder, { recursive: true })) writeFileSync(join(folder, '.gitignore'), '*\n');
      const db = new Sqlite(join(folder, STORE_FILE), { timeout: BUSY_TIMEOUT_MS });
      db.pragma('journal_mode = WAL');
      db.pragma('synchronous = FULL');
      // Checkpoint every 32 MiB. Each result changes pages all over the indexes, and a checkpoint writes a page once
      // however often it changed, so fewer checkpoints write less.
      db.pragma('wal_autocheckpoint = 8000');
      return Store.upgraded(folder, db);
    } catch (error) {
      throw openingError(folder, error);
    }
  }

  private static upgraded(folder: string, db: Sqlite.Database): Store {
    migrate(db);
    const store = new Store(folder, db);
    // A migration only lists the trials whose segments are to be packed.
    if (needsPacking(store)) store.transaction(() => {});
    return store;
  }

  /** An empty store in a file without a name, which is gone however the process ends. Its locks must not be used. */
  static temporary(format = MIGRATIONS.length): Store {
    const db = new Sqlite('');
    migrate(db, MIGRATIONS.slice(0, format));
    return new Store('', db);
  }

  static exists(folder: string): boolean {
    return existsSync(join(folder, STORE_FILE));
  }

  static assertExists(folder: string): void {
    if (!Store.exists(folder))
      throw new UserError(
        `There are no runs in ${folder}. Start one with "evalfarm run", or name another store with --store.`,
      );
  }

  /** A store that this user may not write is opened for reading. */
  static open(folder: string): Store {
    Store.assertExists(folder);
    const file = join(folder, STORE_FILE);
    if (isWritable(file)) return Store.create(folder);
    try {
      return new Store(
        folder,
        openReadOnly(file, (copy) => Store.upgraded(folder, copy)),
      );
    } catch (error) {
      throw openingError(folder, error);
    }
  }

  get id(): string {
    return (this.sql<{ id: string }>('SELECT id FROM identity').get() as { id: string }).id;
  }

  /** The size of a copy of it, which counts what is still in its log. */
  get bytes(): number {
    return (
      this.sql<number>('SELECT page_count * page_size FROM pragma_page_count, pragma_page_size').pluck().get() ?? 0
    );
  }

  /** Brings a temporary store to today's format. */
  upgrade(): void {
    migrate(this.db);
  }

  sql<Row = unknown>(source: string): Sqlite.Statement<unknown[], Row> {
    const statement = this.statements.get(source) ?? this.db.prepare(source);
    this.statements.set(source, statement);
    return statement as Sqlite.Statement<unknown[], Row>;
  }

  transaction<T>(work: () => T): T {
    if (this.db.readonly) throw readOnlyError(this.folder);
    const isOutermost = !this.db.inTransaction;
    return this.db
      .transaction(() => {
        const result = work();
        if (isOutermost) this.beforeCommit();
        return result;
      })
      .immediate();
  }

  /** All that `work` reads is from one state of the store. It keeps no writer waiting. */
  readTransaction<T>(work: () => T): T {
    return this.db.transaction(work).deferred();
  }

  /** A temporary store may have an older format, and is read only once, so its segments are never packed. */
  private beforeCommit(): void {
    if (this.folder && needsPacking(this)) packChanges(this);
  }

  /** A transaction in which rows may refer to rows that do not exist. */
  uncheckedTransaction<T>(work: () => T): T {
    this.db.pragma('foreign_keys = OFF');
    try {
      return this.transaction(work);
    } finally {
      this.db.pragma('foreign_keys = ON');
    }
  }

  /** A transaction that spans awaits. The process must not use the store for anything else until it ends. */
  async longTransaction<T>(work: () => Promise<T>): Promise<T> {
    this.db.exec('BEGIN IMMEDIATE');
    try {
      const result = await work();
      this.beforeCommit();
      this.db.exec('COMMIT');
      return result;
    } finally {
      if (this.db.inTransaction) this.db.exec('ROLLBACK');
    }
  }

  putBlobs(blobs: Iterable<[BlobHash, Buffer]>): void {
    for (const [hash, bytes] of blobs) this.sql('INSERT OR IGNORE INTO blobs VALUES (?, ?)').run(hash, bytes);
  }

  blob(hash: BlobHash): Buffer | undefined {
    return this.sql<{ bytes: Buffer }>('SELECT bytes FROM blobs WHERE hash = ?').get(hash)?.bytes;
  }

  /** Does not read the blob. 0 if there is none. */
  blobSize(hash: BlobHash): number {
    return this.sql<{ size: number }>('SELECT length(bytes) AS size FROM blobs WHERE hash = ?').get(hash)?.size ?? 0;
  }

  hasBlob(hash: BlobHash): boolean {
    return this.sql('SELECT 1 FROM blobs WHERE hash = ?').get(hash) !== undefined;
  }

  /** Returns freed space to the file system. Blocks every writer, and needs disk space for a copy of the database. */
  compact(): void {
    this.db.exec('VACUUM');
    this.db.pragma('wal_checkpoint(TRUNCATE)');
  }

  [Symbol.dispose](): void {
    this.db.close();
  }
}
