import { groupBy, tally } from '../results/tally.ts';
import { clearestStep, isSignificant } from '../statistics/permutation.ts';
import { type Interval, mean } from '../statistics/scores.ts';
import { type Cell, cellsOf } from '../store/cells.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import type { TargetName } from './sample.ts';

export interface TrendPoint {
  run: string;
  /** In ISO 8601. */
  started: string;
  score: number | null;
  interval: Interval | null;
  scoredTests: number;
}

/** A test that has not always given one score. `dropped` and `rose` stepped once, on too few trials to be sure. */
export interface TestTrend {
  test: string;
  /** The last run that has it. */
  latest: string;
  verdict: 'regressed' | 'dropped' | 'flaky' | 'rose' | 'improved';
  /** The first run after the step, and the mean scores on either side. A flaky test has just its mean, as `after`. */
  since: string | null;
  before: number | null;
  after: number | null;
}

export interface TargetTrend extends TargetName {
  scripted: boolean;
  /** Oldest first. */
  runs: TrendPoint[];
  tests: TestTrend[];
}

interface Appearance extends TargetName {
  run: string;
  /** JSON: that run and the others that graded the same work. Their targets have the same positions. */
  lineage: string;
  createdAt: number;
  position: number;
  scripted: number;
}

/** A target's tests are judged on this many of its latest runs. */
const JUDGED_RUNS = 30;
const VERDICTS: TestTrend['verdict'][] = ['regressed', 'dropped', 'flaky', 'rose', 'improved'];

/** A run and its regrades count as one, under the latest's id. */
const APPEARANCES = `
  WITH RECURSIVE lineage AS (
    SELECT id, id AS root, created_at, rowid AS age FROM runs
    WHERE coalesce(origin ->> 'regradeOf', '') NOT IN (SELECT id FROM runs)
    UNION ALL
    SELECT runs.id, root, lineage.created_at, runs.rowid FROM lineage JOIN runs ON runs.origin ->> 'regradeOf' = lineage.id),
  standing AS (SELECT id, created_at, max(age) AS age, json_group_array(id) AS lineage FROM lineage GROUP BY root)
  SELECT agent, model, run, lineage, position, scripted, created_at AS createdAt FROM standing JOIN targets ON run = id
  ORDER BY created_at, age`;

/** Each test of a lineage, from the latest run that has it: a regrade may leave some out. */
const STANDING_TESTS = `
  SELECT tests.run, tests.position, tests.name, tests.definition ->> 'task' AS task, max(runs.rowid)
  FROM tests JOIN runs ON runs.id = tests.run WHERE run IN (SELECT value FROM json_each(?)) GROUP BY tests.name`;

function standingCells(store: Store, lineage: string, cellsOfRun: (run: string) => Cell[]): Cell[] {
  const runs: string[] = JSON.parse(lineage);
  if (runs.length === 1) return runs.flatMap(cellsOfRun);
  const tests = store.sql<{ run: string; position: number }>(STANDING_TESTS).all(lineage);
  const numbers = new Map(tests.map(({ run, position }, number) => [`${run} ${position}`, number]));
  return [...new Set(tests.map(({ run }) => run))].flatMap((run) =>
    cellsOfRun(run).flatMap((cell) => {
      const test = numbers.get(`${run} ${cell.test}`);
      return test === undefined ? [] : { ...cell, test };
    }),
  );
}

/** Follows every target across the store's runs or, given a run, its targets up to then. The latest come first. */
export function trend(store: Store, upTo?: Run): TargetTrend[] {
  return trendLines(store, (run) => cellsOf(store, run), upTo).map(({ tests, ...line }) => ({
    ...line,
    tests: tests(),
  }));
}

/** A trend whose tests, the costly part, are judged on demand. */
export type TrendLine = Omit<TargetTrend, 'tests'> & { tests(): TestTrend[] };

