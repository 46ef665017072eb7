// The route that sends a backup of the scheduler's store.
import { rmSync } from 'node:fs';
import { type FileHandle, open, statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { copyStore, type Store } from '@evalfarm/results';
import { formatBytes, MiB, UserError } from '@evalfarm/shared';
import { Hono } from 'hono';
import { BACKUP_TYPE } from './requests.ts';

const TEMP_FILE = 'backup.tmp';
/** What a copy must leave free on the store's disk, for the results that arrive meanwhile. */
const SPARE_BYTES = 512 * MiB;

/** It is a POST, since a browser that has the token would send a GET for any other site. */
export function backupRoute(store: Store): Hono {
  const tempFile = join(store.folder, TEMP_FILE);
  let isCopying = false;
  // A scheduler that was killed may have left one.
  removeTempFile(tempFile);
  return new Hono().post('/backup', async (c) => {
    if (isCopying) throw new UserError('The scheduler is making another backup. Try again when that one is done.');
    isCopying = true;
    const { signal } = c.req.raw;
    let copy: FileHandle;
    try {
      await assertRoomForCopy(store);
      await copyStore(store.folder, tempFile, signal);
      copy = await open(tempFile);
    } finally {
      // The open file is read on without its name, and is gone however the reply ends.
      removeTempFile(tempFile);
      isCopying = false;
    }
    const { size } = await copy.stat();
    const headers = { 'content-type': BACKUP_TYPE, 'content-length': String(size) };
    // If the client has left already, the stream fails before anything listens to it.
    const bytes = copy.createReadStream({ signal }).on('error', () => {});
    return c.body(Readable.toWeb(bytes) as ReadableStream, 200, headers);
  });
}

function removeTempFile(tempFile: string): void {
  for (const ending of ['', '-journal']) rmSync(tempFile + ending, { force: true });
}

async function assertRoomForCopy({ folder, bytes }: Store): Promise<void> {
  const { bavail, bsize } = await statfs(folder);
  if (bavail * bsize >= bytes + SPARE_BYTES) return;
  throw new UserError(
    `A backup needs ${formatBytes(bytes + SPARE_BYTES)} free on the scheduler's disk, which has ${formatBytes(bavail * bsize)}. ` +
      'Run "evalfarm backup" on its machine, with a file on another disk.',
  );
}
