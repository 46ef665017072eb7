// Writes git's files directly. Those that git writes depend on its version, its zlib and the time, and would change a test's hash.
import { createHash } from 'node:crypto';
import { crc32 } from 'node:zlib';
import type { FileEntry, FileSet } from '@evalfarm/shared';

const PACK_TYPES = { commit: 1, tree: 2, blob: 3 };

/** Git objects by their id in hex. */
type GitObjects = Map<string, { type: keyof typeof PACK_TYPES; content: Buffer }>;

interface IndexEntry {
  /** Each character is one byte of the path's UTF-8, so that paths sort as they do in git. */
  path: string;
  mode: number;
  id: Buffer;
}

const SIGNATURE = 'evalfarm <evalfarm@localhost> 946684800 +0000';
const CONFIG = '[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = false\n';
/** The files are as git stores them, so a conversion that .gitattributes asks for would show as a change. */
const ATTRIBUTES = '* -text !eol -filter -ident !working-tree-encoding\n';
const MAX_STORED_BLOCK_BYTES = 0xffff;

/** The .git folder of a repository whose only commit holds these files. */
export function newRepository(files: FileSet): FileSet {
  const objects: GitObjects = new Map();
  const entries = [...files]
    .map(([path, entry]) => ({
      path: Buffer.from(path).toString('latin1'),
      mode: modeOf(entry),
      id: addObject(objects, 'blob', 'linkTo' in entry ? Buffer.from(entry.linkTo) : entry.bytes),
    }))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  const tree = addTree(objects, entries).toString('hex');
  const text = `tree ${tree}\nauthor ${SIGNATURE}\ncommitter ${SIGNATURE}\n\nInitial commit\n`;
  const commit = addObject(objects, 'commit', Buffer.from(text)).toString('hex');
  const { pack, packIndex } = packOf(objects);
  const packName = `objects/pack/pack-${pack.subarray(-20).toString('hex')}`;
  const contents = {
    HEAD: 'ref: refs/heads/main\n',
    config: CONFIG,
    'info/attributes': ATTRIBUTES,
    'refs/heads/main': `${commit}\n`,
    index: indexOf(entries),
    [`${packName}.pack`]: pack,
    [`${packName}.idx`]: packIndex,
  };
  return new Map(
    Object.entries(contents).map(([name, content]) => [
      `.git/${name}`,
      { bytes: typeof content === 'string' ? Buffer.from(content) : content },
    ]),
  );
}

function modeOf(entry: FileEntry): number {
  if ('linkTo' in entry) return 0o120000;
  return entry.executable ? 0o100755 : 0o100644;
}

function addObject(objects: GitObjects, type: keyof typeof PACK_TYPES, content: Buffer): Buffer {
  const id = createHash('sha1').update(`${type} ${content.length}\0`).update(content).digest();
  objects.set(id.toString('hex'), { type, content });
  return id;
}

/** Entries that are sorted by their whole paths are also in the order that a tree needs. */
function addTree(objects: GitObjects, entries: IndexEntry[]): Buffer {
  const children = new Map<string, IndexEntry | IndexEntry[]>();
  for (const entry of entries) {
    const slash = entry.path.indexOf('/');
    const name = slash < 0 ? entry.path : entry.path.slice(0, slash);
    if (!children.has(name)) children.set(name, slash < 0 ? entry : []);
    const below = children.get(name);
    if (Array.isArray(below)) below.push({ ...entry, path: entry.path.slice(slash + 1) });
  }
  const rows = [...children].flatMap(([name, child]) => {
    const { mode, id } = Array.isArray(child) ? { mode: 0o40000, id: addTree(objects, child) } : child;
    return [Buffer.from(`${mode.toString(8)} ${name}\0`, 'latin1'), id];
  });
  return addObject(objects, 'tree', Buffer.concat(rows));
}

/** It has no file times or sizes, as after `git read-tree`. The first `git status` fills them in. */
function indexOf(entries: IndexEntry[]): Buffer {
  const rows = entries.map(({ path, mode, id }) => {
    const row = Buffer.alloc((62 + path.length + 8) & ~7);
    row.writeUInt32BE(mode, 24);
    id.copy(row, 40);
    row.writeUInt16BE(Math.min(path.length, 0xfff), 60);
    row.write(path, 62, 'latin1');
    return row;
  });
  return withChecksum([Buffer.from('DIRC'), uint32s([2, entries.length]), ...rows]);
}

function packOf(objects: GitObjects): { pack: Buffer; packIndex: Buffer } {
  const sorted = [...objects].sort(([a], [b]) => (a < b ? -1 : 1));
  const parts = [Buffer.from('PACK'), uint32s([2, sorted.length])];
  const [offsets, checksums]: [number[], number[]] = [[], []];
  const countsUpTo = new Array<number>(256).fill(0);
  let offset = 12;
  for (const [index, [id, { type, content }]] of sorted.entries()) {
    const own = [packHeader(PACK_TYPES[type], content.length), ...uncompressedZlib(content)];
    for (const part of own) parts.push(part);
    offsets.push(offset);
    checksums.push(own.reduce((checksum, part) => (part.length > 0 ? crc32(part, checksum) : checksum), 0));
    offset += own.reduce((sum, part) => sum + part.length, 0);
    countsUpTo.fill(index + 1, Number.parseInt(id.slice(0, 2), 16));
  }
  const pack = withChecksum(parts);
  const ids = Buffer.from(sorted.map(([id]) => id).join(''), 'hex');
  const header = uint32s([0xff744f63, 2, ...countsUpTo]);
  return { pack, packIndex: withChecksum([header, ids, uint32s(checksums), uint32s(offsets), pack.subarray(-20)]) };
}

function packHeader(type: number, size: number): Buffer {
  const bytes = [(type << 4) | (size & 0xf)];
  for (let rest = size >>> 4; rest > 0; rest >>>= 7) bytes.push(rest & 0x7f);
  return Buffer.from(bytes.map((byte, index) => (index < bytes.length - 1 ? byte | 0x80 : byte)));
}

/** Builds of zlib differ in their output, even at level 0. The pack is compressed anyway as part of a blob. */
function uncompressedZlib(content: Buffer): Buffer[] {
  const parts: Buffer[] = [Buffer.from([0x78, 0x01])];
  let [low, high] = [1, 0];
  for (let start = 0; start === 0 || start < content.length; start += MAX_STORED_BLOCK_BYTES) {
    const block = content.subarray(start, start + MAX_STORED_BLOCK_BYTES);
    const header = Buffer.from([Number(start + block.length === content.length), 0, 0, 0, 0]);
    header.writeUInt16LE(block.length, 1);
    header.writeUInt16LE(block.length ^ 0xffff, 3);
    parts.push(header, block);
    // Adler-32.
    for (let index = 0; index < block.length; index++) {
      low += block[index] as number;
      high += low;
    }
    [low, high] = [low % 65521, high % 65521];
  }
  return [...parts, uint32s([high * 0x10000 + low])];
}

function uint32s(values: number[]): Buffer {
  const bytes = Buffer.alloc(4 * values.length);
  for (const [index, value] of values.entries()) bytes.writeUInt32BE(value, 4 * index);
  return bytes;
}

function withChecksum(parts: Buffer[]): Buffer {
  const hash = createHash('sha1');
  for (const part of parts) hash.update(part);
  return Buffer.concat([...parts, hash.digest()]);
}
