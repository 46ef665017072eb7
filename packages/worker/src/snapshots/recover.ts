import { orTimeout } from '@evalfarm/shared';
import { DELETED } from '@evalfarm/shared/workspace';
import type Docker from 'dockerode';
import { extract, type Pack } from 'tar-stream';
import { tarMode } from '../guest/relay/snapshot.ts';
import { isNotFound } from '../sandbox/engine.ts';
import { copyEntry, makeArchive } from './archive.ts';
import type { Spool } from './spool.ts';

const TIMEOUT_MS = 20 * 60_000;
const KEPT_TYPES = ['file', 'directory', 'symlink', 'link'];

interface Caps {
  bytes: number;
  fileBytes: number;
  files: number;
}

const NO_CAPS: Caps = { bytes: Infinity, fileBytes: Infinity, files: Infinity };

function stripTopFolder(path: string): string {
  return path.replace(/^[^/]*\/?|\/$/g, '');
}

/**
 * Reads a whole folder through the engine, as a gzipped tar. That is the snapshot of a dead container, since only its
 * relay knew what had changed. As a difference, it starts by deleting everything.
 */
export async function archiveOfFolder(
  container: Docker.Container,
  folder: string,
  { limits = NO_CAPS, isDifference = false } = {},
): Promise<{ archive: Spool; omittedCount: number }> {
  let omittedCount = 0;
  const archive = await makeArchive(async (tar) => {
    if (isDifference) tar.entry({ name: '.', type: DELETED, mtime: new Date(0) });
    omittedCount = await copyEntries(container, folder, limits, tar);
  });
  return { archive, omittedCount };
}

/** Returns how many entries it left out. */
async function copyEntries(container: Docker.Container, folder: string, limits: Caps, tar: Pack): Promise<number> {
  if (folder === '/') return 0;
  const entries = extract();
  const done = new AbortController();
  const abortSignal = orTimeout(done.signal, TIMEOUT_MS);
  const omitted = new Set<string>();
  let [keptBytes, readBytes, count] = [0, 0, 0];
  try {
    const source = await container.getArchive({ path: folder, abortSignal });
    source.on('error', (error) => entries.destroy(error)).pipe(entries as unknown as NodeJS.WritableStream);
    for await (const entry of entries) {
      const { type, size, mode, mtime } = entry.header;
      const name = stripTopFolder(entry.header.name);
      const linkname = type === 'link' ? stripTopFolder(entry.header.linkname) : entry.header.linkname;
      const fits = size < limits.fileBytes && keptBytes + size <= limits.bytes;
      const isKept = KEPT_TYPES.includes(type) && fits && !(type === 'link' && omitted.has(linkname));
      if (name && isKept) {
        keptBytes += size;
        await copyEntry(tar, { name, type, size, mode: tarMode(mode), mtime, linkname }, entry);
      } else if (name) omitted.add(name);
      // The engine sends a sparse file at its full size, even one that is skipped.
      readBytes += size;
      // The remaining entries are not read, so all that is known is that there are some.
      if (++count > limits.files || readBytes > 2 * limits.bytes) return Math.max(1, omitted.size);
      entry.resume();
    }
  } catch (error) {
    // A root agent can delete the workspace, which leaves an empty one to grade.
    if (!isNotFound(error) || !(await container.inspect())) throw error;
  } finally {
    done.abort();
  }
  return omitted.size;
}
