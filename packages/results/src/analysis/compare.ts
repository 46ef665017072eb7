import { UserError } from '@evalfarm/shared';
import { type Interval, mean, pairedDifference } from '../statistics/scores.ts';
import { describeAgentChanges, describeTestChanges } from './changes.ts';
import { withoutSharedTrials } from './shared-trials.ts';
import {
  type CheckScores,
  pairTargets,
  sharedTests,
  type TargetName,
  type TargetScores,
  targetId,
} from './target-scores.ts';

/** A check whose pass rate differs between the two sides. */
export interface CheckFlip {
  test: string;
  check: string;
  a: CheckScores;
  b: CheckScores;
}

/** Two targets compared on the tests that both have a score on. The statistics are null if there are no such tests. */
export interface PairComparison {
  a: TargetName & { score: number | null };
  b: TargetName & { score: number | null };
  tests: number;
  /** The score of b minus the score of a. */
  difference: number | null;
  interval: Interval | null;
  p: number | null;
  better: 'a' | 'b' | null;
  /** The checks whose pass rate differs, largest change first. */
  flips: CheckFlip[];
  /** The tests whose definition or limits differ between the sides. */
  changed: { test: string; changes: string[] }[];
  /** How the agent differs between the sides, if both have the same agent. */
  agentChanges: string[];
  /** The tests that were left out because one side has no score on them. */
  leftOut: string[];
  /** How many trials both sides have, by `--reuse`. Each counts on one side at most. Left out if there are none. */
  sharedTrials?: number;
  /** A side is from a race, which may have stopped on a lucky difference. Left out otherwise. */
  raced?: boolean;
  /** How many scores of each side are overridden. Left out if none is. */
  overridden?: Record<'a' | 'b', number>;
  /** The tests that a side has set aside, which `leftOut` lacks. Left out if there are none. */
  setAside?: string[];
}

type Statistics = Pick<PairComparison, 'tests' | 'difference' | 'interval' | 'p' | 'better'>;

/** All the pairs together. A side's score on a test is its mean over the pairs in which both sides have one. */
export interface OverallComparison extends Statistics {
  /** What the two targets of each pair have in common. */
  across: 'agent' | 'model';
  a: { score: number | null };
  b: { score: number | null };
}

export interface Comparison {
  pairs: PairComparison[];
  /** The targets that only one side has. */
  unpaired: TargetName[];
  /** Only where two agents are compared on several models, or two models with several agents. */
  overall?: OverallComparison;
}

export type Pair = [a: TargetScores, b: TargetScores];

export function compare(a: TargetScores[], b: TargetScores[]): Comparison {
  const pairs = pairTargets(a, b).flatMap(([inA, inB]): Pair[] => (inA ? [[inA, inB]] : []));
  if (pairs.length === 0) {
    const list = (side: TargetScores[]): string => side.slice(0, 10).map(targetId).join(', ');
    throw new UserError(
      `The two sides share no target: ${list(a)} against ${list(b)}. Name one on each, as RUN:TARGET.`,
    );
  }
  return comparePairs(pairs, [...a, ...b]);
}

/** `targets` are those of both sides, paired or not. */
export function comparePairs(pairs: Pair[], targets: TargetScores[]): Comparison {
  const paired = new Set(pairs.flat());
  return {
    pairs: pairs.map((pair) => comparePair(...pair)),
    unpaired: targets.filter((one) => !paired.has(one)).map(({ agent, model }) => ({ agent, model })),
  };
}

/** Both sides have their means on the same tests, in the same order. */
export function statisticsOf(meansOfA: number[], meansOfB: number[]): Statistics {
  const paired = meansOfA.length > 0 ? pairedDifference(meansOfA, meansOfB) : undefined;
  return {
    tests: meansOfA.length,
    difference: paired?.difference ?? null,
    interval: paired?.interval ?? null,
    p: paired?.p() ?? null,
    better: paired?.isSignificant ? (paired.difference > 0 ? 'b' : 'a') : null,
  };
}

export function compareMeans(
  [a, meansOfA]: [TargetName, number[]],
  [b, meansOfB]: [TargetName, number[]],
): Pick<PairComparison, 'a' | 'b'> & Statistics {
  return {
    a: { agent: a.agent, model: a.model, score: mean(meansOfA) },
    b: { agent: b.agent, model: b.model, score: mean(meansOfB) },
    ...statisticsOf(meansOfA, meansOfB),
  };
}

export function comparePair(a: TargetScores, b: TargetScores): PairComparison {
  const shared = sharedTests(a, b);
  const own = withoutSharedTrials(a, b, { eitherWay: true });
  const compared = own.shared > 0 ? sharedTests(own.a, own.b) : shared;
  const meansOf = (side: 'a' | 'b'): number[] => compared.map((test) => mean(test[side].scores) as number);
  const names = new Set(shared.map(({ name }) => name));
  const setAside = new Set([...(a.setAside ?? []), ...(b.setAside ?? [])]);
  const overridden = { a: a.overridden ?? 0, b: b.overridden ?? 0 };
  return {
    ...compareMeans([a, meansOf('a')], [b, meansOf('b')]),
    flips: flipsOf(shared),
    changed: shared
      .map((test) => ({ test: test.name, changes: describeTestChanges(test.a, test.b) }))
      .filter(({ changes }) => changes.length > 0),
    agentChanges: describeAgentChanges(a, b),
    leftOut: [
      ...new Set([...a.tests.keys(), ...b.tests.keys(), ...(a.cannotRun ?? []), ...(b.cannotRun ?? [])]),
    ].filter((name) => !names.has(name) && !setAside.has(name)),
    ...(own.shared > 0 && { sharedTrials: own.shared }),
    ...((a.raced || b.raced) && { raced: true }),
    ...(overridden.a + overridden.b > 0 && { overridden }),
    ...(setAside.size > 0 && { setAside: [...setAside] }),
  };
}

function flipsOf(shared: ReturnType<typeof sharedTests>): CheckFlip[] {
  const passRateChange = ({ a, b }: CheckFlip): number => Math.abs(b.passed / b.scored - a.passed / a.scored);
  return shared
    .flatMap((test) =>
      [...test.b.checks].flatMap(([check, b]) => {
        const a = test.a.checks.get(check);
        return a ? { test: test.name, check, a, b } : [];
      }),
    )
    .filter((flip) => passRateChange(flip) > 0)
    .sort((one, other) => passRateChange(other) - passRateChange(one));
}
