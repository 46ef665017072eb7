import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { compress, MAX, packFiles } from '@evalfarm/shared';
import type Docker from 'dockerode';
import { extract, pack } from 'tar-stream';
import { isNotFound } from './engine.ts';

const TIMEOUT_MS = 120_000;
/** The engine sends a sparse file in full, so there is a point at which skipping one is not worth it. */
const MAX_READ_BYTES = 8 * MAX.snapshotBytes;

/** Takes what it can of a dead container's workspace from the engine, as a snapshot. Nothing touches the disk. */
export async function recoverWorkspace(
  container: Docker.Container,
  workdir: string,
): Promise<{ archive: Buffer; omittedCount: number }> {
  if (workdir === '/') return { archive: await packFiles(new Map()), omittedCount: 0 };
  const tar = pack();
  const packed = buffer(Readable.from(tar));
  const entries = extract();
  const done = new AbortController();
  const abortSignal = AbortSignal.any([done.signal, AbortSignal.timeout(TIMEOUT_MS)]);
  let [keptBytes, readBytes, count, omittedCount] = [0, 0, 0, 0];
  try {
    const source = await container.getArchive({ path: workdir, abortSignal });
    source.on('error', (error) => entries.destroy(error)).pipe(entries as unknown as NodeJS.WritableStream);
    for await (const entry of entries) {
      const { type, size, mode, mtime, linkname } = entry.header;
      const name = entry.header.name.replace(/^[^/]*\/?/, '');
      const fits = ['file', 'directory', 'symlink'].includes(type) && keptBytes + size <= MAX.snapshotBytes;
      readBytes += size;
      if (name && fits) {
        keptBytes += size;
        const header = { name, type, mode, mtime, linkname };
        if (type === 'file') tar.entry(header, await buffer(Readable.from(entry)));
        else tar.entry(header);
      } else if (name) omittedCount++;
      if (++count > MAX.files || readBytes > MAX_READ_BYTES) break;
      entry.resume();
    }
  } catch (error) {
    // A root agent can delete the workspace, which leaves an empty one to grade.
    if (!isNotFound(error) || !(await container.inspect())) throw error;
  } finally {
    done.abort();
    tar.finalize();
  }
  return { archive: await compress(await packed), omittedCount };
}
