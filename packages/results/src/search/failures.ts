import { clip, onceForEach, trialId } from '@evalfarm/shared';
import * as z from 'zod';
import { targetId } from '../analysis/target-scores.ts';
import { trialOutcomes } from '../store/outcomes.ts';
import { findRun, type Run } from '../store/runs.ts';
import { type FailedTrials, failedTrials } from '../store/search-index/queries.ts';
import type { Store } from '../store/store.ts';
import { type Cause, causesJson, explain, failedCheckPrefix } from './causes.ts';
import { outcomeOfTrial } from './passages.ts';
import { assertKnownCheck, scopeIn, trialFiltersSchema } from './scope.ts';

const DEFAULT_LIMIT = 20;
const EXAMPLES = 3;
const LISTED_CHECKS = 5;
const MAX_MESSAGE_CHARS = 1000;

export const failuresQuerySchema = trialFiltersSchema.extend({
  run: z.string().optional(),
  /** How many causes to list, and how many to skip first. Default 20 and 0. */
  limit: z.int().positive().optional(),
  offset: z.int().min(0).optional(),
});
export type FailuresQuery = z.infer<typeof failuresQuerySchema>;

export interface FailureCause {
  kind: Cause[0];
  /** The error's kind, the ending or, for a check that gave no reason, its name. Otherwise null. */
  name: string | null;
  /** The message, without what differs from trial to trial. Empty if there is none. */
  pattern: string;
  trials: number;
  tests: number;
  /** Most frequent first. */
  targets: { target: string; trials: number }[];
  /** The first few names of the checks that gave this reason, and how many more there are. */
  checks: string[];
  moreChecks: number;
  /** Of different tests, where there are several. */
  examples: { trial: string; test: string; target: string; message: string }[];
}

export interface Failures {
  run: string;
  /** The trials that match the filters, and failed or ended in an error. One may have several causes. */
  trials: number;
  totalCauses: number;
  /** Most frequent first. */
  causes: FailureCause[];
}

interface Group extends Pick<FailureCause, 'kind' | 'name' | 'pattern'> {
  /** Positions in the lists of `FailedTrials`. */
  members: number[];
  checks: Set<string>;
}

/** Every test names its checks its own way, so a reason is one cause whichever check gave it. */
function headingOf([kind, name, pattern]: Cause): Pick<Group, 'kind' | 'name' | 'pattern'> {
  return { kind, name: kind === 'check' && pattern ? null : name, pattern };
}

function keyOf({ kind, name, pattern }: Pick<Group, 'kind' | 'name' | 'pattern'>): string {
  return `${kind}\n${pattern}\n${name}`;
}

function groupOf(groups: Map<string, Group>, cause: Cause): Group {
  const heading = headingOf(cause);
  const key = keyOf(heading);
  const group = groups.get(key) ?? { ...heading, members: [], checks: new Set() };
  groups.set(key, group);
  if (heading.name === null && cause[1]) group.checks.add(cause[1]);
  return group;
}

function describe(store: Store, run: Run, { numbers, tests, targets }: FailedTrials, group: Group): FailureCause {
  const { kind, name, pattern, members, checks } = group;
  const [firstByTest, byTarget] = [new Map<number, number>(), new Map<number, number>()];
  for (const member of members) {
    const test = tests[member] as number;
    const target = targets[member] as number;
    if (!firstByTest.has(test)) firstByTest.set(test, member);
    byTarget.set(target, (byTarget.get(target) ?? 0) + 1);
  }
  const targetAt = (position: number): string => targetId(run.targets[position] as Run['targets'][number]);
  const examples = [...new Set([...firstByTest.values(), ...members.slice(0, EXAMPLES)])].slice(0, EXAMPLES);
  return {
    ...{ kind, name, pattern, trials: members.length, tests: firstByTest.size },
    targets: [...byTarget]
      .sort((a, b) => b[1] - a[1] || a[0] - b[0])
      .map(([position, trials]) => ({ target: targetAt(position), trials })),
    checks: [...checks].slice(0, LISTED_CHECKS),
    moreChecks: Math.max(0, checks.size - LISTED_CHECKS),
    examples: examples.flatMap((member) => {
      const number = numbers[member] as number;
      const outcome = outcomeOfTrial(store, run.id, number);
      if (!outcome) return [];
      const { message = '' } = explain(outcome).find(({ cause }) => keyOf(headingOf(cause)) === keyOf(group)) ?? {};
      const [test, target] = [run.tests[outcome.test]?.name ?? '', targetAt(outcome.target)];
      return { trial: trialId(run.id, number), test, target, message: clip(message, MAX_MESSAGE_CHARS) };
    }),
  };
}

/** Gives the `causesJson` of the trial at a position. Undefined if it has just been deleted or rerun. */
function causesReader(store: Store, run: string, failed: FailedTrials): (member: number) => string | undefined {
  const { numbers, causeIds, causes } = failed;
  const unindexed = numbers.filter((_, member) => causeIds[member] === null);
  const outcomes = trialOutcomes(store, run, 'failuresAndErrors', unindexed);
  const read = new Map(Array.from(outcomes, (outcome) => [outcome.number, causesJson(outcome)]));
  return (member) => causes.get(causeIds[member] as number) ?? read.get(numbers[member] as number);
}

export function failuresByCause(store: Store, query: FailuresQuery): Failures {
  const { limit = DEFAULT_LIMIT, offset = 0, check } = query;
  const run = findRun(store, query.run);
  const failed = failedTrials(store, scopeIn(run, query, true));
  const causesAt = causesReader(store, run.id, failed);
  const groups = new Map<string, Group>();
  // Most trials have the same causes as an earlier one.
  const groupsOf = onceForEach((json): Group[] => {
    if (check !== undefined && !json.includes(failedCheckPrefix(check))) return [];
    const causes: Cause[] = JSON.parse(json);
    // An imported trial may have a score and no checks.
    if (causes.length === 0) causes.push(['check', '', 'no check is recorded as failed']);
    return [...new Set(causes.map((cause) => groupOf(groups, cause)))];
  });
  let trials = 0;
  for (let member = 0; member < failed.numbers.length; member++) {
    const json = causesAt(member);
    const own = json === undefined ? [] : groupsOf(json);
    if (own.length > 0) trials++;
    for (const { members } of own) members.push(member);
  }
  if (trials === 0) assertKnownCheck(store, run.id, query);
  const listed = [...groups.values()].sort((a, b) => b.members.length - a.members.length).slice(offset, offset + limit);
  const causes = listed.map((group) => describe(store, run, failed, group));
  return { run: run.id, trials, totalCauses: groups.size, causes };
}
