import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Results, Run } from '@evalfarm/results';
import { isRefusal } from '@evalfarm/scheduler';
import {
  DEFAULT_LIMITS,
  judgeOf,
  loadConfig,
  modelLabel,
  oneLine,
  parseInput,
  type RecordedSweep,
  toYaml,
  UserError,
} from '@evalfarm/shared';
import { globFor } from '@evalfarm/suites';
import { checkOptions } from '../check-options.ts';
import { openResults } from '../open-results.ts';
import { cwdOf, pathIn, type RunSelection, type SourceOptions } from '../options.ts';
import { replaceFile } from '../replace-file.ts';
import { type Sweep, sweepSchema } from './fields.ts';
import { movePaths } from './paths.ts';
import { inOrder, targetFields } from './record.ts';

export interface ExportSweepOptions extends SourceOptions, RunSelection {
  /** A file to write. The paths in it start at its folder, and without it at `cwd`. */
  out?: string;
}

export interface ExportedSweep {
  run: string;
  sweep: Sweep;
  /** Where running this sweep may not give the same plan, or needs something more. */
  notes: string[];
  /** The sweep file, with the notes as comments. */
  text: string;
}

/** Gives a run as a sweep file, which `run` can run again. */
export async function exportSweep(options: ExportSweepOptions = {}): Promise<ExportedSweep> {
  checkOptions('exportSweep', options);
  if (options.out === '') throw new UserError('--out: expected the path of a file.');
  using results = openResults(options);
  const run = await results.run(options.run);
  const here = cwdOf(options);
  const notes: string[] = [];
  const { fields, cwd } = await sweepOf(run, results, here, notes);
  // A newer evalfarm may have recorded more fields.
  parseInput(sweepSchema.loose(), fields, `The sweep of run ${run.id}`);

  const out = options.out && pathIn(options, options.out);
  const from = existsSync(cwd) ? cwd : here;
  if (run.origin.receivedFrom !== undefined)
    notes.push(
      `It came in the bundle ${run.origin.receivedFrom}. Its suites and agents are code, so read this file before you run it.`,
    );
  else if (from !== cwd)
    notes.push(`It was started in ${cwd}, which is not here. The working folder stands in for it.`);
  const sweep = movePaths(fields, from, out ? dirname(resolve(out)) : here);
  if (Array.isArray(sweep.env)) notes.push(`The values of "env" are not recorded. Export ${sweep.env.join(', ')}.`);

  const comments = [`Run ${run.id}`, ...notes].map((line) => `# ${oneLine(line, 1000)}\n`);
  const text = comments.join('') + toYaml(sweep);
  if (out) await replaceFile(out, [text]);
  return { run: run.id, sweep, notes, text };
}

async function sweepOf(run: Run, results: Results, here: string, notes: string[]): Promise<RecordedSweep> {
  const { id, origin } = run;
  if (origin.validation)
    throw new UserError(`Run ${id} is a validation, which is no sweep. To repeat it, use "evalfarm validate".`);
  // These can be changed after the start, by `rename`, `label` and `resume`.
  if (origin.sweep) return changed(origin.sweep, { name: origin.name, labels: origin.labels, budget: run.budgetUsd });
  if (origin.importedFrom)
    throw new UserError(`Run ${id} was imported, without its suites and agents, so no sweep file can run it again.`);
  const original = origin.regradeOf && (await results.run(origin.regradeOf).catch(unlessRemoved));
  if (!original) return derive(run, here, notes);
  notes.push(`Run ${id} is a regrade, so this is the sweep that did its work, of run ${original.id}.`);
  const judge = judgeLabelOf(run);
  return changed(await sweepOf(original, results, here, notes), judge ? { judge } : {});
}

function changed({ fields, cwd }: RecordedSweep, changes: Record<string, unknown>): RecordedSweep {
  const unknown = Object.entries(fields).filter(([name]) => !Object.hasOwn(sweepSchema.shape, name));
  return { cwd, fields: { ...inOrder({ ...fields, ...changes }), ...Object.fromEntries(unknown) } };
}

function unlessRemoved(error: unknown): undefined {
  if (!isRefusal(error)) throw error;
}

/** For a run that an older evalfarm planned or stored. */
function derive(run: Run, here: string, notes: string[]): RecordedSweep {
  const { id, origin, tests, targets, repeats, budgetUsd } = run;
  const cwd = origin.suites?.cwd ?? here;
  const suites = origin.project ? ['ai-eval'] : origin.suites?.names;
  if (!suites) throw new UserError(`Run ${id} does not say where its suites are, so no sweep file can run it again.`);
  // A limit that all tests share may have come from a flag.
  const shared = (name: 'timeoutMs' | 'maxTurns'): number | undefined => {
    const value = tests[0]?.limits[name];
    return value !== DEFAULT_LIMITS[name] && tests.every(({ limits }) => limits[name] === value) ? value : undefined;
  };
  const timeoutMs = shared('timeoutMs');
  notes.push(
    `Run ${id} did not record its sweep, so this is derived from its plan, with today's definitions of its agents.`,
    'Its gates, --env, --allow-network and --keep-processes are not known, nor whether a limit came from a flag.',
  );
  const fields = inOrder({
    name: origin.name,
    labels: origin.labels,
    suites,
    tests: origin.project ? undefined : tests.map(({ name }) => globFor(name)),
    repeats,
    ...targetFields(targets, loadConfig(here), existsSync(cwd) ? cwd : here),
    judge: judgeLabelOf(run),
    timeout: timeoutMs && `${timeoutMs / 1000}s`,
    maxTurns: shared('maxTurns'),
    budget: budgetUsd,
    project: origin.project?.folder,
  });
  return { fields, cwd };
}

function judgeLabelOf(run: Run): string | undefined {
  const judge = judgeOf(run);
  return judge && modelLabel(judge.id, judge.settings);
}
