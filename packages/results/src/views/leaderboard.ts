import { oneLine, targetName } from '@evalfarm/shared';
import { SWEBENCH_TAG } from '@evalfarm/shared/patch';
import { targetId } from '../analysis/target-scores.ts';
import { bestFirst, formatRank, hasUnevenTests, leaderboardNotes } from '../reports/leaderboard.ts';
import type { RaceSummary } from '../reports/stopping.ts';
import { raceHeadline } from '../reports/stopping-notes.ts';
import { summarize, type TargetSummary } from '../reports/summary.ts';
import { describeTrust, type TrustReport } from '../reports/trust.ts';
import { cellsByTarget } from '../store/cells.ts';
import { exactSum } from '../store/segments/measures.ts';
import type { RunData } from './run-cache.ts';

export interface LeaderboardRow extends Omit<TargetSummary, 'tags'> {
  /** The target's name as it appears in URLs. */
  name: string;
  /** The name to display, which includes the agent's version. */
  label: string;
  /** The rank as text, with the range of ranks that ties allow. */
  place: string;
  /** The mean cost of the scored trials, so that it covers the same trials as the score. */
  costPerTrialUsd: number | null;
}

export interface LeaderboardView {
  /** Best target first. */
  rows: LeaderboardRow[];
  /** The number of tests that the ranks are based on. Null unless some target has scores on more tests than these. */
  sharedTests: number | null;
  /** The k of pass@k and pass^k. Null if the run has only one repeat, or adaptive repeats. */
  k: number | null;
  notes: string[];
  trust: TrustReport | null;
  race?: RaceSummary & { headline: string };
}

export function leaderboardView({ store, run, table }: RunData): LeaderboardView {
  // The leaderboard shows no tags, and tallying them is a large part of the work, so only the one that it needs stays.
  const tests = run.tests.map((test) => ({ ...test, tags: test.tags.filter((tag) => tag === SWEBENCH_TAG) }));
  const summary = summarize(store, { ...run, tests }, [run.repeats], cellsByTarget(table));
  const rows = bestFirst(summary.targets).map((target): LeaderboardRow => {
    const { tags: _, ...fields } = target;
    const scored = target.passed + target.failed;
    const spent = exactSum(table.sum('scoredCostUsd').subarray(...table.rangeOf(summary.targets.indexOf(target))));
    const costPerTrialUsd = target.workCostUsd === null || scored === 0 ? null : spent / scored;
    return { ...fields, name: targetId(target), label: targetName(target), place: formatRank(target), costPerTrialUsd };
  });
  return {
    rows,
    sharedTests: hasUnevenTests(summary) ? summary.sharedTests : null,
    k: run.repeats > 1 && summary.stoppedBy !== 'adaptive-repeats' ? run.repeats : null,
    notes: leaderboardNotes(summary),
    trust: describeTrust(summary),
    ...(summary.race && { race: { ...summary.race, headline: raceHeadline(summary.race, oneLine) } }),
  };
}
