import { randomUUID } from 'node:crypto';
import { constants, createWriteStream, existsSync, realpathSync, statSync } from 'node:fs';
import { access, chmod, link, rename, rm } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { messageOf, UserError } from '@evalfarm/shared';

type Pieces = Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>;

/** Writes a file whole or not at all, so that a failed or stopped write leaves the old file as it was. */
export async function replaceFile(path: string, pieces: Pieces, signal?: AbortSignal): Promise<void> {
  const old = statSync(path, { throwIfNoEntry: false });
  if (old?.isDirectory()) throw new UserError(`${path} is a folder. Name a file.`);
  // A pipe or a device, such as /dev/stdout, must be written to, not replaced.
  if (old && (!old.isFile() || /^\/dev\/(std\w+|fd\/\d+)$/.test(path)))
    return pipeline(pieces, createWriteStream(path), { signal });
  const write = (tempFile: string): Promise<void> =>
    pipeline(pieces, createWriteStream(tempFile, { mode: old?.mode, flush: true }), { signal });
  await writeThroughTempFile(path, write, { signal, mayReplace: true });
}

/** `write` makes a file beside `path` and flushes it to the disk. Only then does that file get its name. */
export async function writeThroughTempFile(
  path: string,
  write: (tempFile: string) => Promise<void>,
  { signal, mayReplace }: { signal?: AbortSignal; mayReplace: boolean },
): Promise<void> {
  const old = statSync(path, { throwIfNoEntry: false });
  const target = old ? realpathSync(path) : path;
  if (!existsSync(dirname(target)))
    throw new UserError(`${path} was not written: there is no folder ${dirname(target)}.`);
  const tempFile = resolve(dirname(target), `.evalfarm-${randomUUID()}.tmp`);
  try {
    if (old) await access(target, constants.W_OK);
    await write(tempFile);
    if (old) await chmod(tempFile, old.mode);
    await (mayReplace ? rename : renameUnlessTaken)(tempFile, target);
  } catch (error) {
    await rm(tempFile, { force: true });
    if (!(signal?.aborted || error instanceof UserError || (error as NodeJS.ErrnoException).code)) throw error;
    const cause = signal?.aborted ? 'it was stopped' : messageOf(error).replace(tempFile, path);
    throw new UserError(`${path} was not written${old ? ', and is as it was' : ''}: ${cause}`);
  }
}

/** Unlike a rename, a link fails if another process has taken the name. Some file systems have no links. */
async function renameUnlessTaken(tempFile: string, target: string): Promise<void> {
  try {
    await link(tempFile, target);
  } catch {
    if (existsSync(target)) throw new UserError('another file of that name was made meanwhile');
    return rename(tempFile, target);
  }
  await rm(tempFile);
}
