import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import type { Results, Run, TrialRecord } from '@evalfarm/scheduler';
import {
  applyChanges,
  belongsTo,
  comparePatches,
  type Patch,
  patchOf,
  projectFolder,
} from '@evalfarm/scheduler/ai-eval';
import {
  formatScore,
  inert,
  messageOf,
  oneLine,
  plural,
  shellQuote,
  targetName,
  UserError,
  unpackFiles,
} from '@evalfarm/shared';
import { EXIT } from '../exit-codes.ts';
import type { Additions, ReportOptions } from '../outcome.ts';
import { paint } from '../view/text.ts';

const PATCHES = '.evalfarm/patches';
const SHOWN_LINES = 300;

interface Written extends Pick<TrialRecord, 'trial' | 'agent' | 'model' | 'score' | 'passed'> {
  patch: string;
  files: string[];
  leftOut: string[];
}

/** Writes each scored trial's patch, and keeps only the best in memory. */
async function writePatches(results: Results, run: Run, folder: string): Promise<{ patches: Written[]; best?: Patch }> {
  const trials: TrialRecord[] = [];
  for await (const trial of results.trials(run.id)) if (trial.status === 'scored') trials.push(trial);
  if (!trials[0]) return { patches: [] };
  const starting = await unpackFiles(Buffer.from(await results.startingFiles(trials[0].trial)));
  const [fixtures, belongs] = [new Set(run.origin.project?.fixtures), belongsTo(folder)];
  // Grading puts the tests back, and removes a conftest.py that the agent planted.
  const isRestored = (path: string): boolean => fixtures.has(path) || basename(path) === 'conftest.py';
  mkdirSync(join(folder, PATCHES), { recursive: true });
  writeFileSync(join(folder, PATCHES, '.gitignore'), '*\n');

  const patches: Written[] = [];
  let best: Patch | undefined;
  for (const record of trials) {
    const { trial, agent, model, score, passed } = record;
    const patch = await patchOf(results, record, starting, { belongs, isRestored });
    const file = join(folder, PATCHES, `${basename(trial)}.patch`);
    writeFileSync(file, patch.text);
    const files = patch.changes.map(({ path }) => path);
    patches.push({ trial, agent, model, score, passed, patch: relative('', file), files, leftOut: patch.leftOut });
    if (!best || comparePatches(patch, best) < 0) best = patch;
  }
  return { patches, best };
}

function renderPatch({ trial, text, leftOut }: Patch, file: string | undefined): string {
  const lines = inert(text.trimEnd()).split('\n');
  const coloured = lines
    .slice(0, SHOWN_LINES)
    .map((line) => (line.startsWith('+') ? paint('green', line) : line.startsWith('-') ? paint('red', line) : line));
  const verdict = trial.passed ? 'passes' : `does not pass, and scores ${formatScore(trial.score)}`;
  return [
    paint('bold', `The best patch ${verdict}. It is by ${targetName(trial)}: ${file}`),
    text ? coloured.join('\n') : 'It changes nothing.',
    lines.length > SHOWN_LINES && `… and ${lines.length - SHOWN_LINES} more lines`,
    leftOut.length > 0 && `Left out of it, as tests, ignored files or secrets: ${oneLine(leftOut.join(', '), 400)}`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** Ends a run of ai-eval with its patches. It is a gate, which some trial must pass. */
export async function patchReport(
  results: Results,
  run: Run,
  { apply, cwd = '.', server }: ReportOptions,
  resume: string,
): ReturnType<NonNullable<Additions['more']>> {
  // The folder that a server names is not to be written to on its word.
  const folder = projectFolder(server ? cwd : (run.origin.project?.folder ?? cwd));
  const { patches, best } = await writePatches(results, run, folder);
  const lines = best ? [renderPatch(best, patches.find(({ trial }) => trial === best.trial.trial)?.patch)] : [];
  let [applied, code]: [boolean, number] = [false, best?.trial.passed ? EXIT.ok : EXIT.gateFailed];
  let refusal: string | null = null;
  if (!best?.trial.passed) lines.push(`No trial passed${apply ? ', so nothing was applied' : ''}.`);
  else if (!apply) lines.push(`To apply it: ${resume} --apply${server ? ` --cwd ${shellQuote(cwd)}` : ''}`);
  else {
    try {
      if (folder !== run.origin.project?.folder)
        throw new UserError(
          `Nothing was applied, since the run is of ${run.origin.project?.folder}. Name that folder with --cwd.`,
        );
      if (best.lacks.length > 0)
        throw new UserError(
          `Nothing was applied, since the patch may not pass without files that it leaves out: ${oneLine(best.lacks.join(', '), 400)}. If it does, use git apply.`,
        );
      applyChanges(folder, best.changes);
      applied = true;
    } catch (error) {
      [refusal, code] = [messageOf(error), EXIT.badInput];
    }
    lines.push(inert(refusal ?? `Applied it, to ${plural(best.changes.length, 'file')}.`));
  }
  return { fields: { patches, best: best?.trial.trial ?? null, applied, refusal }, text: lines.join('\n\n'), code };
}
