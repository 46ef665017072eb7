import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { STORE_FILE } from '@evalfarm/shared';
import Sqlite from 'better-sqlite3';
import { isWritable, openReadOnly } from './read-only.ts';

/** Few enough that a scheduler goes on with its runs between steps. */
const PAGES_PER_STEP = 256;

/**
 * Copies the store as it is at one moment into the new file `path`, which only its owner can read. It keeps no writer waiting.
 * It does not upgrade the store, so the backup still serves the evalfarm that wrote it.
 */
export async function copyStore(folder: string, path: string, signal?: AbortSignal): Promise<void> {
  const file = join(folder, STORE_FILE);
  const db = isWritable(file) ? new Sqlite(file, { fileMustExist: true }) : openReadOnly(file);
  try {
    // Outside a transaction, SQLite starts the copy again after every write, and under steady writes never finishes.
    db.exec('BEGIN; SELECT count(*) FROM sqlite_schema');
    await using copy = await open(path, 'wx', 0o600);
    let flushing: Promise<void> | undefined;
    const progress = (): number => {
      signal?.throwIfAborted();
      // Without this, SQLite's one flush at the end would block the thread for as long as the disk takes.
      flushing ??= copy.datasync().then(() => {
        flushing = undefined;
      });
      flushing.catch(() => {});
      return PAGES_PER_STEP;
    };
    await db.backup(path, { progress });
    await flushing;
  } finally {
    db.close();
  }
}
