// Rebuilds the agent's workspace in an unused container of the test's image.
import { asFault, Fault, MAX, NOT_REGRADABLE, packFiles, startingFilesOf } from '@evalfarm/shared';
import { type DateShift, type RestoreOptions, shiftDate } from '../guest/relay/protocol.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Attempt } from '../trial/attempt.ts';
import { startGradingEnvironment } from '../trial/environment.ts';
import type { Start } from './record.ts';
import { Spool } from './spool.ts';
import { maxSnapshotBytes, readImageFiles, startingDateMs } from './take.ts';

export async function restoreWorkspace(attempt: Attempt, sandbox: Sandbox, snapshot: Spool): Promise<void> {
  const { workspace } = attempt.evidence;
  const { start } = workspace;
  if (!start) return void (await restore(attempt, sandbox, snapshot, { isAgents: true, clears: true }));
  const shift = await restoreStart(attempt, sandbox, start);
  const sendsOriginals = lacksOriginals(attempt);
  const reply = await restore(attempt, sandbox, snapshot, { isAgents: true, sendsOriginals, shift });
  if (sendsOriginals) workspace.originals = reply;
}

/**
 * For a trial that had no grading container: starts one to read the files that the agent replaced, if a diff needs them.
 * The score does not depend on it, so a failure only leaves a note.
 */
export async function readOriginals(attempt: Attempt): Promise<void> {
  const snapshot = attempt.evidence.workspace.snapshots.at(-1);
  if (!snapshot || !lacksOriginals(attempt)) return;
  try {
    using environment = await startGradingEnvironment(attempt);
    await restoreWorkspace(attempt, environment.sandbox, snapshot);
  } catch {
    attempt.evidence.notes.add('the files that the agent replaced could not be read, so the diff shows them as added');
  }
}

function lacksOriginals({ job, evidence }: Attempt): boolean {
  const { start, originals, hasChanges, hasUnreadSnapshot } = evidence.workspace;
  const isStartStored = !start?.imageListing && (start?.setup?.changes.size ?? 0) <= MAX.snapshotBytes;
  return hasChanges && !originals && !isStartStored && !hasUnreadSnapshot && !job.source;
}

/** None of this is the agent's work, so no failure here is its fault. Returns the shift that its dates need too. */
async function restoreStart(attempt: Attempt, sandbox: Sandbox, start: Start): Promise<DateShift | undefined> {
  const { job, test, blobs, evidence } = attempt;
  // The image's files are copied to change their owner, and written again by the snapshot of a dead container.
  sandbox.disk.allowedExtraBytes = start.imageBytes;
  try {
    const agentsImage = job.source?.image ?? evidence.image;
    const shift =
      agentsImage === sandbox.spec.image.id ? undefined : await adaptToImage(attempt, sandbox, start, agentsImage);
    for (const files of startingFilesOf(test))
      await sandbox.put(await blobs.bytes(files), { dateMs: shiftDate(start.filesDateMs, shift) });
    if (start.setup) {
      await restore(attempt, sandbox, start.setup.changes, {});
      const dates = Buffer.from(JSON.stringify(start.setup.datesMs.map((dateMs) => shiftDate(dateMs, shift))));
      await sandbox.transfer('/restore-dates', dates, async (reply) => void reply.resume());
    }
    return shift;
  } catch (error) {
    throw asFault(error, 'sandbox', 'the starting files could not be restored');
  }
}

/**
 * For grading in another image than the agent had, as when its tag has moved or it was built again. The image's files
 * must stay older than the agent's, or `make` would take an edited source for one that it has built.
 */
async function adaptToImage(
  attempt: Attempt,
  sandbox: Sandbox,
  { imageListing, imageFiles, filesDateMs }: Start,
  agentsImage: string | undefined,
): Promise<DateShift | undefined> {
  // A trial without a container saw no image, so the files of any image will do.
  if (!agentsImage) return { fromMs: filesDateMs, byMs: Math.max(0, startingDateMs() - filesDateMs) };
  if (!imageListing) {
    const files = imageFiles ?? Spool.of(await packFiles(new Map()));
    return void (await restore(attempt, sandbox, files, { clears: true, dateMs: filesDateMs - 1000 }));
  }
  const { listing, newestDateMs } = await readImageFiles(sandbox);
  if (listing === imageListing) return { fromMs: filesDateMs, byMs: Math.max(0, newestDateMs + 1 - filesDateMs) };
  const cause = `the image has other files in ${sandbox.spec.workdir} than the agent started with`;
  throw new Fault('check', `${cause}, so the work ${NOT_REGRADABLE} in it. The agent had ${agentsImage}`, false);
}

function restore(
  attempt: Attempt,
  sandbox: Sandbox,
  archive: Spool,
  given: Omit<RestoreOptions, 'maxBytes'>,
): Promise<Spool> {
  const query = new URLSearchParams({ options: JSON.stringify({ ...given, maxBytes: maxSnapshotBytes(attempt) }) });
  return sandbox.transfer(`/restore?${query}`, archive.stream(), (reply) => Spool.from(reply, MAX.snapshotBytes));
}
