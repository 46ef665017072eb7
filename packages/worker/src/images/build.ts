import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { stripVTControlCharacters } from 'node:util';
import { decompress } from '@evalfarm/shared';
import { extract, pack } from 'tar-stream';
import type { Engine } from '../sandbox/engine.ts';
import { RUN_PREFIX, withBuildSettings } from './build-settings.ts';
import { baseImagesOf } from './dockerfile.ts';
import { progressEvents } from './progress.ts';

const CONTEXT_DATE = new Date('2000-01-01T00:00:00Z');
const MAX_OUTPUT_CHARS = 4000;
/** More is kept than is shown, since colour codes and progress bars are then taken out. */
const KEPT_OUTPUT_CHARS = 16 * MAX_OUTPUT_CHARS;

export interface Build {
  tag: string;
  /** A gzipped tar with a Dockerfile. */
  context: Buffer;
  /** Its path in the context. */
  dockerfile?: string;
  target?: string;
  args: Record<string, string>;
  /** Fetches an image that the Dockerfile starts from. */
  fetchBase(name: string): Promise<unknown>;
  signal: AbortSignal;
}

export async function buildImage(engine: Engine, build: Build): Promise<void> {
  const { tag, context, target, args, fetchBase, signal } = build;
  const dockerfile = posix.normalize(build.dockerfile ?? 'Dockerfile');
  const { archive, bases, settings } = await prepareContext(context, dockerfile);
  // The engine would pull them itself, but with no retry, and they would stay outside the disk budget.
  for (const base of bases) await fetchBase(base);
  const progress = await engine.docker.buildImage(Readable.from([archive]), {
    t: tag,
    dockerfile,
    ...(target && { target }),
    buildargs: { ...settings, ...args },
    networkmode: engine.info.buildNetwork,
    forcerm: true,
    abortSignal: signal,
  });
  let [step, output] = ['', ''];
  for await (const { error, stream = '' } of progressEvents(progress, signal)) {
    if (error) throw new Error(describeFailure(error, step, output));
    if (/^step \d+\/\d+ ?:/i.test(stream)) [step, output] = [stream, ''];
    else output = (output + stream).slice(-KEPT_OUTPUT_CHARS);
  }
  signal.throwIfAborted();
}

/** A context's files are dated 1970, to keep its hash stable. But ZIP, and so a wheel or a jar, has no date before 1980. */
async function prepareContext(
  context: Buffer,
  dockerfilePath: string,
): Promise<{ archive: Buffer; bases: string[]; settings: Record<string, string> }> {
  const [entries, dated] = [extract(), pack()];
  let bases: string[] = [];
  let settings: Record<string, string> = {};
  entries.end(await decompress(context));
  for await (const entry of entries) {
    let bytes = await buffer(Readable.from(entry));
    if (entry.header.name === dockerfilePath) {
      // Latin-1 keeps every byte as it is, whatever the file's encoding.
      const written = bytes.toString('latin1');
      const { dockerfile, args } = withBuildSettings(written);
      [bytes, bases, settings] = [Buffer.from(dockerfile, 'latin1'), baseImagesOf(written), args];
    }
    dated.entry({ ...entry.header, mtime: CONTEXT_DATE }, bytes);
  }
  dated.finalize();
  return { archive: await buffer(Readable.from(dated)), bases, settings };
}

/** The step that failed and the end of its output, as a terminal would show it. */
function describeFailure(error: string, step: string, output: string): string {
  const lines = stripVTControlCharacters(output)
    .split(/\r*\n/)
    .map((line) => line.slice(line.lastIndexOf('\r') + 1).trimEnd())
    .filter((line) => !/^( ---> |Removing intermediate container |$)/.test(line));
  const text = lines.join('\n');
  const shown = text.length > MAX_OUTPUT_CHARS ? `…${text.slice(-MAX_OUTPUT_CHARS).toWellFormed()}` : text;
  const exitCode = /returned a non-zero code: (\d+)$/.exec(error)?.[1];
  return [exitCode ? `its build exited with ${exitCode}` : `its build failed: ${error}`, step.trim(), shown]
    .join('\n')
    .replaceAll(`${RUN_PREFIX} `, '')
    .trim();
}
