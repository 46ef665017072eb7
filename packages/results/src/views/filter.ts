import { groupBy } from '@evalfarm/shared';
import * as z from 'zod';
import { matcherForPart, OUTCOMES } from '../search/scope.ts';
import { type BriefTrial, forEachGraded, type Grading } from '../store/segments/gradings.ts';
import { type Measure, selectTrials } from '../store/segments/measures.ts';
import type { RunData } from './run-cache.ts';

export const filterSchema = z
  .object({
    suite: z.string(),
    tag: z.string(),
    test: z.string(),
    /** Part of a test's name or, if it has a slash, of suite/name. */
    search: z.string(),
    target: z.string(),
    outcome: z.enum(OUTCOMES),
    /** The name of a check that failed. */
    check: z.string(),
  })
  .partial();
export type Filter = z.infer<typeof filterSchema>;

export const OUTCOME_MEASURES: Record<NonNullable<Filter['outcome']>, Measure> = {
  passed: 'passed',
  failed: 'failed',
  error: 'errors',
  pending: 'pending',
  cancelled: 'cancelled',
  flagged: 'flagged',
};

export interface FailingCheck {
  name: string;
  trials: number;
}

type FailedTrial = Pick<BriefTrial, 'number' | 'test'> & { checks: string[] };

const LISTED_CHECKS = 300;

/** The positions of the tests and of the target that a filter selects. */
export function scopeOf(data: RunData, filter: Filter): { tests: number[]; target: number | undefined } {
  const { suite, tag, test, search = '', target } = filter;
  const only = test === undefined ? undefined : data.testPosition(test);
  const hasPart = matcherForPart(search);
  const tests = data.run.tests.flatMap((one, position) =>
    position === (only ?? position) &&
    one.suite === (suite ?? one.suite) &&
    (tag === undefined || one.tags.includes(tag)) &&
    hasPart(one)
      ? position
      : [],
  );
  return { tests, target: target === undefined ? undefined : data.targetPosition(target) };
}

/** The numbers of the trials that match the filter, in order. Its `check` is ignored. */
export function trialsMatching(data: RunData, filter: Filter): number[] {
  const { tests, target } = scopeOf(data, filter);
  return selectTrials(data.measures, {
    tests: tests.length < data.run.tests.length ? new Set(tests) : undefined,
    target,
    having: filter.outcome && OUTCOME_MEASURES[filter.outcome],
  });
}

/** The trials that failed a check, with the names of those checks. */
function allFailures({ store, id }: RunData): FailedTrial[] {
  const failures: FailedTrial[] = [];
  const names = new Map<Grading, string[]>();
  forEachGraded(store, id, ({ number, test, grading }) => {
    let checks = names.get(grading);
    if (!checks) {
      checks = [...new Set(grading.checks.filter(({ score }) => score < 1).map(({ name }) => name))];
      names.set(grading, checks);
    }
    if (checks.length > 0) failures.push({ number, test, checks });
  });
  return failures;
}

function failuresIn(data: RunData, filter: Filter): FailedTrial[] {
  const matching = trialsMatching(data, filter);
  let at = 0;
  // Both lists are in order.
  return data.memo(allFailures).filter(({ number }) => {
    while (at < matching.length && (matching[at] as number) < number) at++;
    return matching[at] === number;
  });
}

/** The trials that match the rest of the filter, and failed this check. */
export function trialsFailing(data: RunData, check: string, filter: Filter): FailedTrial[] {
  return failuresIn(data, filter).filter(({ checks }) => checks.includes(check));
}

/** The options of the "Failing check" filter, most frequent first. */
export function failingChecks(data: RunData, filter: Filter): FailingCheck[] {
  return [...groupBy(failuresIn(data, filter), ({ checks }) => checks)]
    .map(([name, { length }]) => ({ name, trials: length }))
    .sort((a, b) => b.trials - a.trials)
    .slice(0, LISTED_CHECKS);
}
