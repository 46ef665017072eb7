import { type Activity, clip } from '@evalfarm/shared';
import { errorSteps, finishStep, type NextStep } from '../reports/next-steps.ts';
import { type Problem, problemsOf } from '../reports/problems.ts';
import { activityOf, isUnderWay } from '../reports/status.ts';
import { type TestFaultGroup, testFaults } from '../reports/test-faults.ts';
import { threwUnexpectedly } from '../reports/thrown-errors.ts';
import type { Run } from '../store/runs.ts';
import { forEachGraded } from '../store/segments/gradings.ts';
import { selectTrials } from '../store/segments/measures.ts';
import { type LeaderboardView, leaderboardView } from './leaderboard.ts';
import type { RunData } from './run-cache.ts';

export interface Overview {
  board: LeaderboardView;
  budgetUsd: number | null;
  /** Null unless the run is running. */
  activity: Activity | null;
  /** The most frequent errors. Only an error of kind `check` has a `test`. */
  errors: { target: string; kind: string; test: string | null; message: string; count: number; trial: string }[];
  errorSteps: NextStep[];
  /** Null unless the run is unfinished, and nothing works on it. */
  finishStep: NextStep | null;
}

/** Where the commands that a page shows find the run, and what the page can do itself. `store` is null for the default one. */
export interface CommandSource {
  isScheduler: boolean;
  store: string | null;
  /** Whether the server lets a page override verdicts, and whether a request for any change needs its token. */
  takesOverrides: boolean;
  needsToken: boolean;
  /** Who is likely to sit at the page, if the server can tell. */
  user?: string;
  /** For a scheduler: what a rerun from the page is given. */
  patienceMs?: number;
}

const SHOWN = 10;
const MAX_MESSAGE_CHARS = 1000;

function countedTests({ tests, setAside }: Run): Set<number> {
  return new Set([...tests.keys()].filter((test) => !setAside?.[test]));
}

function errorsOf(data: RunData): Pick<Overview, 'errors' | 'errorSteps'> {
  const { store, run, targetNames } = data;
  const problems = problemsOf(store, run, selectTrials(data.measures, { tests: countedTests(run), having: 'errors' }));
  const errorOf = (
    { name: kind, reason, count, trial, brokenTest }: Problem,
    position: number,
  ): Overview['errors'][number] => {
    const message = clip(reason ?? '', MAX_MESSAGE_CHARS);
    return { target: targetNames[position] as string, kind, test: brokenTest?.name ?? null, message, count, trial };
  };
  const errors = problems.flatMap((ofTarget, position) => ofTarget.map((problem) => errorOf(problem, position)));
  return {
    errors: errors.sort((a, b) => b.count - a.count).slice(0, SHOWN),
    errorSteps: errorSteps(run, data.progress, problems),
  };
}

export function overview(data: RunData): Overview {
  const { store, id, run, totals } = data;
  const isRunning = isUnderWay(store, data.progress);
  const canResume = !isRunning && !run.origin.importedFrom;
  return {
    board: data.memo(leaderboardView),
    budgetUsd: run.budgetUsd,
    activity: isRunning ? activityOf(store, id) : null,
    finishStep: (canResume && finishStep(data.progress, isRunning)) || null,
    ...(totals.errors > 0 ? data.memo(errorsOf) : { errors: [], errorSteps: [] }),
  };
}

/** The checks that threw the same error for every target. It may read many failures, so it is a view of its own. */
export function suspectChecks({ store, run }: RunData): TestFaultGroup[] {
  const numbers: number[] = [];
  forEachGraded(store, run.id, ({ number, grading }) => {
    if (grading.checks.some(threwUnexpectedly)) numbers.push(number);
  });
  return testFaults(problemsOf(store, run, numbers)).map(({ faults, ...group }) => ({
    ...group,
    faults: faults.slice(0, SHOWN).map((fault) => ({ ...fault, message: clip(fault.message, MAX_MESSAGE_CHARS) })),
  }));
}
