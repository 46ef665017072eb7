import { createHash } from 'node:crypto';
import type { ImageReport, RelayConfig, SnapshotReport } from './protocol.ts';
import { type Change, type Listing, type ScanOptions, scan } from './tree.ts';

const MAX_LISTED_OMISSIONS = 5;

function bytesOf(change: Change): number {
  return change.type === 'file' ? change.facts.size : 0;
}

/** Remembers how the workspace stood, and finds what has changed since. At first it remembers an empty one. */
export class WorkspaceWatcher {
  private listing: Listing = new Map();

  constructor(private readonly config: Pick<RelayConfig, 'workdir' | 'diskBytes' | 'maxChanges' | 'storedImage'>) {}

  /** Remembers the workspace as the image has it. `files` is all of it, or nothing if that is too much to store. */
  async readImage(): Promise<{ files: Change[]; report: ImageReport }> {
    const { storedImage } = this.config;
    const hash = createHash('sha256');
    const files: Change[] = [];
    let [count, bytes, newestDateMs] = [0, 0, 0];
    const onChange = (change: Change): void => {
      if (change.type === 'deleted') return;
      const { mode, size, linkTo, mtimeMs } = change.facts;
      hash.update(`${change.name}\0${change.type} ${mode} ${size} ${linkTo}\0`);
      bytes += size;
      newestDateMs = Math.max(newestDateMs, mtimeMs);
      // On an overlay file system, writing to one of an image's hard links leaves the others as they are.
      if (++count <= storedImage.files) files.push({ ...change, facts: { ...change.facts, inode: undefined } });
    };
    this.listing = await this.scan(new Map(), { onChange, remembers: true });
    const isSmall = count <= storedImage.files && bytes <= storedImage.bytes;
    return {
      files: isSmall ? files : [],
      report: { count, bytes, isSmall, newestDateMs, listing: hash.digest('hex') },
    };
  }

  /** Remembers the workspace as it stands. */
  async remember(): Promise<void> {
    this.listing = await this.scan(this.listing, { onChange() {}, remembers: true });
  }

  /**
   * What has changed. All of it, unless it is more than the disk limit allows: the grading container has the same
   * limit. With `remembers`, later calls compare with the workspace as it stands now.
   */
  async changes({ remembers = false } = {}): Promise<{ changes: Change[]; report: SnapshotReport }> {
    const { diskBytes, maxChanges } = this.config;
    const report: SnapshotReport = { count: 0, omitted: [], omittedCount: 0, isOverDiskLimit: false };
    const omit = (name: string, cause: string): void => {
      if (report.omittedCount++ < MAX_LISTED_OMISSIONS)
        report.omitted.push(`${JSON.stringify(name.slice(-100))} (${cause})`);
    };
    let changes: Change[] = [];
    const onChange = (change: Change): boolean => {
      const fits = change.type === 'deleted' || changes.length < maxChanges;
      if (fits) changes.push(change);
      else omit(change.name, `past ${maxChanges} files, like all after it`);
      report.isOverDiskLimit ||= !fits;
      return fits;
    };
    const listing = await this.scan(this.listing, { onChange, onOmitted: omit, remembers });
    if (remembers) this.listing = listing;

    const files = distinctFiles(changes);
    if (files.reduce((sum, file) => sum + bytesOf(file), 0) >= diskBytes) {
      report.isOverDiskLimit = true;
      const largest = smallestFileToOmit(files, diskBytes / 2);
      changes = changes.map((change) => {
        if (bytesOf(change) < largest) return change;
        omit(change.name, 'past the disk limit');
        return { name: change.name, type: 'deleted' };
      });
    }
    return { changes, report: { ...report, count: changes.length } };
  }

  private scan(before: Listing, options: ScanOptions): Promise<Listing> {
    const { workdir } = this.config;
    // A test whose working directory is / has no workspace of its own.
    return workdir === '/' ? Promise.resolve(before) : scan(workdir, before, options);
  }
}

/** One of the names of each file, since hard links take no further room. */
function distinctFiles(changes: Change[]): Change[] {
  const inodes = new Set<string>();
  return changes.filter((change) => {
    if (change.type !== 'file') return false;
    const { inode } = change.facts;
    return inode === undefined || (!inodes.has(inode) && inodes.add(inode));
  });
}

/** The size from which files must go so that the rest fit. Small files are the likeliest to be the agent's work. */
function smallestFileToOmit(files: Change[], roomBytes: number): number {
  let bytes = 0;
  const sizes = files.map(bytesOf).sort((a, b) => a - b);
  return sizes.find((size) => {
    bytes += size;
    return bytes > roomBytes;
  }) as number;
}
