import * as z from 'zod';
import type { BlobHash } from './blob.ts';
import type { TestSpec } from './test-spec.ts';
import { MiB } from './units.ts';

/** An image's files in the workspace are stored with its trials if they are no more than this. */
export const STORED_IMAGE = { files: 1000, bytes: 4 * MiB };

/**
 * The workspace before the first prompt, from which snapshots are differences: the image's files, then the test's own,
 * then what its setup changed.
 */
export const storedStartSchema = z.object({
  /** The image's files in the workspace, if there are any and they are few. */
  imageFiles: z.string().optional(),
  /** If they are many, only the image has them. This is a hash of their names, modes and sizes. */
  imageListing: z.string().optional(),
  imageBytes: z.number(),
  /** The date of the test's own files. */
  filesDateMs: z.number(),
  /** What the setup changed. Its files' dates are in `setupDates`, so that equal results share one blob. */
  setup: z.string().optional(),
  setupDates: z.string().optional(),
  /** Where the store lacks a part of the start: the files that the last snapshot replaced or deleted. */
  originals: z.string().optional(),
});
export type StoredStart = z.infer<typeof storedStartSchema>;

/** The fields of a start that are blobs. */
export const START_BLOBS = ['imageFiles', 'setup', 'setupDates', 'originals'] as const;

/** The blobs that hold an attempt's workspace and artifacts. */
export function workspaceBlobs(result: {
  snapshots: BlobHash[];
  start?: StoredStart;
  collected?: BlobHash[];
}): BlobHash[] {
  const { snapshots, start, collected = [] } = result;
  return [...snapshots, ...collected, ...START_BLOBS.flatMap((field) => start?.[field] ?? [])];
}

/** The archives that the test's first actions put into the workspace, before anything runs. */
export function startingFilesOf({ steps }: TestSpec): BlobHash[] {
  const archives: BlobHash[] = [];
  for (const { files, folder, clear, run } of steps[0]?.prepare ?? []) {
    if (!files || folder !== undefined || clear) break;
    archives.push(files);
    if (run) break;
  }
  return archives;
}
