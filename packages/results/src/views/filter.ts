import { groupBy, trialId } from '@evalfarm/shared';
import * as z from 'zod';
import { findTrialIds } from '../store/search.ts';
import type { RunData } from './run-cache.ts';

export const filterSchema = z
  .object({
    suite: z.string(),
    tag: z.string(),
    test: z.string(),
    /** Part of a test's name or, if it has a slash, of suite/name. */
    search: z.string(),
    target: z.string(),
    outcome: z.enum(['passed', 'failed', 'error', 'pending', 'cancelled', 'flagged']),
    /** The name of a check that failed. */
    check: z.string(),
  })
  .partial();
export type Filter = z.infer<typeof filterSchema>;

/** A filter whose `check`, if it has one, has been looked up as the list of that check's failures. */
export type ResolvedFilter = Omit<Filter, 'check'> & { failures?: Failure[] };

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

/** The positions of the tests and of the target that a filter selects. */
export function scopeOf(data: RunData, filter: Filter): { tests: number[]; target: number | undefined } {
  const { suite, tag, test, search = '', target } = filter;
  const only = test === undefined ? undefined : data.testPosition(test);
  const part = search.trim().toLowerCase();
  const tests = data.run.tests.flatMap((one, position) =>
    position === (only ?? position) &&
    one.suite === (suite ?? one.suite) &&
    (tag === undefined || one.tags.includes(tag)) &&
    (part.includes('/') ? `${one.suite}/${one.name}` : one.name).toLowerCase().includes(part)
      ? position
      : [],
  );
  return { tests, target: target === undefined ? undefined : data.targetPosition(target) };
}

export async function allFailures(data: RunData): Promise<Failure[]> {
  const failures: Failure[] = [];
  for await (const batch of data.outcomeBatches('failuresAndErrors'))
    for (const { number, test, target, checks } of batch)
      for (const { name, score } of checks) if (score < 1) failures.push({ check: name, number, test, target });
  return failures;
}

/** Each failed check of each trial that matches the filter. */
async function failuresIn(data: RunData, filter: Filter): Promise<Failure[]> {
  const scope = scopeOf(data, filter);
  const tests = new Set(scope.tests);
  const failures = (await data.memo(allFailures)).filter(
    ({ check, test, target }) =>
      check === (filter.check ?? check) && tests.has(test) && target === (scope.target ?? target),
  );
  if (!filter.outcome) return failures;
  const withOutcome = { run: data.id, tests: scope.tests, target: scope.target ?? null, outcome: filter.outcome };
  const trials = new Set(findTrialIds(data.store, withOutcome, 0, data.totals.total));
  return failures.filter(({ number }) => trials.has(trialId(data.id, number)));
}

export async function resolveFilter<Query extends Filter>(
  data: RunData,
  query: Query,
): Promise<Query & ResolvedFilter> {
  return { ...query, failures: query.check === undefined ? undefined : await failuresIn(data, query) };
}

/** The options of the "Failing check" filter, most frequent first. */
export async function failingChecks(data: RunData, filter: Filter): Promise<FailingCheck[]> {
  return [...groupBy(await failuresIn(data, { ...filter, check: undefined }), ({ check }) => [check])]
    .map(([name, failures]) => ({ name, trials: new Set(failures.map(({ number }) => number)).size }))
    .sort((a, b) => b.trials - a.trials)
    .slice(0, LISTED_CHECKS);
}
