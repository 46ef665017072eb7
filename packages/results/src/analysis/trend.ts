import { groupBy, MAX, type OverrideMarks, onceForEach } from '@evalfarm/shared';
import { LRUCache } from 'lru-cache';
import { type Interval, mean, scoreInterval } from '../statistics/scores.ts';
import { CellTable } from '../store/cell-table.ts';
import { type GradedTest, gradedTests, identityOf, listSweeps, sweepsUpTo } from '../store/lineage.ts';
import { targetsWithNoNewWork } from '../store/reused-work.ts';
import type { Run } from '../store/runs.ts';
import { SEGMENT_TRIALS } from '../store/segments/segments.ts';
import type { Store } from '../store/store.ts';
import { stoppedByRace, type TargetRun, targetRunsOf } from '../store/target-history.ts';
import { type AgentIdentity, describeAgentChanges, describeTestChanges, summarizeChanges } from './changes.ts';
import { marksOf, marksOfTarget, summarizeMarks } from './override-marks.ts';
import { type TargetName, targetId } from './target-scores.ts';
import { type TestTrend, testTrends } from './test-trend.ts';
import { agentOfLine, familyOf, TrendLines } from './trend-lines.ts';

export interface TrendPoint extends OverrideMarks {
  run: string;
  /** As this run named it, with any `@version`. */
  agent: string;
  agentVersion: string | null;
  /** In ISO 8601. */
  started: string;
  score: number | null;
  interval: Interval | null;
  scoredTests: number;
  /** What changed in the agent or in these tests since they last had a score. */
  changes: string[];
}

export interface TargetTrend extends TargetName {
  scripted: boolean;
  /** Oldest first. */
  runs: TrendPoint[];
  tests: TestTrend[];
}

/** A target's tests are classified on this many of its latest scored runs. */
const CLASSIFIED_RUNS = 30;

/**
 * The score history of every target in the store or, with `upTo`, of that run's targets up to that run. The targets
 * that ran most recently come first.
 */
export function trend(store: Store, upTo?: Run): TargetTrend[] {
  const tables = new LRUCache<string, CellTable>({
    maxSize: MAX.trialsPerRun + 1,
    sizeCalculation: ({ segments }) => Math.min(MAX.trialsPerRun, segments.length * SEGMENT_TRIALS) + 1,
    memoMethod: (run) => new CellTable(store, run),
  });
  return lazyTrends(store, (run) => tables.memo(run), upTo).map(({ tests, ...rest }) => ({
    ...rest,
    tests: tests(),
  }));
}

/** A trend whose per-test analysis, the costly part, is computed on demand. */
export type LazyTrend = Omit<TargetTrend, 'tests'> & { tests(): TestTrend[] };

