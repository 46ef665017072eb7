import { statSync } from 'node:fs';
import { extname } from 'node:path';
import {
  type ArchiveEntry,
  type FileEntry,
  type FileSet,
  MAIN,
  type MemberSpec,
  packFiles,
  type ServicesSpec,
  unknownName,
} from '@evalfarm/shared';
import { entryAt } from '@evalfarm/shared/workspace';
import { assertWithinSizeLimit, readFolder, storeFiles } from '../../../files.ts';
import { LOG_FOLDERS } from '../actions.ts';
import type { ComposeProject } from './project.ts';
import type { ComposeService, Mount } from './schema.ts';

function isLogFolder(path: string): boolean {
  return Object.values(LOG_FOLDERS).includes(path);
}

/** Turns mounts into volumes and copies, since nothing is mounted from the host. */
export class Mounts {
  readonly volumes: ServicesSpec['volumes'] = {};
  readonly warnings = new Set<string>();

  constructor(private readonly project: ComposeProject) {}

  async of(name: string, service: ComposeService): Promise<Pick<MemberSpec, 'mounts' | 'files' | 'tmpfs'>> {
    const { project } = this;
    const mounts: MemberSpec['mounts'] = [];
    const files: FileSet = new Map();
    const tmpfs = new Map(service.tmpfs);
    for (const mount of new Map(service.volumes.map((one) => [one.target, one])).values()) {
      const field = `services.${name}.volumes`;
      const { type, source = '', target: path, read_only: readOnly } = mount;
      // Harbor's own mount wins here.
      if (name === MAIN && isLogFolder(path) && (source === path || type !== 'bind' || source.startsWith('.')))
        continue;
      if (type === 'tmpfs') tmpfs.set(path, tmpfsOptions(mount));
      else if (type === 'volume') {
        if (source && !Object.hasOwn(project.written.volumes, source))
          throw project.error(field, unknownName('volume', source, Object.keys(project.written.volumes)).message);
        const volume = source || `${name}:${path}`;
        this.volumes[volume] = {};
        mounts.push({ volume, path, readOnly, noCopy: mount.volume?.nocopy });
      } else {
        const bound = await this.bind(source, field);
        if (typeof bound === 'string') mounts.push({ volume: bound, path, readOnly, noCopy: true });
        else files.set(path.slice(1), bound);
      }
    }
    return {
      mounts,
      files: await storeFiles(files, project.blobs, project.file),
      tmpfs: tmpfs.size > 0 ? Object.fromEntries(tmpfs) : undefined,
    };
  }

  /** The agent's end of each log folder that some mount has named. */
  logMounts(): MemberSpec['mounts'] {
    return Object.keys(this.volumes)
      .filter(isLogFolder)
      .map((path) => ({ volume: path, path, noCopy: true }));
  }

  /** A file is copied. A folder becomes a volume, whose name this gives, so that all who mount it share their writes. */
  private async bind(source: string, field: string): Promise<string | FileEntry> {
    const { project, volumes } = this;
    if (isLogFolder(source)) {
      const writable = new Map<string, ArchiveEntry>([['.', { folderMode: 0o777 }]]);
      volumes[source] = { files: project.blobs.add(await packFiles(writable)) };
      return source;
    }
    const path = project.pathOf(source, field);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats || stats.isDirectory()) {
      const volume = project.nameOf(path);
      if (!stats && extname(path))
        this.warnings.add(`${project.file}: there is no ${source}, so it is mounted as an empty folder.`);
      volumes[volume] ??= { files: await storeFiles(readFolder(path), project.blobs, path) };
      return volume;
    }
    assertWithinSizeLimit(path, 1, stats.size);
    const entry = entryAt(path);
    if (!entry) throw project.error(field, `${source} is not a file or a folder`);
    return entry;
  }
}

function tmpfsOptions({ tmpfs: { size, mode } = {}, read_only }: Mount): string {
  return [size && `size=${size}`, mode && `mode=${mode.replace('0o', '')}`, read_only && 'ro'].filter(Boolean).join();
}
