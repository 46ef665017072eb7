import { agentVersionOf, FIRST_REPEATS, groupBy, type PlannedTest, stoppedBy } from '@evalfarm/shared';
import { summarizeChanges } from '../analysis/changes.ts';
import { type CheckFlip, comparePair, type PairComparison } from '../analysis/compare.ts';
import {
  findMatchingTarget,
  pairTargets,
  scoresByTarget,
  sharedTests,
  type TargetScores,
  type TestScores,
  targetId,
} from '../analysis/target-scores.ts';
import { EPSILON, mean } from '../statistics/scores.ts';
import { cellScore } from '../store/cells.ts';
import { gradedTests, sweepsUpTo } from '../store/lineage.ts';
import { hasReusedTrials, scoredWorks } from '../store/reused-work.ts';
import { firstModelId, type TargetRun, targetRunsOf } from '../store/target-history.ts';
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

/**
 * Each target's scores, reduced to one mean for each test. That gives the same difference and interval as the full
 * scores, without reading any trial.
 */
function meanScoresByTarget({ store, run, cells }: RunData): TargetScores[] {
  const cannotRun = run.origin.cannotRun?.map(({ test }) => test);
  const targets = run.targets.map(
    ({ agent, agentDefinition, model, spec }, position): TargetScores => ({
      agent,
      agentVersion: agentVersionOf(spec),
      agentDefinition,
      model,
      modelId: firstModelId(store, run.id, position, model),
      tests: new Map(),
      cannotRun,
    }),
  );
  const checks: TestScores['checks'] = new Map();
  for (const cell of cells) {
    const score = cellScore(cell);
    const { name, definition, limits } = run.tests[cell.test] as PlannedTest;
    // An imported test with no definition is stored with the default limits, which it may not have had.
    const test = { scores: score === null ? [] : [score], checks, definition, limits: definition && limits };
    targets[cell.target]?.tests.set(name, test);
  }
  return targets;
}

/** One side of a comparison: a run's own tests and, for a regrade, those that it left out. */
class Side {
  constructor(
    private readonly cache: RunCache,
    readonly data: RunData,
  ) {}

  means(position: number): TargetScores {
    const own = this.data.memo(meanScoresByTarget)[position] as TargetScores;
    const inherited = this.data.run.inherited.flatMap(({ run, tests }) => {
      const earlier = this.cache.of(run).memo(meanScoresByTarget)[position] as TargetScores;
      return entriesOf(earlier, tests);
    });
    return inherited.length > 0 ? { ...own, tests: new Map([...inherited, ...own.tests]) } : own;
  }

  /** The named target, or all of them. */
  targets(name: string | undefined): TargetScores[] {
    const positions = name === undefined ? [...this.data.run.targets.keys()] : [this.data.targetPosition(name)];
    return positions.map((position) => this.means(position));
  }

  /** Reads the target's trials to add what the means leave out: the checks, and the limits that were applied. */
  async withDetails(means: TargetScores): Promise<TargetScores> {
    const { id, run } = this.data;
    const position = this.data.targetPosition(targetId(means));
    const tests = new Map(means.tests);
    for (const part of [{ run: id, tests: run.tests.map(({ name }) => name) }, ...run.inherited]) {
      const [detailed] = await scoresByTarget(this.cache.of(part.run).gradedTrials(position));
      for (const [name, test] of detailed ? entriesOf(detailed, part.tests) : []) tests.set(name, test);
    }
    return { ...means, tests };
  }

  get hasReused(): boolean {
    const { id, run, store } = this.data;
    return [id, ...run.inherited.map((part) => part.run)].some((one) => hasReusedTrials(store, one));
  }

  /** Puts each trial's score in place of the means, with whose work it is. */
  withWorks(means: TargetScores): TargetScores {
    const { id, run, store } = this.data;
    const position = this.data.targetPosition(targetId(means));
    const tests = new Map(means.tests);
    for (const part of [id, ...run.inherited.map((one) => one.run)]) {
      const { origin, tests: planned } = this.cache.of(part).run;
      const lastRepeat = stoppedBy(origin) === 'adaptive-repeats' ? FIRST_REPEATS : Number.POSITIVE_INFINITY;
      const own = new Set(run.inherited.find((one) => one.run === part)?.tests ?? planned.map(({ name }) => name));
      const byTest = groupBy(scoredWorks(store, part, position), ({ test, repeat }) =>
        repeat <= lastRepeat ? [test] : [],
      );
      for (const [test, trials] of byTest) {
        const { name } = planned[test] as PlannedTest;
        const known = own.has(name) && tests.get(name);
        const [scores, works] = [trials.map(({ score }) => score), trials.map(({ work }) => work)];
        if (known) tests.set(name, { ...known, scores, works, hasReused: trials.some(({ isReused }) => isReused) });
      }
    }
    return { ...means, tests };
  }

