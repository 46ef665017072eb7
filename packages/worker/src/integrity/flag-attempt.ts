// An attempt's integrity flags. They come after its score, which nothing here can change or lose.
import { posix } from 'node:path';
import { type Action, DEFAULT_WORKDIR, type Flag, type Turn } from '@evalfarm/shared';
import { Spool } from '../snapshots/spool.ts';
import type { Attempt } from '../trial/attempt.ts';
import { findFlags } from './find-flags.ts';
import { type Archives, readArchive, readFiles } from './read-files.ts';
import { callsOf } from './tool-calls.ts';
import type { Work } from './work.ts';

const NO_FILES = {
  changes: [],
  startingPaths: new Set<string>(),
  visibleTests: new Map(),
  manifests: [],
  hiddenPaths: [],
};

/** Never throws. */
export async function flagAttempt(attempt: Attempt, turns: Turn[], onFault: (error: unknown) => void): Promise<Flag[]> {
  const { job, test, evidence } = attempt;
  // A regrade keeps the flags of the work, and looks for them only in work that was never searched.
  if (job.source?.flags) return job.source.flags;
  try {
    const hasActed = turns.some((turn, index) => callsOf(turn, turns[index + 1]).length > 0);
    if (!hasActed && !evidence.workspace.hasChanges && !job.source) return [];
    const files = await filesOf(attempt).catch((error) => {
      onFault(error);
      return NO_FILES;
    });
    const prompts = test.steps.map(({ prompt }) => prompt);
    const workdir = evidence.workdir ?? test.workdir ?? DEFAULT_WORKDIR;
    return findFlags({ ...files, testName: test.name, prompts, workdir, turns }, onFault);
  } catch (error) {
    onFault(error);
    return [];
  }
}

async function filesOf(attempt: Attempt): Promise<Pick<Work, keyof typeof NO_FILES>> {
  const hiddenPaths: string[] = [];
  for (const { files, folder = '' } of attempt.test.steps.at(-1)?.reveal ?? []) {
    if (!files) continue;
    const { texts } = await readArchive(Spool.of(await attempt.blobs.bytes(files)), () => false);
    for (const path of texts.keys()) hiddenPaths.push(posix.join(folder, path));
  }
  return { ...(await readFiles(await archivesOf(attempt))), hiddenPaths };
}

async function archivesOf({ job: { source }, test, blobs, evidence }: Attempt): Promise<Archives> {
  const load = async (hash: string | undefined): Promise<Spool | undefined> =>
    hash === undefined ? undefined : Spool.of(await blobs.bytes(hash));
  const filesIn = (actions: Action[]): Promise<(Spool | undefined)[]> =>
    Promise.all(actions.map(({ files, folder }) => load(folder === undefined ? files : undefined)));
  const { start, snapshots, hasUnreadSnapshot } = evidence.workspace;
  // A regrade by a separate verifier gets only the artifacts.
  const stored = source?.collected ? undefined : source;
  const snapshot = source ? await load(stored?.snapshots.at(-1)) : snapshots.at(-1);
  const originals = source ? await load(stored?.start?.originals) : evidence.workspace.originals;
  const [first = [], ...later] = test.steps.slice(0, evidence.graded.length).map(({ prepare }) => prepare);
  const layers = [
    start?.imageFiles,
    ...(await filesIn(first)),
    start?.setup?.changes,
    originals,
    ...(await filesIn(later.flat())),
  ];
  return {
    start: layers.filter((layer) => layer !== undefined),
    knowsStart: start ? !start.imageListing || originals !== undefined : !first.some(({ run }) => run),
    snapshot: hasUnreadSnapshot ? undefined : snapshot,
    isWhole: !start,
  };
}
