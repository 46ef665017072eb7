import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import dockerignore from '@balena/dockerignore';
import { decompress } from '@evalfarm/shared';
import { extract, pack } from 'tar-stream';

/** A context's files are dated 1970, to keep its hash stable. But ZIP, and so a wheel or a jar, has no date before 1980. */
export const CONTEXT_DATE = new Date('2000-01-01T00:00:00Z');

export interface ContextEntry {
  path: string;
  type: 'file' | 'directory' | 'symlink';
  mode: number;
  bytes: Buffer;
  linkTo?: string;
}

/** `context` is a gzipped tar. */
export async function unpackContext(context: Buffer): Promise<ContextEntry[]> {
  const archive = extract();
  const entries: ContextEntry[] = [];
  archive.end(await decompress(context));
  for await (const entry of archive) {
    const { name, type, mode = 0o644, linkname } = entry.header;
    entries.push({
      path: posix.normalize(name).replace(/\/$/, ''),
      type: type === 'directory' || type === 'symlink' ? type : 'file',
      mode,
      bytes: await buffer(Readable.from(entry)),
      linkTo: linkname ?? undefined,
    });
  }
  return entries;
}

/** A plain tar. */
export function packContext(entries: ContextEntry[]): Promise<Buffer> {
  const archive = pack();
  for (const { path, type, mode, bytes, linkTo } of entries)
    archive.entry({ name: path, type, mode, linkname: linkTo, mtime: CONTEXT_DATE }, bytes);
  archive.finalize();
  return buffer(Readable.from(archive));
}

/** A stored context lacks all that its .dockerignore names, except that file and the Dockerfile. This drops those too. */
export function withoutIgnored(entries: ContextEntry[], dockerfilePath: string): ContextEntry[] {
  const rules = entries.find(({ path }) => path === '.dockerignore')?.bytes.toString() ?? '';
  const ignored = dockerignore({ ignorecase: false }).add(rules.replace(/^\ufeff/, ''));
  return entries.filter(({ path }) => !([dockerfilePath, '.dockerignore'].includes(path) && ignored.ignores(path)));
}
