// Predictions for SWE-bench's official grader, which reads one for each instance, and keeps only the last of several.
import { gunzipSync } from 'node:zlib';
import { jsonLine, type PlannedTest, plural, UserError } from '@evalfarm/shared';
import { isInstance } from '@evalfarm/shared/patch';
import { type PredictionSet, predictionSetsOf } from '@evalfarm/shared/predictions';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { type StoredTrial, trialsOf } from '../store/trials.ts';

/** Refuses before it yields anything, so that no half of a file is written. */
export function swebench(store: Store, run: Run, wanted: Partial<PredictionSet>): Iterable<string> {
  if (!run.sweBenchSuites) throw new UserError(`Run ${run.id} has no SWE-bench instance.`);
  if (run.origin.importedFrom) throw new UserError(`Run ${run.id} was imported, without its patches.`);
  const set = theOnlySet(run, wanted);
  const trials: StoredTrial[] = [];
  for (const trial of trialsOf(store, run.id)) {
    const isInSet = trial.target + 1 === set.target && trial.repeat === set.repeat;
    if (isInSet && isInstance(run, run.tests[trial.test] as PlannedTest)) trials.push(trial);
  }
  const lost = trials.find(({ status, result }) => status === 'scored' && !store.hasBlob(result?.patch ?? ''));
  if (lost) throw new UserError(`The patch of trial ${lost.id} was not kept. To see why: evalfarm show ${lost.id}`);
  return predictions(store, run, set, trials);
}

function theOnlySet(run: Run, { target, repeat }: Partial<PredictionSet>): PredictionSet {
  const [set, ...others] = predictionSetsOf(run).filter(
    (one) => one.target === (target ?? one.target) && one.repeat === (repeat ?? one.repeat),
  );
  if (set && others.length === 0) return set;
  const has = `Run ${run.id} has ${plural(run.targets.length, 'target')} and ${plural(run.repeats, 'repeat')}`;
  throw new UserError(
    set
      ? `${has}, and a predictions file holds one patch for each instance. Give --out a folder, to get a file for each target and repeat.`
      : `${has}, and not the one that was asked for.`,
  );
}

/** A trial without a patch gets an empty one, so that the grader counts its instance as not resolved. */
function* predictions(store: Store, run: Run, { name }: PredictionSet, trials: StoredTrial[]): Generator<string> {
  for (const { id, test, status, result } of trials) {
    const patch = store.blob(result?.patch ?? '');
    yield jsonLine({
      instance_id: run.tests[test]?.name,
      model_name_or_path: name,
      model_patch: patch ? gunzipSync(patch).toString() : '',
      evalfarm: { trial: id, status },
    });
  }
}
