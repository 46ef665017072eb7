import { z } from 'zod';
import { groupBy } from '../results/tally.ts';
import { verdictsOf } from '../store/verdicts.ts';
import type { RunData } from './run-cache.ts';

export const filterSchema = z
  .object({
    suite: z.string(),
    tag: z.string(),
    test: z.string(),
    /** Part of a test's name. */
    search: z.string(),
    target: z.string(),
    outcome: z.enum(['passed', 'failed', 'error', 'pending', 'cancelled']),
    /** The name of a check that failed. */
    check: z.string(),
  })
  .partial();
export type Filter = z.infer<typeof filterSchema>;

export interface FailingCheck {
  name: string;
  trials: number;
}

interface Failure {
  check: string;
  number: number;
  test: number;
  target: number;
}

const LISTED_CHECKS = 300;

/** The positions of the tests and the target that a filter names. */
export function scopeOf(data: RunData, filter: Filter): { tests: number[]; target: number | undefined } {
  const { suite, tag, test, search = '', target } = filter;
  const only = test === undefined ? undefined : data.testPosition(test);
  const part = search.trim().toLowerCase();
  const tests = data.run.tests.flatMap((one, position) =>
    position === (only ?? position) &&
    one.suite === (suite ?? one.suite) &&
    (tag === undefined || one.tags.includes(tag)) &&
    one.name.toLowerCase().includes(part)
      ? position
      : [],
  );
  return { tests, target: target === undefined ? undefined : data.targetPosition(target) };
}

function allFailures({ store, id }: RunData): Failure[] {
  const failures: Failure[] = [];
  for (const { number, test, target, checks } of verdictsOf(store, id, 'setbacks'))
    for (const { name, score } of checks) if (score < 1) failures.push({ check: name, number, test, target });
  return failures;
}

/** Each failed check of each trial within the filter, whatever its `outcome`. */
export function failuresIn(data: RunData, filter: Filter): Failure[] {
  const scope = scopeOf(data, filter);
  const tests = new Set(scope.tests);
  return data
    .once(allFailures)
    .filter(
      ({ check, test, target }) =>
        check === (filter.check ?? check) && tests.has(test) && target === (scope.target ?? target),
    );
}

/** What there is to filter by, the commonest first. */
export function failingChecks(data: RunData, filter: Filter): FailingCheck[] {
  return [...groupBy(failuresIn(data, { ...filter, check: undefined }), ({ check }) => [check])]
    .map(([name, { length }]) => ({ name, trials: length }))
    .sort((a, b) => b.trials - a.trials)
    .slice(0, LISTED_CHECKS);
}
