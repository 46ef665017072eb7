// A view is the JSON that one part of the dashboard displays. The dashboard imports these types, and no code, from this
// package.
export type { Decision } from '@evalfarm/shared';
export type { TestTrend } from '../analysis/test-trend.ts';
export type { PublishedView } from '../export/html.ts';
export type { NextStep } from '../reports/next-steps.ts';
export type { TestFaultGroup } from '../reports/test-faults.ts';
export type { FailureCause, Failures } from '../search/failures.ts';
export type { SearchHit, SearchMatch, SearchResult } from '../search/search.ts';
export type { Counts } from '../store/run-totals.ts';
export type { AuditView } from './audit.ts';
export type { ChangeSinceLastRun, ComparisonView, PairView } from './comparison.ts';
export type { FailingCheck } from './filter.ts';
export type { Grid, GridCell } from './grid.ts';
export type { LeaderboardRow, LeaderboardView } from './leaderboard.ts';
export type { OverridesView } from './overrides.ts';
export type { CommandSource, Overview } from './overview.ts';
export type { Page } from './paging.ts';
export type { RunListItem, RunView } from './runs.ts';
export type { TestView } from './test.ts';
export type { TrendView } from './trends.ts';
export type { TrialView, TurnView } from './trial.ts';
export type { TrialListItem } from './trials.ts';
export type { FileDiff, WorkspaceDiff } from './workspace-diff.ts';
