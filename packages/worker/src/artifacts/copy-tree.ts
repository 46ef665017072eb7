// Copies a file or folder that an agent made from one archive to another, without what could reach beyond it.
import { posix } from 'node:path';
import { archiveEntries, type TarEntry } from '@evalfarm/shared';
import type { Pack } from 'tar-stream';
import { addEntry } from '../guest/relay/snapshot.ts';
import { copyEntry } from '../snapshots/archive.ts';
import type { Spool } from '../snapshots/spool.ts';

/** The latest date that a plain tar header holds. */
const MAX_DATE_MS = 1000 * (8 ** 11 - 1);

export interface CopyOptions {
  /** The paths of the file or folder in the two archives. */
  from: string;
  to: string;
  /** Gets a path inside the folder. */
  isExcluded?(path: string): boolean;
  onOmitted(path: string, cause: string): void;
}

/** The path of `name` inside `folder`, which is "" for the folder itself. Undefined if it is outside. */
export function pathInside(folder: string, name: string): string | undefined {
  const path = posix.relative(`/${folder}`, `/${name}`);
  return path === '..' || path.startsWith('../') ? undefined : path;
}

/** Returns what it found, if anything. */
export async function copyTree(
  archive: Spool,
  tar: Pack,
  { from, to, isExcluded, onOmitted }: CopyOptions,
): Promise<'file' | 'folder' | undefined> {
  const wanted = (name: string): string | undefined => {
    const path = pathInside(from, name);
    return path && isExcluded?.(path) ? undefined : path;
  };
  const kept = (name: string): string | undefined => (isUtf8Name(name) ? wanted(name) : undefined);
  const laterNames = await laterNamesOf(archive, kept);
  let found: 'file' | 'folder' | undefined;
  const [symlinks, files] = [new Map<string, string>(), new Map<string, string>()];
  for await (const entry of archiveEntries(archive.stream())) {
    const { name, type, linkname } = entry.header;
    if (type === 'symlink') symlinks.set(name, linkname);
    const path = laterNames.get(name) ?? wanted(name);
    if (path === undefined) continue;
    const header = { name: posix.join(to, path), mtime: dateOf(entry) };
    if (type === 'link' && laterNames.get(linkname) === path) continue;
    const firstName = type === 'link' ? files.get(linkname) : undefined;
    // A second name of a symbolic link leads elsewhere, from its own folder.
    const target = type === 'symlink' ? linkname : type === 'link' ? symlinks.get(linkname) : undefined;
    const linkTo = target && targetInside(path, target);
    if (type === 'file' && isUtf8Name(path)) files.set(name, path);

    if (!isUtf8Name(path)) onOmitted(path, 'its name is not UTF-8');
    else if (type === 'directory') await addEntry(tar, { ...header, type, mode: 0o755 });
    else if (type === 'file') await addFile(tar, header, entry);
    else if (linkTo) await addEntry(tar, { ...header, type: 'symlink', linkname: linkTo });
    else if (firstName === undefined) onOmitted(path, target ? 'a link that leads out' : 'not a plain file');
    else await addEntry(tar, { ...header, type: 'link', linkname: posix.join(to, firstName) });
    if (path !== '' || type === 'directory') found = 'folder';
    else if (type === 'file') found = 'file';
  }
  return found;
}

/** A tar holds a file's content under the first of its names. Where that one is not kept, this gives the next. */
async function laterNamesOf(archive: Spool, kept: (name: string) => string | undefined): Promise<Map<string, string>> {
  const laterNames = new Map<string, string>();
  for await (const { header } of archiveEntries(archive.stream())) {
    const path = header.type === 'link' && kept(header.linkname) === undefined ? kept(header.name) : undefined;
    if (path !== undefined && !laterNames.has(header.linkname)) laterNames.set(header.linkname, path);
  }
  return laterNames;
}

function isUtf8Name(name: string): boolean {
  return !name.includes('\uFFFD');
}

/**
 * A link's target, if it stays inside the folder. Once normalized, a target climbs only at its start, through real
 * folders, so no chain of such links leads out either.
 */
function targetInside(path: string, target: string): string | undefined {
  const reached = posix.join(posix.dirname(path), target);
  const leadsOut = path === '' || posix.isAbsolute(target) || reached === '..' || reached.startsWith('../');
  return leadsOut ? undefined : posix.normalize(target);
}

function dateOf({ header }: TarEntry): Date {
  return new Date(Math.min(MAX_DATE_MS, Math.max(1000, header.mtime.getTime() || 0)));
}

/** As in Harbor, no file is setuid, and only its owner may write to it. */
async function addFile(tar: Pack, place: { name: string; mtime: Date }, entry: TarEntry): Promise<void> {
  const { mode, size } = entry.header;
  await copyEntry(tar, { ...place, size, mode: 0o600 | (mode & (mode & 0o100 ? 0o755 : 0o644)) }, entry);
}
