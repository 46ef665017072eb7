import { groupBy } from '@evalfarm/shared';
import { findChangePoint, isSignificant } from '../statistics/permutation.ts';
import { mean } from '../statistics/scores.ts';
import type { CellTable } from '../store/cell-table.ts';
import { gradedTests, identityOf } from '../store/lineage.ts';
import type { Store } from '../store/store.ts';
import { scoresByTest, type TargetRun } from '../store/target-history.ts';
import { type AgentIdentity, describeAgentChanges, describeTestChanges, type TestIdentity } from './changes.ts';

/**
 * A test whose score has varied across runs. `regressed` and `improved` are significant changes. `dropped` and `rose`
 * changed once, but on too few trials to be sure.
 */
export interface TestTrend {
  test: string;
  /** The last run that has the test. */
  latest: string;
  verdict: 'regressed' | 'dropped' | 'flaky' | 'rose' | 'improved';
  /**
   * The first run after the change. `before` and `after` are the mean scores on either side of it. A flaky test has
   * only `after`, its overall mean.
   */
  since: string | null;
  before: number | null;
  after: number | null;
  /** What else changed with the score: the test's checks or limits, or the agent. */
  changes: string[];
}

const VERDICTS: TestTrend['verdict'][] = ['regressed', 'dropped', 'flaky', 'rose', 'improved'];

type TableOf = (run: string) => CellTable;

/** `targetRuns` are those of one target, oldest first. */
export function testTrends(store: Store, targetRuns: TargetRun[], tableOf: TableOf): TestTrend[] {
  const rows = targetRuns.flatMap((targetRun) => scoredTests(store, targetRun, tableOf));
  return [...groupBy(rows, ({ name }) => [name])]
    .flatMap(([test, testRuns]) => {
      // Use only the runs with the latest prompt and starting state. With others, it was in effect a different test.
      const sameTask = testRuns.filter(({ definition }) => definition?.task === testRuns.at(-1)?.definition?.task);
      const classification = classifySeries(sameTask);
      if (!classification) return [];
      const changes = changesIn(sameTask, classification.since);
      return { test, latest: sameTask.at(-1)?.run as string, ...classification, changes };
    })
    .sort((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict));
}

type ScoredTest = TestIdentity & AgentIdentity & { run: string; name: string; scores: number[] };

function scoredTests(store: Store, targetRun: TargetRun, tableOf: TableOf): ScoredTest[] {
  const { runs } = targetRun.sweep;
  const byRun = new Map(runs.map((run) => [run, scoresByTest(store, run, targetRun, tableOf(run).segments)]));
  return gradedTests(store, runs).flatMap((test) => {
    const scores = byRun.get(test.run)?.get(test.position);
    return scores ? { run: test.run, name: test.name, scores, ...identityOf(test), ...targetRun.identity } : [];
  });
}

/** What changed at the run `since` or, without one, anywhere in the series. */
function changesIn(series: ScoredTest[], since: string | null): string[] {
  const changes = series.flatMap((now, index) => {
    const before = series[index - 1];
    if (!before || (since !== null && now.run !== since)) return [];
    return [...describeTestChanges(before, now), ...describeAgentChanges(before, now)];
  });
  return [...new Set(changes)];
}

/**
 * Classifies a test by its latest significant change in score. Without one, a test whose scores go up and down is
 * flaky. Returns undefined if the score never varied.
 */
export function classifySeries(
  series: { run: string; scores: number[] }[],
): Omit<TestTrend, 'test' | 'latest' | 'changes'> | undefined {
  const scoresOf = (runs: typeof series): number[] => runs.flatMap(({ scores }) => scores);
  if (new Set(scoresOf(series)).size < 2) return undefined;
  const flaky = { verdict: 'flaky' as const, since: null, before: null, after: mean(scoresOf(series)) };
  const change = findChangePoint(series.map(({ scores }) => scores));
  if (!change) return flaky;
  const [earlier, later] = [series.slice(0, change.at), series.slice(change.at)];
  const sides = { since: later[0]?.run ?? null, before: mean(scoresOf(earlier)), after: mean(scoresOf(later)) };
  if (!isSignificant(change.p)) {
    const isConstantOnEachSide = [earlier, later].every((side) => new Set(scoresOf(side)).size === 1);
    return isConstantOnEachSide ? { verdict: change.isDrop ? 'dropped' : 'rose', ...sides } : flaky;
  }
  const laterChange = classifySeries(later);
  // A later change replaces this one, except that a change that is not significant never hides a regression.
  const isSuperseded =
    laterChange &&
    laterChange.verdict !== 'flaky' &&
    (!change.isDrop || ['regressed', 'improved'].includes(laterChange.verdict));
  return isSuperseded ? laterChange : { verdict: change.isDrop ? 'regressed' : 'improved', ...sides };
}