export function trendLines(store: Store, cellsOfRun: (run: string) => Cell[], upTo?: Run): TrendLine[] {
  const keyOf = ({ agent, model }: TargetName): string => JSON.stringify([agent, model]);
  const wanted = upTo && new Set(upTo.targets.map(keyOf));
  const all = store
    .sql<Appearance>(APPEARANCES)
    .all()
    .filter((one) => !upTo || (wanted?.has(keyOf(one)) && one.createdAt <= upTo.createdAt));
  const points = new Map<Appearance, TrendPoint>();
  for (const [lineage, appearances] of groupBy(all, (one) => [one.lineage])) {
    const cells = groupBy(standingCells(store, lineage, cellsOfRun), ({ target }) => [target]);
    for (const one of appearances) {
      const { score, interval, scoredTests } = tally(cells.get(one.position) ?? []);
      points.set(one, { run: one.run, started: new Date(one.createdAt).toISOString(), score, interval, scoredTests });
    }
  }
  return [...groupBy(all, (one) => [keyOf(one)]).values()]
    .map((own): TrendLine => {
      const { agent, model } = own[0] as Appearance;
      const judged = own.filter((one) => points.get(one)?.scoredTests).slice(-JUDGED_RUNS);
      const runs = own.map((one) => points.get(one) as TrendPoint);
      return {
        agent,
        model,
        scripted: own.some(({ scripted }) => scripted),
        runs,
        tests: () => testTrends(store, judged),
      };
    })
    .sort((a, b) => String(b.runs.at(-1)?.started).localeCompare(String(a.runs.at(-1)?.started)));
}

function testTrends(store: Store, appearances: Appearance[]): TestTrend[] {
  const query = store.sql<{ run: string; test: string; task: string | null; scores: string }>(
    `SELECT t.run, standing.name AS test, standing.task, json_group_array(t.score) AS scores
     FROM trials t JOIN (${STANDING_TESTS}) standing ON standing.run = t.run AND standing.position = t.test
     WHERE t.run IN (SELECT value FROM json_each(?)) AND t.target = ? AND t.status = 'scored' GROUP BY standing.name`,
  );
  const rows = appearances.flatMap(({ lineage, position }) => query.all(lineage, lineage, position));
  return [...groupBy(rows, ({ test }) => [test])]
    .flatMap(([test, own]) => {
      // With another prompt it was another test.
      const same = own.filter(({ task }) => task === own.at(-1)?.task);
      const judgement = judgeSeries(same.map(({ run, scores }) => ({ run, scores: JSON.parse(scores) })));
      return judgement ? { test, latest: same.at(-1)?.run as string, ...judgement } : [];
    })
    .sort((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict));
}

/** The latest step that chance does not explain. Without one, scores that go to and fro are flaky. */
export function judgeSeries(
  series: { run: string; scores: number[] }[],
): Omit<TestTrend, 'test' | 'latest'> | undefined {
  const scoresOf = (runs: typeof series): number[] => runs.flatMap(({ scores }) => scores);
  if (new Set(scoresOf(series)).size < 2) return undefined;
  const flaky = { verdict: 'flaky' as const, since: null, before: null, after: mean(scoresOf(series)) };
  const step = clearestStep(series.map(({ scores }) => scores));
  if (!step) return flaky;
  const [earlier, later] = [series.slice(0, step.at), series.slice(step.at)];
  const sides = { since: later[0]?.run ?? null, before: mean(scoresOf(earlier)), after: mean(scoresOf(later)) };
  if (!isSignificant(step.p)) {
    const isClean = [earlier, later].every((side) => new Set(scoresOf(side)).size === 1);
    return isClean ? { verdict: step.isDrop ? 'dropped' : 'rose', ...sides } : flaky;
  }
  const sinceThen = judgeSeries(later);
  // An unsure step may cast doubt on an improvement, but does not hide a regression.
  const isOvertaken =
    sinceThen &&
    sinceThen.verdict !== 'flaky' &&
    (!step.isDrop || ['regressed', 'improved'].includes(sinceThen.verdict));
  return isOvertaken ? sinceThen : { verdict: step.isDrop ? 'regressed' : 'improved', ...sides };
}
