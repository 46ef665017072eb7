// A workspace's record as blobs of a result, and back again for a regrade.
import {
  type AttemptResult,
  archiveEntries,
  type BlobHash,
  type BlobSet,
  blobJson,
  formatBytes,
  MAX,
  type StoredStart,
} from '@evalfarm/shared';
import * as z from 'zod';
import type { Evidence } from '../trial/attempt.ts';
import type { RunBlobs } from '../trial/blobs.ts';
import type { Start } from './record.ts';
import { Spool } from './spool.ts';

type StoredWorkspace = Pick<AttemptResult, 'snapshots' | 'start' | 'snapshotTooLarge'>;

const TOO_LARGE = `more than the ${formatBytes(MAX.snapshotBytes)} that are stored`;

/** Adds as much as may be stored to `blobs`. What the agent changed is worth reading even without the setup's part. */
export async function storeWorkspace({ workspace, notes }: Evidence, blobs: BlobSet): Promise<StoredWorkspace> {
  const { start, snapshots, originals } = workspace;
  const tooLarge = (what: string): { snapshotTooLarge: true } => {
    // A separate verifier needs only the artifacts.
    notes.add(`${what} ${TOO_LARGE}${workspace.collected.length > 0 ? '' : ', so it cannot be regraded'}`);
    return { snapshotTooLarge: true };
  };
  if (snapshots.length === 0) return { snapshots: [] };
  const bytes = snapshots.reduce((sum, { size }) => sum + size, 0);
  if (
    workspace.hasUnreadSnapshot ||
    bytes > MAX.snapshotBytes ||
    (!start && !(await areReadableByOldWorkers(snapshots)))
  )
    return { snapshots: [], ...tooLarge('all the work was graded, but its snapshot is') };

  const add = async (spool: Spool): Promise<BlobHash> => blobs.add(await spool.bytes());
  const hashes = await Promise.all(snapshots.map(add));
  if (!start) return { snapshots: hashes };
  const { imageFiles, imageListing, imageBytes, filesDateMs, setup } = start;
  const keepsSetUp = setup !== undefined && setup.changes.size <= MAX.snapshotBytes;
  return {
    snapshots: hashes,
    start: {
      imageFiles: imageFiles && (await add(imageFiles)),
      imageListing,
      imageBytes,
      filesDateMs,
      setup: keepsSetUp ? await add(setup.changes) : undefined,
      setupDates: keepsSetUp ? blobs.addText(JSON.stringify(setup.datesMs)) : undefined,
      originals: originals && (await add(originals)),
    },
    ...(setup && !keepsSetUp && tooLarge("all the work was graded, but what the test's setup made is")),
  };
}

export async function storeCollected({ workspace, notes }: Evidence, blobs: BlobSet): Promise<BlobHash[] | undefined> {
  const { collected } = workspace;
  if (collected.length === 0) return undefined;
  if (collected.reduce((sum, { size }) => sum + size, 0) <= MAX.snapshotBytes)
    return Promise.all(collected.map(async (spool) => blobs.add(await spool.bytes())));
  notes.add(`all the work was graded, but its artifacts are ${TOO_LARGE}, so it cannot be regraded`);
  return [];
}

export async function loadStart(stored: StoredStart, blobs: RunBlobs): Promise<Start> {
  const { imageFiles, imageListing, imageBytes, filesDateMs, setup, setupDates } = stored;
  const load = async (hash: BlobHash): Promise<Spool> => Spool.of(await blobs.bytes(hash));
  const datesMs = setupDates ? z.array(z.number()).parse(blobJson(await blobs.bytes(setupDates))) : [];
  return {
    imageFiles: imageFiles ? await load(imageFiles) : undefined,
    imageListing,
    imageBytes,
    filesDateMs,
    setup: setup ? { changes: await load(setup), datesMs } : undefined,
  };
}

/** A scheduler of release 0.1.0 may give a regrade to a worker of its age, which limits the size and skips hard links. */
async function areReadableByOldWorkers(snapshots: Spool[]): Promise<boolean> {
  for (const snapshot of snapshots) {
    let bytes = 0;
    for await (const { header } of archiveEntries(snapshot.stream())) {
      bytes += header.size;
      if (header.type === 'link' || bytes > MAX.snapshotBytes) return false;
    }
  }
  return true;
}
