import { targetName } from '@evalfarm/shared';
import { nameOf } from '../analysis/sample.ts';
import { bestFirst, hasUnevenTests, leaderboardNotes, place } from '../results/leaderboard.ts';
import { summarizeCells, type TargetSummary } from '../results/summary.ts';
import type { RunData } from './run-cache.ts';

export interface BoardRow extends Omit<TargetSummary, 'tags'> {
  /** As addresses have it. */
  name: string;
  /** With the agent's version. */
  label: string;
  /** Its rank, with the range that ties allow. */
  place: string;
  /** Over the trials that have ended, so that a target that is behind does not look cheap. */
  costPerTrialUsd: number | null;
}

export interface Board {
  /** The best first. */
  rows: BoardRow[];
  /** The number of tests that the ranks rest on, if some target has scores on more. */
  sharedTests: number | null;
  /** Of pass@k and pass^k, if there are repeats. */
  k: number | null;
  notes: string[];
}

export function board({ run, cells }: RunData): Board {
  // The board shows no tags, and tallying them is a good part of the work.
  const untagged = { ...run, tests: run.tests.map((test) => ({ ...test, tags: [] })) };
  const summary = summarizeCells(untagged, cells, [run.repeats]);
  const rows = bestFirst(summary.targets).map((target): BoardRow => {
    const { tags: _, ...figures } = target;
    const ended = target.passed + target.failed + target.errors;
    const costPerTrialUsd = target.costUsd === null || ended === 0 ? null : target.costUsd / ended;
    return { ...figures, name: nameOf(target), label: targetName(target), place: place(target), costPerTrialUsd };
  });
  return {
    rows,
    sharedTests: hasUnevenTests(summary) ? summary.sharedTests : null,
    k: run.repeats > 1 ? run.repeats : null,
    notes: leaderboardNotes(summary),
  };
}