  /** The run whose page has this test. */
  runOf(test: string): string {
    return this.data.run.inherited.find(({ tests }) => tests.includes(test))?.run ?? this.data.id;
  }
}

function entriesOf({ tests }: TargetScores, names: string[]): [string, TestScores][] {
  return names.filter((name) => tests.has(name)).map((name) => [name, tests.get(name) as TestScores]);
}

/** Means cannot tell which trials both sides have, so where a side has reused any, the trials are read. */
function compareSides(sides: Record<'a' | 'b', Side>, a: TargetScores, b: TargetScores): PairComparison {
  const mayShare = sides.a.hasReused || sides.b.hasReused;
  return mayShare ? comparePair(sides.a.withWorks(a), sides.b.withWorks(b)) : comparePair(a, b);
}

function pairView(runA: string, runB: string, pair: PairComparison): PairView {
  const { a, b, tests, difference, interval, p, better, agentChanges, changed, sharedTrials } = pair;
  return {
    a: { run: runA, target: targetId(a), score: a.score },
    b: { run: runB, target: targetId(b), score: b.score },
    ...{ tests, difference, interval, p, better, sharedTrials },
    changes: summarizeChanges(
      agentChanges,
      changed.map(({ test }) => test),
    ),
  };
}

export function changesSinceLastRun(cache: RunCache, data: RunData): ChangeSinceLastRun[] {
  const { store } = cache;
  const earlier = sweepsUpTo(store, data.id)
    .slice(0, -1)
    .reverse()
    .map((sweep) => targetRunsOf(store, sweep));
  const b = new Side(cache, data);
  return b.targets(undefined).flatMap((now) => {
    const candidates = earlier.flatMap((targetRuns) => findMatchingTarget(now, targetRuns) ?? []);
    const last = lastComparable(cache, now, candidates.slice(0, SEARCHED_SWEEPS));
    if (!last) return [];
    const pair = compareSides({ a: new Side(cache, cache.of(last.run)), b }, last.scores, now);
    // A target that only reused the last run's trials has nothing to tell.
    return pair.tests > 0 ? pairView(last.run, data.id, pair) : [];
  });
}

/**
 * The first of `candidates` with a score on most of the tests that `now` has one on or, failing that, the one that
 * shares the most. So a run that was stopped early, or that ran only a few tests, does not hide the one before it.
 */
function lastComparable(
  cache: RunCache,
  now: TargetScores,
  candidates: TargetRun[],
): { run: string; scores: TargetScores } | undefined {
  const scored = new Set([...now.tests].flatMap(([name, { scores }]) => (scores.length > 0 ? name : [])));
  let best: { run: string; scores: TargetScores } | undefined;
  let mostShared = 0;
  for (const { run, position, sweep } of candidates) {
    // The names of a sweep's tests are much quicker to read than its scores.
    if (best && gradedTests(cache.store, sweep.runs).filter(({ name }) => scored.has(name)).length <= mostShared)
      continue;
    const scores = new Side(cache, cache.of(run)).means(position);
    const shared = sharedTests(scores, now).length;
    if (shared > mostShared) [best, mostShared] = [{ run, scores }, shared];
    if (mostShared >= ENOUGH_SHARED * scored.size) break;
  }
  return best;
}

export async function comparisonView(cache: RunCache, query: ComparisonQuery): Promise<ComparisonView> {
  const sides = { a: new Side(cache, cache.of(query.a)), b: new Side(cache, cache.of(query.b)) };
  const [inA, inB] = [sides.a.targets(query.targetA), sides.b.targets(query.targetB)];
  const pairs = pairTargets(inA, inB).flatMap(([a, b]) => (a ? [{ a, b }] : []));
  const paired = new Set(pairs.flatMap(({ a, b }) => [a, b]));
  const [only, second] = pairs;
  return {
    pairs: pairs
      .map(({ a, b }) => pairView(query.a, query.b, compareSides(sides, a, b)))
      .sort((one, other) => (one.difference ?? 2) - (other.difference ?? 2)),
    unpaired: query.targetA || query.targetB ? [] : [...inA, ...inB].filter((one) => !paired.has(one)).map(targetId),
    detail: only && !second ? await detail(sides, only, query) : null,
  };
}

async function detail(
  sides: Record<'a' | 'b', Side>,
  means: Record<'a' | 'b', TargetScores>,
  { page, tests }: ComparisonQuery,
): Promise<ComparisonView['detail']> {
  const [a, b] = [await sides.a.withDetails(means.a), await sides.b.withDetails(means.b)];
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
