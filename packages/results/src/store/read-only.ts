// Opens a store that this user may read but not write, such as a colleague's or one on a read-only mount.
import { accessSync, chmodSync, constants, copyFileSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { STORE_FILE, UserError } from '@evalfarm/shared';
import Sqlite from 'better-sqlite3';
import { MIGRATIONS } from './migrations.ts';

export function readOnlyError(folder: string): UserError {
  return new UserError(`The store ${folder} is read-only. To change it, copy it and name the copy with --store.`);
}

/** SQLite writes files beside the database, so the folder counts too. */
export function isWritable(file: string): boolean {
  try {
    for (const path of [file, dirname(file)]) accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

type Upgrade = (copy: Sqlite.Database) => void;

/** Without `upgrade`, the store keeps whatever format it has. */
export function openReadOnly(file: string, upgrade?: Upgrade): Sqlite.Database {
  // While a writer has the store open, its log and index are there, and SQLite can follow it.
  if (existsSync(`${file}-shm`) && existsSync(`${file}-wal`)) {
    const db = new Sqlite(file, { readonly: true });
    if (!upgrade || db.pragma('user_version', { simple: true }) === MIGRATIONS.length) return db;
    db.close();
  }
  return openCopy(file, upgrade);
}

/** Otherwise SQLite must make those two files, and an older format must be upgraded. The copy has no name once it is open. */
function openCopy(file: string, upgrade?: Upgrade): Sqlite.Database {
  const folder = mkdtempSync(join(tmpdir(), 'evalfarm-store-'));
  const copy = join(folder, STORE_FILE);
  try {
    for (const ending of ['', '-wal'].filter((one) => existsSync(file + one))) {
      copyFileSync(file + ending, copy + ending, constants.COPYFILE_FICLONE);
      chmodSync(copy + ending, 0o600);
    }
    const writer = new Sqlite(copy);
    try {
      writer.pragma('journal_mode = MEMORY');
      upgrade?.(writer);
    } finally {
      writer.close();
    }
    return new Sqlite(copy, { readonly: true });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
