import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Results, Run } from '@evalfarm/results';
import { plural } from '@evalfarm/shared';
import { isInstance } from '@evalfarm/shared/patch';
import { predictionSetsOf } from '@evalfarm/shared/predictions';
import { replaceFile } from './replace-file.ts';

/** Writes a predictions file for each target and repeat. */
export async function writePredictions(
  results: Results,
  run: Run,
  folder: string,
  signal?: AbortSignal,
): Promise<void> {
  for (const { target, repeat, name } of predictionSetsOf(run)) {
    const text = await results.export(run.id, 'swebench', { target, repeat });
    mkdirSync(folder, { recursive: true });
    await replaceFile(join(folder, `${name}.jsonl`), text, signal);
  }
}

/** Where the official grader's count will differ from the report's. */
export async function predictionWarnings(results: Results, run: Run): Promise<string[]> {
  let unscored = 0;
  for await (const trial of results.trials(run.id)) if (trial.status !== 'scored' && isInstance(run, trial)) unscored++;
  const others = run.tests.filter((test) => !isInstance(run, test)).length;
  return [
    unscored > 0 &&
      `The predictions include ${plural(unscored, 'trial')} without a score. Each has the agent's patch if one was made, and otherwise an empty one, which counts as not resolved.`,
    others > 0 && `The predictions leave out ${plural(others, 'test')} from other suites than SWE-bench.`,
  ].filter((warning) => warning !== false);
}
