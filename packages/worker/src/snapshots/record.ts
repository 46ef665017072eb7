import type { Spool } from './spool.ts';

/** The workspace before the first prompt: the image's files, then the test's, then what its setup changed. */
export interface Start {
  /** The image's files in the workspace, if there are any and they are few. */
  imageFiles?: Spool;
  /** If they are many: a hash of their names, modes and sizes. */
  imageListing?: string;
  imageBytes: number;
  /** The date of the test's own files. */
  filesDateMs: number;
  setup?: { changes: Spool; datesMs: number[] };
}

/** What an attempt has recorded of its workspace. */
export class WorkspaceRecord implements Disposable {
  /** Undefined if each snapshot is a whole workspace, as release 0.1.0 stores them. */
  start: Start | undefined;
  /** The snapshot at the end of each step that was reached. */
  readonly snapshots: Spool[] = [];
  /** For a test with artifacts: an archive of them for each step that was reached. */
  readonly collected: Spool[] = [];
  /** The files that the latest snapshot replaced or deleted, if the store will not have them otherwise. */
  originals: Spool | undefined;
  /** False while the latest snapshot is known to hold no change. */
  hasChanges = false;
  /** A snapshot was too large to store. No grading needed it, so it was not read to its end. */
  hasUnreadSnapshot = false;

  add(stepIndex: number, snapshot: Spool, hasChanges: boolean): void {
    for (const replaced of [this.snapshots[stepIndex], this.originals]) replaced?.[Symbol.dispose]();
    this.snapshots[stepIndex] = snapshot;
    this.originals = undefined;
    this.hasChanges = hasChanges;
  }

  addCollected(stepIndex: number, archive: Spool): void {
    this.collected[stepIndex]?.[Symbol.dispose]();
    this.collected[stepIndex] = archive;
  }

  [Symbol.dispose](): void {
    const { start, snapshots, collected, originals } = this;
    for (const spool of [start?.imageFiles, start?.setup?.changes, ...snapshots, ...collected, originals])
      spool?.[Symbol.dispose]();
  }
}
