import { existsSync } from 'node:fs';
import {
  NoResultsInFolder,
  type Results,
  type Run,
  readResults,
  scoresByTarget,
  type TargetScores,
  type TrialRecord,
} from '@evalfarm/results';
import { isRefusal } from '@evalfarm/scheduler';
import { LATEST, messageOf, UserError } from '@evalfarm/shared';
import { openResults } from './open-results.ts';
import { pathIn, type SourceOptions } from './options.ts';

async function* recordsIn(path: string): AsyncGenerator<TrialRecord> {
  for await (const { record } of readResults(path)) yield record;
}

/** A run's trials and, for a regrade, those of the tests that it left out. An earlier scheduler does not name them. */
async function* trialsWithInherited(results: Results, { id, inherited = [] }: Run): AsyncGenerator<TrialRecord> {
  yield* results.trials(id);
  for (const { run, tests } of inherited) {
    const wanted = new Set(tests);
    for await (const trial of results.trials(run)) if (wanted.has(trial.test)) yield trial;
  }
}

export async function scoresOfRun(results: Results, run: Run): Promise<TargetScores[]> {
  const cannotRun = run.origin.cannotRun?.map(({ test }) => test);
  return (await scoresByTarget(trialsWithInherited(results, run))).map((target) => ({ ...target, cannotRun }));
}

/**
 * Loads each target's scores from the exported file `name` or, if there is none, from that run.
 * A file needs no store.
 */
export async function loadScores(name: string, options: SourceOptions): Promise<TargetScores[]> {
  const path = pathIn(options, name);
  if (existsSync(path)) {
    return scoresByTarget(recordsIn(path)).catch((error) => {
      // The folder may hold the files of an agent of that name, so the caller can still try the name as a target.
      throw error instanceof NoResultsInFolder ? new NoScoresFound(error.message) : error;
    });
  }
  try {
    using results = openResults(options);
    return await scoresOfRun(results, await results.run(name));
  } catch (error) {
    if (!isRefusal(error)) throw error;
    throw new NoScoresFound(`There is no file ${name}. ${messageOf(error)}`);
  }
}

/**
 * A run must not pass its gate by being compared with itself. So where `baseline` is `latest` or the judged run's own name,
 * it means the run before it.
 */
export async function baselineFor(
  judged: string | undefined,
  baseline: string,
  options: SourceOptions,
): Promise<string> {
  if (judged === undefined || baseline === judged || existsSync(pathIn(options, baseline))) return baseline;
  using results = openResults(options);
  const isLatest = baseline === LATEST;
  const own = await results.run(isLatest ? LATEST : judged);
  if (isLatest ? own.id !== judged : own.origin.name !== baseline) return baseline;
  const { runs } = await results.runs(isLatest ? {} : { name: baseline });
  const before = runs.slice(runs.findIndex(({ run }) => run === judged) + 1).find(({ validation }) => !validation);
  if (before) return before.run;
  throw new UserError(`--baseline ${baseline} is run ${judged} itself, and no such run comes before it.`);
}

/** The name matches neither a file of results nor a run. */
export class NoScoresFound extends UserError {}
