import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import {
  applyChanges,
  comparePatches,
  type Patch,
  patchBetween,
  projectFolder,
  projectPathFilter,
} from '@evalfarm/ai-eval';
import type { Results, Run, TrialRecord } from '@evalfarm/results';
import { messageOf, oneLine, UserError, unpackFiles } from '@evalfarm/shared';
import { isGeneratedFile } from '@evalfarm/shared/workspace';
import type { SourceOptions } from '../options.ts';
import { type ProjectOptions, projectPathOf } from './project.ts';

export interface ApplyOptions extends Pick<ProjectOptions, 'project'> {
  /** Writes the best patch into the project, if it passes. */
  apply?: boolean;
}

export interface WrittenPatch extends Pick<TrialRecord, 'trial' | 'agent' | 'model' | 'score' | 'passed'> {
  /** The path of the patch file, relative to the working folder of the process. */
  patch: string;
  files: string[];
  leftOut: string[];
}

export interface PatchReport {
  patches: WrittenPatch[];
  /** The id of the trial with the best patch. */
  best: string | null;
  applied: boolean;
  /** Why a patch that passes was not applied. */
  refusal: string | null;
}

const PATCHES = '.evalfarm/patches';

/** Writes the patch of each scored trial of an ai-eval run, and applies the best if asked to. */
export async function reportPatches(
  results: Results,
  run: Run,
  options: ApplyOptions & SourceOptions,
): Promise<PatchReport> {
  // A server must not be able to choose which folder is written to.
  const trusted = options.server ? undefined : run.origin.project?.folder;
  const folder = projectFolder(trusted ?? projectPathOf(options));
  const scored: TrialRecord[] = [];
  for await (const trial of results.trials(run.id)) if (trial.status === 'scored') scored.push(trial);
  const stored = scored.filter(({ snapshotTooLarge }) => !snapshotTooLarge);
  const { patches, best } = await writePatches(results, run, stored, folder);
  const report = { patches, best: best?.trial.trial ?? null, applied: false, refusal: null };
  const unstored = !best?.trial.passed && scored.find(({ passed }) => passed);
  if (unstored)
    return {
      ...report,
      refusal: `Trial ${unstored.trial} passed, but has no patch: its workspace is too large.`,
    };
  if (!options.apply || !best?.trial.passed) return report;
  try {
    applyPatch(best, run, folder);
    return { ...report, applied: true };
  } catch (error) {
    return { ...report, refusal: messageOf(error) };
  }
}

function applyPatch({ missingSources, changes }: Patch, { origin }: Run, folder: string): void {
  if (folder !== origin.project?.folder)
    throw new UserError(
      `Nothing was applied, since the run is of ${origin.project?.folder}. Name that folder with --cwd.`,
    );
  if (missingSources.length > 0)
    throw new UserError(
      `Nothing was applied, since the patch may not pass without files that it leaves out: ${oneLine(missingSources.join(', '), 400)}. If it does, use git apply.`,
    );
  applyChanges(folder, changes);
}

/** One trial that left more than a patch may hold must not cost the others theirs. */
function unlessTooLarge(error: unknown): undefined {
  if (!(error instanceof UserError)) throw error;
}

/** Writes each trial's patch, and keeps only the best in memory. */
async function writePatches(
  results: Results,
  run: Run,
  trials: TrialRecord[],
  folder: string,
): Promise<{ patches: WrittenPatch[]; best?: Patch<TrialRecord> }> {
  if (!trials[0]) return { patches: [] };
  const starting = await unpackFiles(Buffer.from(await results.startingFiles(trials[0].trial)));
  const [fixtures, belongs] = [new Set(run.origin.project?.fixtures), projectPathFilter(folder)];
  // Grading puts the tests back, and removes a conftest.py that the agent planted.
  const isRestored = (path: string): boolean => fixtures.has(path) || basename(path) === 'conftest.py';
  mkdirSync(join(folder, PATCHES), { recursive: true });
  writeFileSync(join(folder, PATCHES, '.gitignore'), '*\n');

  // What the agent installs may be far more than a patch may hold, and only its names matter.
  const isSkipped = (path: string): boolean => isGeneratedFile(path) && !starting.has(path);

  const patches: WrittenPatch[] = [];
  let best: Patch<TrialRecord> | undefined;
  for (const record of trials) {
    const { trial, agent, model, score, passed } = record;
    const workspace = await unpackFiles(Buffer.from(await results.workspace(trial)), isSkipped).catch(unlessTooLarge);
    if (!workspace) continue;
    const patch = patchBetween(starting, workspace, record, { belongs, isRestored });
    const file = join(folder, PATCHES, `${basename(trial)}.patch`);
    writeFileSync(file, patch.text);
    const files = patch.changes.map(({ path }) => path);
    patches.push({ trial, agent, model, score, passed, patch: relative('', file), files, leftOut: patch.leftOut });
    if (!best || comparePatches(patch, best) < 0) best = patch;
  }
  return { patches, best };
}
