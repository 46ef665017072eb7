// Reads a path through the engine, which works for a service or a dead container too, and runs nothing of the agent's.
import type { Readable } from 'node:stream';
import { asFault, formatBytes, type Limits, messageOf, orTimeout } from '@evalfarm/shared';
import type Docker from 'dockerode';
import { extract } from 'tar-stream';
import { tarMode } from '../guest/relay/snapshot.ts';
import { maxChangedFiles } from '../sandbox/container.ts';
import { isNotFound } from '../sandbox/engine.ts';
import { copyEntry, makeArchive } from '../snapshots/archive.ts';
import type { Spool } from '../snapshots/spool.ts';

const TIMEOUT_MS = 60 * 60_000;
const TRIES = 3;
/** What the engine says of a path that leads through a file, or into a loop of links. */
const BAD_PATH = /not a directory|too many (levels of symbolic )?links|name too long|no such file/i;

/** The path gives no artifact, because of what the agent left there. */
export class NoArtifact extends Error {}
/** The engine sent all that it meant to, but a file shrank meanwhile, which breaks the tar. */
class BrokenArchive extends NoArtifact {}
/** Sparse files can come to more than a container holds, since the engine sends them at their full size. */
class OverLimit extends NoArtifact {}

export interface PathContent {
  archive: Spool;
  /** The name of the file or folder in the archive. */
  top: string;
}

/** Throws NoArtifact, or a Fault if the engine failed. A link is followed only if it leads to a folder. */
export async function readPath(container: Docker.Container, path: string, limits: Limits): Promise<PathContent> {
  const content = await readWithRetries(container, path, limits);
  if (!content.isLink) return content;
  content.archive[Symbol.dispose]();
  return readWithRetries(container, `${path}/.`, limits).catch((error) => {
    throw error instanceof NoArtifact ? new NoArtifact('it is a link, and not to a folder that can be read') : error;
  });
}

async function readWithRetries(container: Docker.Container, path: string, limits: Limits): ReturnType<typeof read> {
  let imageBytes: number | undefined;
  for (let tries = 1; ; tries++) {
    try {
      return await read(container, path, limits, imageBytes);
    } catch (error) {
      if (error instanceof BrokenArchive && tries < TRIES) continue;
      if (error instanceof OverLimit && imageBytes === undefined) {
        // The image's files do not count towards the limit. Measuring them is slow, and seldom needed.
        imageBytes = await imageBytesOf(container);
        continue;
      }
      if (error instanceof NoArtifact) throw error;
      const isAboutPath = isNotFound(error) || ('statusCode' in (error as Error) && BAD_PATH.test(messageOf(error)));
      // A container that is gone gives a 404 too.
      if (isAboutPath && (await container.inspect().catch(() => undefined))) throw new NoArtifact('it does not exist');
      throw asFault(error, 'sandbox', `the engine could not read the artifact ${path}`);
    }
  }
}

async function read(
  container: Docker.Container,
  path: string,
  limits: Limits,
  imageBytes = 0,
): Promise<PathContent & { isLink: boolean }> {
  const done = new AbortController();
  const abortSignal = orTimeout(done.signal, TIMEOUT_MS);
  const source = (await container.getArchive({ path, abortSignal })) as Readable;
  const entries = extract();
  let engineError: Error | undefined;
  source.on('error', (error) => {
    engineError = error;
    entries.destroy(error);
  });
  source.pipe(entries as unknown as NodeJS.WritableStream);
  let [bytes, files] = [0, 0];
  let first: { top: string; isLink: boolean } | undefined;
  try {
    const archive = await makeArchive(async (tar) => {
      try {
        for await (const entry of entries) {
          const { name, type, size, mode, mtime, linkname } = entry.header;
          first ??= { top: name, isLink: type === 'symlink' };
          bytes += size;
          if (bytes > limits.diskBytes + imageBytes)
            throw new OverLimit(`it is larger than the disk limit of ${formatBytes(limits.diskBytes)} allows`);
          if (++files > 2 * maxChangedFiles(limits))
            throw new NoArtifact('it has more files than the disk limit allows');
          await copyEntry(tar, { name, type, size, mtime, linkname, mode: tarMode(mode) }, entry);
          entry.resume();
        }
      } catch (error) {
        const isBroken = !engineError && /^(Unexpected end of data|Invalid tar header)/.test(messageOf(error));
        throw isBroken ? new BrokenArchive('it kept changing while it was read') : error;
      }
    });
    // The engine sends nothing for a socket.
    if (!first) throw new NoArtifact('it is not a file or a folder');
    return { archive, ...first };
  } finally {
    done.abort();
  }
}

/** The engine locks a container while it sends an archive, so this must wait until that has ended. */
async function imageBytesOf(container: Docker.Container): Promise<number> {
  const options = { size: true, abortSignal: AbortSignal.timeout(TIMEOUT_MS) };
  const { SizeRootFs = 0, SizeRw = 0 } = (await container.inspect(options)) as { SizeRootFs?: number; SizeRw?: number };
  return Math.max(0, SizeRootFs - SizeRw);
}
