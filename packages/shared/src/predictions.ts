import type { PlanOutline } from './plan.ts';

/** The trials of one SWE-bench predictions file: one repeat of one target. Both count from 1. */
export interface PredictionSet {
  target: number;
  repeat: number;
  /** Unique in the run. The grader names its logs after it, and would reuse those of another set with this name. */
  name: string;
}

const MAX_NAME_CHARS = 120;

export function predictionSetsOf({ targets, repeats }: Pick<PlanOutline, 'targets' | 'repeats'>): PredictionSet[] {
  const names = targets.map(({ agent, model }) =>
    (model ? `${agent}__${model}` : agent)
      .replace(/[^\w.-]+/g, '_')
      .replace(/^[.-]/, '_')
      .slice(0, MAX_NAME_CHARS),
  );
  // Some file systems ignore case.
  const isShared = (name: string): boolean =>
    names.filter((one) => one.toLowerCase() === name.toLowerCase()).length > 1;
  return names.flatMap((name, index) =>
    Array.from({ length: repeats }, (_, done) => ({
      target: index + 1,
      repeat: done + 1,
      name: name + (isShared(name) ? `.target-${index + 1}` : '') + (repeats > 1 ? `.repeat-${done + 1}` : ''),
    })),
  );
}
