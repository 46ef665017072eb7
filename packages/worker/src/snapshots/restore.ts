// Rebuilds the agent's workspace in an unused container of the test's image.
import { asFault, Fault, MAX, packFiles, startingFilesOf } from '@evalfarm/shared';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Attempt } from '../trial/attempt.ts';
import { startGradingEnvironment } from '../trial/environment.ts';
import type { Start } from './record.ts';
import { Spool } from './spool.ts';
import { allowForImageFiles, maxSnapshotBytes, readImageFiles } from './take.ts';

export async function restoreWorkspace(attempt: Attempt, sandbox: Sandbox, snapshot: Spool): Promise<void> {
  const { workspace } = attempt.evidence;
  const { start } = workspace;
  if (!start) return void (await restore(attempt, sandbox, snapshot, ['agent', 'clear']));
  await restoreStart(attempt, sandbox, start);
  const wantsOriginals = lacksOriginals(attempt);
  const reply = await restore(attempt, sandbox, snapshot, wantsOriginals ? ['agent', 'originals'] : ['agent']);
  if (wantsOriginals) workspace.originals = reply;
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
  const { start, originals, hasChanges } = evidence.workspace;
  const isStartStored = !start?.imageListing && (start?.setup?.changes.size ?? 0) <= MAX.snapshotBytes;
  return hasChanges && !originals && !isStartStored && !job.source;
}

/** None of this is the agent's work, so no failure here is its fault. */
async function restoreStart(attempt: Attempt, sandbox: Sandbox, start: Start): Promise<void> {
  const { job, test, blobs } = attempt;
  allowForImageFiles(sandbox, start);
  try {
    if (job.source && job.source.image !== sandbox.spec.image.id) await restoreImageFiles(attempt, sandbox, start);
    const files = startingFilesOf(test);
    if (files) await sandbox.put(await blobs.bytes(files), { dateMs: start.filesDateMs });
    if (!start.setup) return;
    await restore(attempt, sandbox, start.setup.changes, []);
    const dates = Buffer.from(JSON.stringify(start.setup.datesMs));
    await sandbox.transfer('/restore-dates', dates, async (reply) => void reply.resume());
  } catch (error) {
    throw asFault(error, 'sandbox', 'the starting files could not be restored');
  }
}

/** For a regrade in another image than the agent had, as when its tag has moved or another worker has built it. */
async function restoreImageFiles(attempt: Attempt, sandbox: Sandbox, start: Start): Promise<void> {
  if (!start.imageListing) {
    await restore(attempt, sandbox, start.imageFiles ?? Spool.of(await packFiles(new Map())), ['clear']);
  } else if ((await readImageFiles(sandbox)).listing !== start.imageListing) {
    const cause = `the image has other files in ${sandbox.spec.workdir} than the agent started with`;
    throw new Fault(
      'check',
      `${cause}, so the work cannot be regraded. The agent's image was ${attempt.job.source?.image}`,
      false,
    );
  }
}

function restore(
  attempt: Attempt,
  sandbox: Sandbox,
  archive: Spool,
  flags: ('clear' | 'agent' | 'originals')[],
): Promise<Spool> {
  const query = [`maxBytes=${maxSnapshotBytes(attempt)}`, ...flags].join('&');
  return sandbox.transfer(`/restore?${query}`, archive.stream(), (reply) => Spool.from(reply, MAX.snapshotBytes));
}
