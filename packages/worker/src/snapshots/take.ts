// Records the workspace in the agent's container: how it starts, and then what the agent changes.
import {
  clip,
  Fault,
  formatBytes,
  KiB,
  LEFT_OUT_OF_SNAPSHOT,
  MAX,
  messageOf,
  packFiles,
  plural,
  readCapped,
  STORED_IMAGE,
  startingFilesOf,
  TooLarge,
} from '@evalfarm/shared';
import * as z from 'zod';
import { maxChangedFiles, ownsWorkdir } from '../sandbox/container.ts';
import { RelayError } from '../sandbox/relay-client.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { type Attempt, checksOnlyAnswers } from '../trial/attempt.ts';
import type { Start } from './record.ts';
import { archiveOfFolder } from './recover.ts';
import { Spool } from './spool.ts';

const imageReportSchema = z.object({
  count: z.int(),
  bytes: z.number(),
  isSmall: z.boolean(),
  listing: z.string(),
  newestDateMs: z.number(),
});
const snapshotReportSchema = z.object({
  count: z.int(),
  omitted: z.array(z.string()),
  omittedCount: z.number(),
  isOverDiskLimit: z.boolean(),
});
const NO_BODY = Buffer.alloc(0);
let emptyArchive: Promise<Buffer> | undefined;

/** The most that a snapshot may hold. That of a dead container holds the image's files too. */
export function maxSnapshotBytes({ limits, evidence }: Attempt): number {
  return Math.max(limits.diskBytes, MAX.snapshotBytes) + (evidence.workspace.start?.imageBytes ?? 0);
}

/** The container must be unused. */
export async function readImageFiles(sandbox: Sandbox): Promise<z.infer<typeof imageReportSchema> & { files: Spool }> {
  return sandbox.transfer('/image-files', NO_BODY, async (reply, details) => ({
    ...imageReportSchema.parse(details),
    files: await Spool.from(reply, 2 * STORED_IMAGE.bytes),
  }));
}

/** Puts the test's files into the workspace. Snapshots are differences from that, until `recordSetUp`. */
export async function startWorkspace({ job, test, blobs, evidence }: Attempt, sandbox: Sandbox): Promise<void> {
  if (job.acceptsDifferences) {
    const { count, bytes, isSmall, listing, files } = await readImageFiles(sandbox);
    const image = isSmall ? { imageFiles: count > 0 ? files : undefined } : { imageListing: listing };
    // Giving the image's files to the user copies them into the container, which must not use up the agent's limit.
    if (ownsWorkdir(sandbox.spec)) sandbox.disk.allowedExtraBytes = bytes;
    evidence.workspace.start = { ...image, imageBytes: bytes, filesDateMs: startingDateMs() };
  }
  const { start } = evidence.workspace;
  for (const files of startingFilesOf(test))
    await sandbox.put(await blobs.bytes(files), { dateMs: start?.filesDateMs, remembers: start !== undefined });
}

/** In the past, so that every file that the agent writes is newer. */
export function startingDateMs(): number {
  return (Math.floor(Date.now() / 1000) - 1) * 1000;
}

/** Records what the test's setup has changed. A script need not give the same result twice, so grading does not run it. */
export async function recordSetUp(attempt: Attempt, sandbox: Sandbox, start: Start): Promise<void> {
  const { archive, count, isOverDiskLimit } = await download(attempt, sandbox, '/setup-snapshot');
  if (count === 0) return;
  start.setup = { changes: archive, datesMs: [] };
  if (isOverDiskLimit) {
    const limit = formatBytes(attempt.limits.diskBytes);
    throw new Fault('check', `the test's setup fills its disk limit of ${limit}. Raise limits.disk`, false);
  }
  start.setup.datesMs = await sandbox.transfer('/setup-dates', Buffer.from('null'), async (reply) =>
    z.array(z.number()).parse(JSON.parse((await readCapped(reply, 32 * count + KiB)).toString())),
  );
}

/** Adds what the agent has changed to the evidence. A dead container's workspace is read through the engine. */
export async function takeSnapshot(attempt: Attempt, sandbox: Sandbox, stepIndex: number): Promise<Spool> {
  const { workspace } = attempt.evidence;
  try {
    const { archive, count, isOverDiskLimit } = await download(attempt, sandbox, '/snapshot');
    if (isOverDiskLimit) sandbox.noteDiskLimit();
    workspace.add(stepIndex, archive, count > 0);
    return archive;
  } catch (error) {
    if (error instanceof Fault) throw error;
    const { container, spec } = sandbox;
    const limits = {
      bytes: maxSnapshotBytes(attempt),
      fileBytes: spec.limits.diskBytes,
      files: 2 * maxChangedFiles(spec.limits),
    };
    const reading = archiveOfFolder(container, spec.workdir, { limits, isDifference: workspace.start !== undefined });
    const { archive, omittedCount } = await reading.catch((cause) => {
      throw new Fault('sandbox', `the engine could not read the workspace: ${messageOf(cause)}`, true);
    });
    noteOmitted(sandbox, omittedCount, []);
    workspace.add(stepIndex, archive, true);
    return archive;
  }
}

/** For a trial without a container. A regrade or a shell rebuilds its workspace from this, as from any snapshot. */
export async function emptySnapshot({ evidence: { workspace } }: Attempt, stepIndex: number): Promise<Spool> {
  emptyArchive ??= packFiles(new Map());
  const archive = Spool.of(await emptyArchive);
  workspace.start ??= { imageBytes: 0, filesDateMs: startingDateMs() };
  workspace.add(stepIndex, archive, false);
  return archive;
}

async function download(
  attempt: Attempt,
  sandbox: Sandbox,
  path: string,
): Promise<z.infer<typeof snapshotReportSchema> & { archive: Spool }> {
  const { test, limits, evidence } = attempt;
  const isOnlyStored = test.grading === 'in-place' || checksOnlyAnswers(test);
  // Each file adds a header to the tar.
  const maxBytes = isOnlyStored ? MAX.snapshotBytes : maxSnapshotBytes(attempt) * 1.1 + maxChangedFiles(limits) * KiB;
  const { report, archive } = await sandbox.transfer(path, NO_BODY, async (reply, details) => ({
    report: snapshotReportSchema.parse(details),
    archive: await Spool.from(reply, maxBytes).catch((error: Error) => error),
  }));
  if (archive instanceof Fault) throw archive;
  if (archive instanceof TooLarge && isOnlyStored) {
    evidence.workspace.hasUnreadSnapshot = true;
    return { ...report, count: 0, archive: Spool.of(NO_BODY) };
  }
  // A kept process may have changed a file just as the relay read it.
  if (archive instanceof Error) throw new RelayError('the snapshot broke off');
  noteOmitted(sandbox, report.omittedCount, report.omitted);
  return { ...report, archive };
}

function noteOmitted(sandbox: Sandbox, count: number, examples: string[]): void {
  const which = examples.length > 0 ? `: ${clip(examples.join(', '), 1000)}` : '';
  if (count > 0) sandbox.spec.onNote?.(`${plural(count, 'file')} ${LEFT_OUT_OF_SNAPSHOT}${which}`);
}
