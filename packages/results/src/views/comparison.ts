import { onceForEach } from '@evalfarm/shared';
import { summarizeChanges } from '../analysis/changes.ts';
import { type CheckFlip, comparePair, type PairComparison } from '../analysis/compare.ts';
import { findMatchingTarget, pairTargets, sharedTests, targetId } from '../analysis/target-scores.ts';
import { EPSILON, mean } from '../statistics/scores.ts';
import { gradedTests, sweepsUpTo } from '../store/lineage.ts';
import { hasOverrides } from '../store/overrides.ts';
import { type TargetRun, targetRunsOf } from '../store/target-history.ts';
import { type PairSummary, Side, Sides, type SideTarget } from './comparison-sides.ts';
import { type Page, pageOf } from './paging.ts';
import type { RunCache, RunData } from './run-cache.ts';

export interface PairView extends Omit<PairComparison, 'a' | 'b' | 'flips' | 'changed' | 'agentChanges' | 'leftOut'> {
  a: { run: string; target: string; score: number | null };
  b: PairView['a'];
  /** What differs in the agent or the tests. */
  changes: string[];
}

/** The run on each side that graded a test. */
interface GradedIn {
  runs: Record<'a' | 'b', string>;
}

/** A target compared with itself in an earlier sweep. */
export type ChangeSinceLastRun = PairView;

export interface ComparisonView {
  pairs: PairView[];
  unpaired: string[];
  /** Those of the two runs that have an overridden trial, or a test that is set aside. */
  withOverrides: string[];
  /** Null unless there is exactly one pair. `flips` and `moved` have the largest change first. */
  detail: {
    flips: Page<CheckFlip & GradedIn>;
    moved: Page<{ test: string; a: number; b: number } & GradedIn>;
    changed: Page<PairComparison['changed'][number]>;
    leftOut: Page<string>;
  } | null;
}

export interface ComparisonQuery {
  a: string;
  b: string;
  targetA?: string;
  targetB?: string;
  /** `page` is the page number in the list of checks, and `tests` the page number in the list of tests. */
  page: number;
  tests: number;
}

const PAGE_SIZE = 30;
const SEARCHED_SWEEPS = 30;
/** An earlier sweep is good to compare with if it has a score on this share of the tests. */
const ENOUGH_SHARED = 0.8;

function pairView(runA: string, runB: string, pair: PairSummary): PairView {
  const { a, b, tests, difference, interval, p, better, agentChanges, changedTests, sharedTrials } = pair;
  return {
    a: { run: runA, target: targetId(a), score: a.score },
    b: { run: runB, target: targetId(b), score: b.score },
    ...{ tests, difference, interval, p, better, sharedTrials },
    changes: summarizeChanges(agentChanges, changedTests),
  };
}

export function changesSinceLastRun(cache: RunCache, data: RunData): ChangeSinceLastRun[] {
  const { store } = cache;
  const earlier = sweepsUpTo(store, data.id)
    .slice(0, -1)
    .reverse()
    .map((sweep) => targetRunsOf(store, sweep));
  const b = new Side(cache, data);
  const sidesWith = onceForEach((run) => new Sides(new Side(cache, cache.of(run)), b));
  return b.targets().flatMap((now) => {
    const candidates = earlier.flatMap((targetRuns) => findMatchingTarget(now, targetRuns) ?? []);
    const last = lastComparable(b, now, candidates.slice(0, SEARCHED_SWEEPS), sidesWith);
    if (!last) return [];
    const sides = sidesWith(last.run);
    const pair = sides.compare(sides.a.targets()[last.position] as SideTarget, now);
    // A target that only reused the last run's trials has nothing to tell.
    return pair.tests > 0 ? pairView(last.run, data.id, pair) : [];
  });
}

/**
 * The first of `candidates` with a score on most of the tests that `now` has one on or, failing that, the one that
 * shares the most. So a run that was stopped early, or that ran only a few tests, does not hide the one before it.
 */
function lastComparable(
  side: Side,
  now: SideTarget,
  candidates: TargetRun[],
  sidesWith: (run: string) => Sides,
): TargetRun | undefined {
  const means = side.means(now.position);
  const scored = side.tests.filter((_, index) => !Number.isNaN(means[index]));
  let best: TargetRun | undefined;
  let mostShared = 0;
  for (const candidate of candidates) {
    if (best) {
      // The names of a sweep's tests are much quicker to read than its scores.
      const names = new Set(gradedTests(side.data.store, candidate.sweep.runs).map(({ name }) => name));
      if (scored.filter(({ name }) => names.has(name)).length <= mostShared) continue;
    }
    const shared = sidesWith(candidate.run).shared(candidate.position, now.position).a.length;
    if (shared > mostShared) [best, mostShared] = [candidate, shared];
    if (mostShared >= ENOUGH_SHARED * scored.length) break;
  }
  return best;
}

export async function comparisonView(cache: RunCache, query: ComparisonQuery): Promise<ComparisonView> {
  const sides = new Sides(new Side(cache, cache.of(query.a)), new Side(cache, cache.of(query.b)));
  const [inA, inB] = [sides.a.targets(query.targetA), sides.b.targets(query.targetB)];
  const pairs = pairTargets(inA, inB).flatMap(([a, b]) => (a ? [{ a, b }] : []));
  const paired = new Set(pairs.flatMap(({ a, b }) => [a, b]));
  const [only, second] = pairs;
  return {
    pairs: pairs
      .map(({ a, b }) => pairView(query.a, query.b, sides.compare(a, b)))
      .sort((one, other) => (one.difference ?? 2) - (other.difference ?? 2)),
    unpaired: query.targetA || query.targetB ? [] : [...inA, ...inB].filter((one) => !paired.has(one)).map(targetId),
    withOverrides: [...new Set([sides.a.data.id, sides.b.data.id])].filter((run) => hasOverrides(cache.store, run)),
    detail: only && !second ? await detail(sides, only, query) : null,
  };
}

async function detail(
  sides: Sides,
  targets: Record<'a' | 'b', SideTarget>,
  { page, tests }: ComparisonQuery,
): Promise<ComparisonView['detail']> {
  const [a, b] = [await sides.a.withDetails(targets.a), await sides.b.withDetails(targets.b)];
  const { flips, changed, leftOut } = comparePair(a, b);
  const moved = sharedTests(a, b)
    .map((test) => ({ test: test.name, a: mean(test.a.scores) as number, b: mean(test.b.scores) as number }))
    .filter((test) => Math.abs(test.b - test.a) > EPSILON)
    .sort((one, other) => Math.abs(other.b - other.a) - Math.abs(one.b - one.a));
  const withRuns = <Row extends { test: string }>(rows: Page<Row>): Page<Row & GradedIn> => ({
    ...rows,
    items: rows.items.map((row) => ({ ...row, runs: { a: sides.a.runOf(row.test), b: sides.b.runOf(row.test) } })),
  });
  return {
    flips: withRuns(pageOf(flips, page, PAGE_SIZE)),
    moved: withRuns(pageOf(moved, tests, PAGE_SIZE)),
    changed: pageOf(changed, 1, PAGE_SIZE),
    leftOut: pageOf(leftOut, 1, PAGE_SIZE),
  };
}
