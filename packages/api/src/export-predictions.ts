import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Results, Run } from '@evalfarm/results';
import { plural } from '@evalfarm/shared';
import { SWEBENCH_TAG } from '@evalfarm/shared/patch';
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
  const tallies = (await results.summary(run.id)).targets.flatMap(({ tags }) => tags[SWEBENCH_TAG] ?? []);
  const unscored = tallies.reduce((sum, { total, passed, failed }) => sum + total - passed - failed, 0);
  const others = run.tests.filter(({ tags }) => !tags.includes(SWEBENCH_TAG)).length;
  return [
    unscored > 0 &&
      `The predictions include ${plural(unscored, 'trial')} without a score. Each has the agent's patch if one was made, and otherwise an empty one, which counts as not resolved.`,
    others > 0 && `The predictions leave out ${plural(others, 'test')} from other suites than SWE-bench.`,
  ].filter((warning) => warning !== false);
}
