// The filters of a search and of a list of failures.
import { type PlannedTest, unknownName, withoutVersion } from '@evalfarm/shared';
import { matcherFor } from '@evalfarm/shared/test-glob';
import * as z from 'zod';
import { targetId } from '../analysis/target-scores.ts';
import type { Run } from '../store/runs.ts';
import type { TrialScope } from '../store/search-index/queries.ts';
import { checkNames } from '../store/segments/gradings.ts';
import type { Store } from '../store/store.ts';

export const OUTCOMES = ['passed', 'failed', 'error', 'pending', 'cancelled', 'flagged'] as const;

const names = z.array(z.string());

/** A trial must match every filter, and one value of each list. */
export const trialFiltersSchema = z
  .object({
    suites: names,
    tags: names,
    /** Globs for test names, or for suite/name. */
    tests: names,
    /** Part of a test's name or, if it has a slash, of suite/name. */
    testPart: z.string(),
    /** Each is "AGENT MODEL", or has a plus for the space. */
    targetNames: names,
    agents: names,
    models: names,
    outcome: z.enum(OUTCOMES),
    /** The name of a check that failed. */
    check: z.string(),
  })
  .partial();
export type TrialFilters = z.infer<typeof trialFiltersSchema>;

interface Criterion<Item> {
  what: string;
  values: string[] | undefined;
  namesOf(item: Item): string[];
  matcherOf?(value: string): (item: Item) => boolean;
}

/** Null if nothing narrows the items. */
function positionsOf<Item>(items: Item[], criteria: Criterion<Item>[], isStrict: boolean): number[] | null {
  const rules = criteria.flatMap(({ what, values = [], namesOf, matcherOf }) => {
    const matchers = values.map((value) => {
      const matches = matcherOf?.(value) ?? ((item: Item): boolean => namesOf(item).includes(value));
      if (isStrict && !items.some(matches)) throw unknownName(what, value, items.flatMap(namesOf));
      return matches;
    });
    return matchers.length > 0 ? [matchers] : [];
  });
  if (rules.length === 0) return null;
  return items.flatMap((item, position) => (rules.every((any) => any.some((one) => one(item))) ? position : []));
}

/** Matches part of a test's name or, if `given` has a slash, of suite/name. */
export function matcherForPart(given: string): (test: PlannedTest) => boolean {
  const part = given.trim().toLowerCase();
  return ({ suite, name }) => (part.includes('/') ? `${suite}/${name}` : name).toLowerCase().includes(part);
}

/** With `isStrict`, a value that matches nothing in the run is refused as a slip. */
export function scopeIn(run: Run, filters: TrialFilters, isStrict: boolean): TrialScope {
  const { suites, tags, tests, targetNames, agents, models, testPart = '', outcome = null } = filters;
  const named = positionsOf(
    run.tests,
    [
      { what: 'suite', values: suites, namesOf: ({ suite }) => [suite] },
      { what: 'tag', values: tags, namesOf: (test) => test.tags },
      { what: 'test', values: tests, namesOf: ({ name }) => [name], matcherOf: matcherFor },
    ],
    isStrict,
  );
  const hasPart = matcherForPart(testPart);
  return {
    run: run.id,
    outcome,
    tests: testPart ? (named ?? [...run.tests.keys()]).filter((at) => hasPart(run.tests[at] as PlannedTest)) : named,
    targets: positionsOf(
      run.targets,
      [
        {
          what: 'target',
          values: targetNames,
          namesOf: (target) => [targetId(target)],
          matcherOf: (value) => (target) => [targetId(target), targetId(target).replace(' ', '+')].includes(value),
        },
        { what: 'agent', values: agents, namesOf: ({ agent }) => [agent, withoutVersion(agent)] },
        { what: 'model', values: models, namesOf: ({ model }) => (model === null ? [] : [model]) },
      ],
      isStrict,
    ),
  };
}

/** Only the results name a run's checks. Reading them all takes time, so this is for when nothing was found. */
export function assertKnownCheck(store: Store, run: string, { check }: TrialFilters): void {
  if (check === undefined) return;
  const known = checkNames(store, run);
  if (!known.has(check)) throw unknownName('check', check, known);
}
