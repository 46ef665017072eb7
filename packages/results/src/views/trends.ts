import { unknownName } from '@evalfarm/shared';
import { targetId } from '../analysis/target-scores.ts';
import type { TestTrend } from '../analysis/test-trend.ts';
import { type LazyTrend, lazyTrends, type TrendPoint } from '../analysis/trend.ts';
import { type Page, pageOf } from './paging.ts';
import type { RunCache } from './run-cache.ts';

export interface TrendView {
  /** Every target with the scores of its recent runs, most recently scored target first. */
  targets: {
    name: string;
    scripted: boolean;
    runs: number;
    unscoredRuns: number;
    recent: number[];
    latest: TrendPoint | null;
  }[];
  /** The chart's lines: the requested targets or, by default, the first few. Runs with no score are left out. */
  lines: { name: string; points: TrendPoint[] }[];
}

const RECENT_RUNS = 30;
const DEFAULT_LINES = 3;
const PAGE_SIZE = 10;

function trendOf(trends: Map<string, LazyTrend>, name: string): LazyTrend {
  const trend = trends.get(name);
  if (!trend) throw unknownName('target', name, trends.keys());
  return trend;
}

/** Serves the trend views, and caches every target's trend until the store changes. */
export class Trends {
  private cached: { revision: string; trends: Map<string, LazyTrend> } | undefined;
  /** The list of targets asks for these once for each row. */
  private readonly movedTests = new WeakMap<LazyTrend, TestTrend[]>();

  constructor(private readonly cache: RunCache) {}

  view(wanted: string[]): TrendView {
    const trends = this.trends();
    const pointsOf = (name: string): TrendPoint[] => trendOf(trends, name).runs.filter(({ score }) => score !== null);
    const targets = [...trends].map(([name, { scripted, runs }]) => {
      const points = pointsOf(name);
      const recent = points.slice(-RECENT_RUNS).map(({ score }) => score as number);
      return {
        name,
        scripted,
        runs: points.length,
        unscoredRuns: runs.length - points.length,
        recent,
        latest: points.at(-1) ?? null,
      };
    });
    targets.sort((a, b) => (b.latest?.started ?? '').localeCompare(a.latest?.started ?? ''));
    const withHistory = targets.filter(({ runs }) => runs > 1);
    const first = (withHistory.length > 0 ? withHistory : targets).slice(0, DEFAULT_LINES).map(({ name }) => name);
    return { targets, lines: (wanted.length > 0 ? wanted : first).map((name) => ({ name, points: pointsOf(name) })) };
  }

  tests(target: string, page: number): Page<TestTrend> {
    const trend = trendOf(this.trends(), target);
    const tests = this.movedTests.get(trend) ?? trend.tests();
    this.movedTests.set(trend, tests);
    return pageOf(tests, page, PAGE_SIZE);
  }

  private trends(): Map<string, LazyTrend> {
    const { cache } = this;
    const revision = cache.storeRevision;
    if (this.cached?.revision !== revision) {
      const trends = lazyTrends(cache.store, (run) => cache.of(run).table);
      this.cached = { revision, trends: new Map(trends.map((trend) => [targetId(trend), trend])) };
    }
    return this.cached.trends;
  }
}
