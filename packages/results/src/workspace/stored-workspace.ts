// An attempt's workspace, as far as the store has it.
import {
  type AttemptResult,
  DEFAULT_WORKDIR,
  GiB,
  type PlannedTest,
  startingFilesOf,
  type TestSpec,
  UserError,
} from '@evalfarm/shared';
import { type Layer, type LayerEntry, mergeLayers, packEntries, readLayer } from '@evalfarm/shared/layers';
import { findAttempt } from '../reports/trial-detail.ts';
import { findRun, specOf } from '../store/runs.ts';
import type { Store } from '../store/store.ts';

export interface StoredWorkspace {
  /** The files, folders and links that the test gave the agent, and those that it left. */
  before: Map<string, LayerEntry>;
  after: Map<string, LayerEntry>;
  /** False if a file that only `after` has may have come from the image or the setup. */
  knowsStart: boolean;
  /** A later step ran a script of the test's, whose changes are in `after` as if they were the agent's. */
  hadLaterSetup: boolean;
}

/** `before` is undefined for an added file, and `after` for a deleted one. */
export interface ChangedFile {
  path: string;
  before: LayerEntry | undefined;
  after: LayerEntry | undefined;
}

function layersOf(store: Store, hashes: (string | undefined)[]): Promise<Layer[]> {
  return Promise.all(hashes.flatMap((hash) => store.blob(hash ?? '') ?? []).map((blob) => readLayer(blob)));
}

/** The archives that a test puts into the workspace in these of its steps. */
function filesOfSteps(steps: TestSpec['steps']): (string | undefined)[] {
  return steps.flatMap(({ prepare }) => prepare.map(({ files, folder }) => (folder === undefined ? files : undefined)));
}

/** The workspace at the end of a step, by default the last that was reached. Undefined if no snapshot was stored. */
export async function storedWorkspace(
  store: Store,
  test: PlannedTest,
  { snapshots, start, snapshotTooLarge }: AttemptResult,
  stepCount = snapshots.length,
  /** What the image has in the workspace, where the store lacks that. */
  imageFiles?: Buffer,
): Promise<StoredWorkspace | undefined> {
  const spec = specOf(store, test);
  const [snapshot] = await layersOf(store, [snapshots[stepCount - 1]]);
  if (!spec || !snapshot) return undefined;
  const steps = spec.steps.slice(0, stepCount);
  const hadLaterSetup = steps.slice(1).some(({ prepare }) => prepare.some(({ run }) => run));
  if (!start) {
    const hadSetup = steps.some(({ prepare }) => prepare.some(({ run }) => run)) || spec.workdir !== DEFAULT_WORKDIR;
    const before = mergeLayers(await layersOf(store, filesOfSteps(steps)));
    return { before, after: mergeLayers([snapshot]), knowsStart: !hadSetup, hadLaterSetup };
  }
  const originals = stepCount === snapshots.length ? start.originals : undefined;
  const starting = await layersOf(store, [start.imageFiles, ...startingFilesOf(spec), start.setup, originals]);
  if (imageFiles) starting.unshift(await readLayer(imageFiles));
  return {
    before: mergeLayers([...starting, ...(await layersOf(store, filesOfSteps(steps.slice(1))))]),
    after: mergeLayers([...starting, snapshot]),
    knowsStart: !(start.imageListing || snapshotTooLarge) || originals !== undefined || snapshot.length === 0,
    hadLaterSetup,
  };
}

/** A saved workspace is put together in memory. */
const MAX_IMAGE_BYTES = 2 * GiB;
const ARTIFACTS_FOLDER = 'evalfarm-artifacts';

/** Gives what an image has in a workspace, as a gzipped tar, if that can be had. `workdir` is null for the image's own. */
export type ImageReader = (imageId: string, workdir: string | null) => Promise<Buffer | undefined>;

/** Throws if the attempt has no snapshot in the store. */
export async function workspaceOfTrial(
  store: Store,
  id: string,
  attempt?: number,
  readImage?: ImageReader,
): Promise<StoredWorkspace> {
  const { trial, result } = findAttempt(store, id, attempt);
  const test = findRun(store, trial.run).tests[trial.test] as PlannedTest;
  const image = result?.start?.imageListing && result.start.imageBytes <= MAX_IMAGE_BYTES && result.image;
  const imageFiles = image ? await readImage?.(image, specOf(store, test)?.workdir ?? null) : undefined;
  const workspace = result && (await storedWorkspace(store, test, result, undefined, imageFiles));
  if (workspace) return workspace;
  const why = result?.snapshotTooLarge ? 'left a snapshot that was too large to store' : 'left no snapshot';
  throw new UserError(`This attempt at trial ${trial.id} ${why}.`);
}

/** The workspace as a gzipped tar, with each step's artifacts in a folder of their own. */
export async function savedWorkspace(
  store: Store,
  id: string,
  attempt?: number,
  readImage?: ImageReader,
): Promise<Buffer> {
  const { snapshots = [], collected = [] } = findAttempt(store, id, attempt).result ?? {};
  const hasOnlyArtifacts = snapshots.length === 0 && collected.length > 0;
  const files = hasOnlyArtifacts ? [] : [...(await workspaceOfTrial(store, id, attempt, readImage)).after];
  const artifacts = await Promise.all(
    collected.map((hash, index) => readLayer(store.blob(hash) as Buffer, `${ARTIFACTS_FOLDER}/step-${index + 1}/`)),
  );
  // Otherwise the agent could leave a link there, or files that pass for artifacts.
  const own = files.filter(([path]) => collected.length === 0 || path.split('/')[0] !== ARTIFACTS_FOLDER);
  return packEntries([...own.map(([, entry]) => entry), ...artifacts.flat()]);
}

/** The files and links that differ in content, or in whether they can be run, by path. */
export function changedFiles({ before, after }: StoredWorkspace): ChangedFile[] {
  const fileAt = (files: Map<string, LayerEntry>, path: string): LayerEntry | undefined =>
    files.get(path)?.type === 'directory' ? undefined : files.get(path);
  return [...new Set([...before.keys(), ...after.keys()])]
    .map((path) => ({ path, before: fileAt(before, path), after: fileAt(after, path) }))
    .filter(({ before: was, after: is }) => !isSame(was, is))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

function isSame(a: LayerEntry | undefined, b: LayerEntry | undefined): boolean {
  if (a === b || !a || !b) return a === b;
  if (a.type === 'symlink') return a.linkTo === b.linkTo;
  return a.type === 'file' && a.gitId === b.gitId && (a.mode & 0o100) === (b.mode & 0o100);
}

/** A gzipped tar of the files that the trial's test starts with. */
export async function startingFilesOfTrial(store: Store, id: string): Promise<Buffer> {
  const { trial } = findAttempt(store, id);
  const spec = specOf(store, findRun(store, trial.run).tests[trial.test] as PlannedTest);
  return packEntries([...mergeLayers(await layersOf(store, filesOfSteps(spec?.steps.slice(0, 1) ?? []))).values()]);
}
