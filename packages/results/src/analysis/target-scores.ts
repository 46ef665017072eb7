import { FIRST_REPEATS, withoutVersion } from '@evalfarm/shared';
import type { TrialRecord } from '../reports/trial-record.ts';
import { sum } from '../statistics/scores.ts';
import type { AgentIdentity, TestIdentity } from './changes.ts';

export type GradedTrial = Pick<
  TrialRecord,
  | 'trial'
  | 'test'
  | 'agent'
  | 'agentVersion'
  | 'agentDefinition'
  | 'model'
  | 'score'
  | 'checks'
  | 'definition'
  | 'limits'
> &
  Partial<
    Pick<
      TrialRecord,
      'calledTool' | 'repeat' | 'stoppedBy' | 'workOf' | 'reused' | 'modelId' | 'overrides' | 'setAside'
    >
  >;
export type GradedTrials = Iterable<GradedTrial> | AsyncIterable<GradedTrial>;

export interface TargetName {
  agent: string;
  model: string | null;
}

export interface CheckScores {
  passed: number;
  scored: number;
  /** The first trial that failed the check. */
  failedIn?: string;
}

export interface TestScores extends TestIdentity {
  scores: number[];
  /** For each score, the trial that ran the agent. */
  works?: string[];
  hasReused?: boolean;
  checks: Map<string, CheckScores>;
}

/** What comparisons need of one target's trials, whether from a store, a server or a file. */
export interface TargetScores extends TargetName, Omit<AgentIdentity, 'model'> {
  /** By test name. Includes tests with no score. */
  tests: Map<string, TestScores>;
  /** The names of the tests that its run left out. An exported file does not have them. */
  cannotRun?: string[];
  /** Its run was a race, so that its scores had a say in which trials ran. */
  raced?: boolean;
  /** The names of the tests that are set aside. `tests` lacks them. */
  setAside?: Set<string>;
  /** How many of its scores are overridden. */
  overridden?: number;
}

export function targetId({ agent, model }: TargetName): string {
  return model === null ? agent : `${agent} ${model}`;
}

export function targetIdWithoutVersion({ agent, model }: TargetName): string {
  return targetId({ agent: withoutVersion(agent), model });
}

export async function scoresByTarget(trials: GradedTrials): Promise<TargetScores[]> {
  const targets = new Map<string, TargetScores>();
  for await (const record of trials) {
    const {
      agent,
      agentVersion,
      agentDefinition,
      model,
      trial,
      test: name,
      score,
      checks,
      definition,
      limits,
    } = record;
    const key = JSON.stringify([agent, model]);
    const target: TargetScores = targets.get(key) ?? { agent, agentVersion, agentDefinition, model, tests: new Map() };
    const test: TestScores = target.tests.get(name) ?? { scores: [], checks: new Map(), definition, limits };
    targets.set(key, target);
    if (record.setAside) {
      target.setAside = (target.setAside ?? new Set<string>()).add(name);
      continue;
    }
    target.tests.set(name, test);
    if (record.overrides) target.overridden = (target.overridden ?? 0) + 1;
    if (record.stoppedBy === 'race') target.raced = true;
    if (score === null) continue;
    target.modelId ??= record.modelId;
    // Only tests that vary have the later repeats, and comparisons know no weights.
    if (record.stoppedBy === 'adaptive-repeats' && (record.repeat ?? 1) > FIRST_REPEATS) continue;
    // Prefer the limits of the first scored trial, which are the ones that were really applied.
    if (test.scores.push(score) === 1) test.limits = limits;
    test.works ??= [];
    test.works.push(record.workOf ?? trial);
    test.hasReused ||= record.reused;
    for (const one of checks) {
      const check = test.checks.get(one.name) ?? { passed: 0, scored: 0 };
      test.checks.set(one.name, check);
      test.judge ??= one.judge;
      check.scored++;
      if (one.score === 1) check.passed++;
      else check.failedIn ??= trial;
    }
  }
  return [...targets.values()];
}

/**
 * Pairs each target of `b` with the same target in `a`, at any version of its agent. If each side has only one target,
 * the two are paired whatever their names.
 */
export function pairTargets<A extends TargetName, B extends TargetName>(a: A[], b: B[]): [A | undefined, B][] {
  return b.map((one) => [a.length === 1 && b.length === 1 ? a[0] : findMatchingTarget(one, a), one]);
}

/** Finds the same target or, failing that, another version of its agent with the same model. */
export function findMatchingTarget<T extends TargetName>(target: TargetName, among: T[]): T | undefined {
  return (
    among.find((one) => targetId(one) === targetId(target)) ??
    among.find((one) => targetIdWithoutVersion(one) === targetIdWithoutVersion(target))
  );
}

/** The tests that have a score on both sides. */
export function sharedTests(a: TargetScores, b: TargetScores): { name: string; a: TestScores; b: TestScores }[] {
  return [...b.tests].flatMap(([name, inB]) => {
    const inA = a.tests.get(name);
    return inA?.scores.length && inB.scores.length ? { name, a: inA, b: inB } : [];
  });
}

/**
 * Compares the number of scored trials on each test of `b` with that in `a`, and sums the increases and the decreases.
 */
export function scoresGained(a: TargetScores[], b: TargetScores[]): { gained: number; lost: number } {
  const differences = pairTargets(a, b).flatMap(([before, now]) =>
    [...now.tests].map(([name, { scores }]) => scores.length - (before?.tests.get(name)?.scores.length ?? 0)),
  );
  return {
    gained: sum(differences.map((difference) => Math.max(0, difference))),
    lost: sum(differences.map((difference) => Math.max(0, -difference))),
  };
}
