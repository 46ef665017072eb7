// Reads a workspace from archives that are applied one after another, without holding the files' content.
import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { pack } from 'tar-stream';
import { archiveEntries, contentOf, type TarEntry } from '../archive.ts';
import { UserError } from '../errors.ts';
import { groupBy } from '../group-by.ts';
import { DELETED } from './changes.ts';

const MAX_ENTRIES = 2_000_000;

export interface LayerEntry {
  archive: Buffer;
  /** Its place in the archive. */
  index: number;
  name: string;
  /** `unknown` is a file or folder that existed, but whose content was not kept. */
  type: 'file' | 'symlink' | 'directory' | 'deleted' | 'unknown';
  mode: number;
  size: number;
  linkTo?: string;
  /** For a file: the id that git gives its content. */
  gitId?: string;
  /** For a hard link: the entry that has the content. */
  sameAs?: LayerEntry;
}

export type Layer = LayerEntry[];

interface TreeNode {
  entry?: LayerEntry;
  children?: Map<string, TreeNode>;
}

const TYPES: Record<string, LayerEntry['type']> = {
  file: 'file',
  symlink: 'symlink',
  directory: 'directory',
  [DELETED]: 'deleted',
};

/** `prefix` goes before each name. */
export async function readLayer(archive: Buffer, prefix = ''): Promise<Layer> {
  const layer: Layer = [];
  const files = new Map<string, LayerEntry>();
  for await (const entry of archiveEntries(archive)) {
    if (layer.length === MAX_ENTRIES) throw new UserError('The archive holds more than a workspace may.');
    const { name, type, mode, size, linkname } = entry.header;
    const found: LayerEntry = {
      archive,
      index: layer.length,
      name: prefix + name,
      type: TYPES[type] ?? 'unknown',
      mode,
      size,
    };
    const sameAs = type === 'link' ? files.get(linkname) : undefined;
    if (type === 'symlink') found.linkTo = linkname;
    if (type === 'file') found.gitId = await gitIdOf(entry);
    files.set(name, found);
    layer.push(sameAs ? { ...sameAs, index: found.index, name: found.name, sameAs } : found);
  }
  return layer;
}

async function gitIdOf(entry: TarEntry): Promise<string> {
  const hash = createHash('sha1').update(`blob ${entry.header.size}\0`);
  for await (const chunk of entry) hash.update(chunk as Buffer);
  return hash.digest('hex');
}

/** What is left at each path once the layers have been applied in order. */
export function mergeLayers(layers: Layer[]): Map<string, LayerEntry> {
  const top: TreeNode = {};
  for (const entry of layers.flat()) {
    let node = top;
    for (const part of entry.name.split('/').filter((one) => one !== '' && one !== '.')) {
      if (node.entry?.type !== 'directory') node.entry = undefined;
      node.children ??= new Map();
      const child = node.children.get(part) ?? {};
      node.children.set(part, child);
      node = child;
    }
    node.entry = entry.type === 'deleted' ? undefined : entry;
    if (entry.type !== 'directory') node.children = undefined;
  }
  const merged = new Map<string, LayerEntry>();
  const pending = [...(top.children ?? [])];
  for (const [path, { entry, children }] of pending) {
    if (entry) merged.set(path, entry);
    for (const [name, child] of children ?? []) pending.push([`${path}/${name}`, child]);
  }
  return merged;
}

/** Goes through each archive once, and gives the wanted entries with their content. */
async function* withContent(entries: LayerEntry[]): AsyncGenerator<[LayerEntry, TarEntry]> {
  for (const [archive, own] of groupBy(entries, (entry) => [entry.archive])) {
    const wanted = new Map(own.map((entry) => [entry.index, entry]));
    let index = 0;
    for await (const content of archiveEntries(archive)) {
      const entry = wanted.get(index);
      if (entry) yield [entry, content];
      if (wanted.delete(index++) && wanted.size === 0) break;
    }
  }
}

export async function readContents(files: LayerEntry[]): Promise<(file: LayerEntry) => Buffer | undefined> {
  const contents = new Map<LayerEntry, Buffer>();
  for await (const [entry, content] of withContent(files.map((file) => file.sameAs ?? file)))
    contents.set(entry, await contentOf(content));
  return (file) => contents.get(file.sameAs ?? file);
}

/** A gzipped tar that any tool can unpack. No file in it is setuid, since an agent chose the modes. */
export async function packEntries(entries: LayerEntry[]): Promise<Buffer> {
  const [tar, gzip] = [pack(), createGzip({ level: 1 })];
  // A hard link becomes a copy if a later layer has replaced its target, as happens to an image's.
  const kept = new Set(entries);
  const copyOf = await readContents(entries.filter(({ sameAs }) => sameAs && !kept.has(sameAs)));
  const addAll = async (): Promise<void> => {
    for await (const [entry, content] of withContent(entries.filter(({ type }) => type !== 'unknown'))) {
      const { type, mode, size, mtime } = content.header;
      const [name, linkname] = [entry.name, entry.sameAs?.name ?? content.header.linkname];
      const header = { name, type, size, mtime, linkname, mode: mode & 0o777 };
      const copy = copyOf(entry);
      if (copy) tar.entry({ name, mtime, mode: header.mode }, copy);
      else if (size === 0) tar.entry(header, Buffer.alloc(0));
      else await pipeline(Readable.from(content), tar.entry(header) as unknown as NodeJS.WritableStream);
    }
    tar.finalize();
  };
  const [packed] = await Promise.all([buffer(gzip), pipeline(Readable.from(tar), gzip), addAll()]);
  return packed;
}
