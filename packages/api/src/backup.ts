import { createWriteStream, existsSync, lstatSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { copyStore, Store } from '@evalfarm/results';
import { SchedulerClient } from '@evalfarm/scheduler';
import { STORE_FILE, UserError } from '@evalfarm/shared';
import { checkOptions, checkText } from './check-options.ts';
import { pathIn, type SourceOptions, storeFolderOf } from './options.ts';
import { writeThroughTempFile } from './replace-file.ts';

export interface BackupOptions extends SourceOptions {
  /** Replaces a file that is already there. */
  force?: boolean;
  /** Stops the backup, and leaves a file that was there as it was. */
  signal?: AbortSignal;
}

export interface Backup {
  file: string;
  bytes: number;
}

/** Copies the whole store, as it is at one moment, into one file. Runs go on meanwhile. */
export async function backup(file: string, options: BackupOptions = {}): Promise<Backup> {
  checkText('backup', { file });
  checkOptions('backup', options);
  if (file === '' || file === '-' || file.endsWith('/')) throw new UserError('backup: expected the path of a file.');
  const { server, token, force = false, signal } = options;
  const path = pathIn(options, file);
  const folder = storeFolderOf(options);
  const client = server ? new SchedulerClient(server, token) : undefined;
  if (!client) Store.assertExists(folder);
  assertMayWrite(path, folder, force);
  const write = async (tempFile: string): Promise<void> => {
    if (!client) return copyStore(folder, tempFile, signal);
    await pipeline(await client.backup(signal), createWriteStream(tempFile, { mode: 0o600, flush: true }), { signal });
  };
  await writeThroughTempFile(path, write, { signal, mayReplace: force });
  return { file, bytes: statSync(path).size };
}

function assertMayWrite(path: string, folder: string, force: boolean): void {
  const old = statSync(path, { throwIfNoEntry: false });
  if (old && !old.isFile()) throw new UserError(`${path} is no plain file. Name a file.`);
  const target = old ? realpathSync(path) : path;
  const database = target.replace(/-(wal|shm)$/, '');
  const isOwnStore =
    basename(database) === STORE_FILE && Store.exists(folder) && isSameFile(database, join(folder, STORE_FILE));
  // SQLite would apply the old file's log to the new one.
  if (isOwnStore || existsSync(`${database}-wal`))
    throw new UserError(
      `${path} belongs to the store that is backed up, or to a database that is in use. Name a file outside ${dirname(target)}.`,
    );
  if (!force && lstatSync(path, { throwIfNoEntry: false }))
    throw new UserError(`${path} exists. Name another file, or add --force to replace it.`);
}

function isSameFile(one: string, other: string): boolean {
  return existsSync(one) && realpathSync(one) === realpathSync(other);
}