export function lazyTrends(store: Store, tableOf: (run: string) => CellTable, upTo?: Run): LazyTrend[] {
  const wanted = upTo && new Set(upTo.targets.map(familyOf));
  const [lines, lineOf] = [new TrendLines(), new Map<TargetRun, string>()];
  const keyOf = (one: TargetRun): string => lineOf.get(one) as string;
  const points = new Map<TargetRun, TrendPoint>();
  const lastScored = new Map<string, { identity: AgentIdentity; tests: SweepTest[] }>();
  let testCount = 0;
  const indexOf = onceForEach(() => testCount++);
  // A race gave these no point, so a run that reuses its trials is the first to show them.
  const unshown = new Set<string>();
  for (const sweep of upTo ? sweepsUpTo(store, upTo.id) : listSweeps(store)) {
    const repeated = new Set(targetsWithNoNewWork(store, sweep));
    const targetRuns = targetRunsOf(store, sweep).filter(
      (one) => (unshown.delete(targetId(one)) || !repeated.has(one.position)) && (!wanted || wanted.has(familyOf(one))),
    );
    for (const one of stoppedByRace(store, sweep)) unshown.add(targetId(one));
    if (targetRuns.length === 0) continue;
    for (const [line, one] of lines.place(targetRuns)) lineOf.set(one, line);
    const tests = gradedTests(store, sweep.runs).map(({ run, position, name, definition, limits }): SweepTest => {
      return {
        run,
        position,
        name,
        definition,
        limits,
        index: indexOf(name),
        comparedWith: undefined,
        isChanged: false,
      };
    });
    const scoresOf = sweepScores(tests, tableOf);
    const marks = marksOf(store, sweep, tests);
    for (const one of targetRuns) {
      const { run, identity, position } = one;
      const { scored, scores } = scoresOf(position);
      const [score, interval, scoredTests] = [mean(scores), scoreInterval(scores), scores.length];
      const last = lastScored.get(keyOf(one)) ?? { identity, tests: [] };
      const changed = replaceTests(last.tests, scored);
      const changes = score === null ? [] : summarizeChanges(describeAgentChanges(last.identity, identity), changed);
      const [{ agent, agentVersion }, started] = [identity, new Date(sweep.createdAt).toISOString()];
      const marked = summarizeMarks(marksOfTarget(marks, position));
      points.set(one, { run, agent, agentVersion, started, score, interval, scoredTests, changes, ...marked });
      if (score !== null) lastScored.set(keyOf(one), { identity, tests: last.tests });
    }
  }
  return [...groupBy(points.keys(), (one) => [keyOf(one)]).values()]
    .map((targetRuns): LazyTrend => {
      const { model } = targetRuns[0] as TargetRun;
      const recentScored = targetRuns.filter((one) => points.get(one)?.scoredTests).slice(-CLASSIFIED_RUNS);
      const runs = targetRuns.map((one) => points.get(one) as TrendPoint);
      return {
        agent: agentOfLine(targetRuns),
        model,
        scripted: targetRuns.some(({ scripted }) => scripted),
        runs,
        tests: () => testTrends(store, recentScored, tableOf),
      };
    })
    .sort((a, b) => String(b.runs.at(-1)?.started).localeCompare(String(a.runs.at(-1)?.started)));
}

/** A test of one sweep. It is visited once for each target, which is too often to look it up by name. */
interface SweepTest extends GradedTest {
  /** The same for a test of this name in every sweep. */
  index: number;
  /** The last comparison, since most targets last ran a test in the same earlier sweep. */
  comparedWith: SweepTest | undefined;
  isChanged: boolean;
}

function differsFrom(before: SweepTest | undefined, now: SweepTest): boolean {
  if (now.comparedWith !== before) [now.comparedWith, now.isChanged] = [before, hasChanged(before, now)];
  return now.isChanged;
}

/** Gives the tests of a sweep on which a target has a score, and those scores. */
function sweepScores(
  tests: SweepTest[],
  tableOf: (run: string) => CellTable,
): (target: number) => { scored: SweepTest[]; scores: number[] } {
  const parts = [...groupBy(tests, ({ run }) => [run])].map(([run, ofRun]) => {
    const byPosition: SweepTest[] = [];
    for (const test of ofRun) byPosition[test.position] = test;
    return { table: tableOf(run), byPosition };
  });
  return (target) => {
    const scored: SweepTest[] = [];
    const scores: number[] = [];
    for (const { table, byPosition } of parts) {
      table.forEachScore(target, (position, score) => {
        const test = byPosition[position];
        if (!test) return;
        scored.push(test);
        scores.push(score);
      });
    }
    return { scored, scores };
  };
}

/** Puts the `scored` tests into a line's `last` ones, and returns the names of those that differ from what was there. */
function replaceTests(last: SweepTest[], scored: SweepTest[]): string[] {
  const changed: string[] = [];
  for (const test of scored) {
    if (differsFrom(last[test.index], test)) changed.push(test.name);
    last[test.index] = test;
  }
  return changed;
}

export function hasChanged(before: GradedTest | undefined, now: GradedTest): boolean {
  // Nearly always the JSON is the same, and need not be parsed.
  if (!before || (before.definition === now.definition && before.limits === now.limits)) return false;
  return describeTestChanges(identityOf(before), identityOf(now)).length > 0;
}
