// What people have overridden or set aside in a run, in figures and in the words of every report.
import { formatScore, groupBy, type Override, plural, shortList } from '@evalfarm/shared';
import type { TargetName } from '../analysis/target-scores.ts';
import { mean, sum } from '../statistics/scores.ts';
import {
  type CellScores,
  countOverridden,
  type OverriddenRow,
  originalCells,
  overriddenTrials,
  runsOverridingSameWork,
  type TestSetAside,
  testsSetAside,
} from '../store/overrides.ts';
import { reusedFrom } from '../store/reuse.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import type { RunSummary } from './summary.ts';

export interface OverriddenTrial extends TargetName {
  trial: string;
  test: string;
  score: number;
  originalScore: number;
  overrides: Override[];
  /** Only from `override`, if a regrade stands for this trial in trends and in the leaderboard: that run. */
  supersededBy?: string;
}

export interface RunOverrides {
  run: string;
  trials: OverriddenTrial[];
  setAside: TestSetAside[];
}

/** A run or a target has these only if the run has an override, or a test that is set aside. */
export interface OverrideFigures {
  /** The number of trials with an override. */
  overridden: number;
  /** The score as grading gave it, on all tests. */
  scoreWithoutOverrides: number | null;
}

export interface OverrideSummary extends OverrideFigures {
  /** The first few of the overridden trials. */
  firstOverridden: OverriddenTrial[];
  setAside: TestSetAside[];
}

const LISTED_TRIALS = 20;
const NAMED_IN_NOTE = 5;

export function overriddenTrial(
  run: Run,
  row: Omit<OverriddenRow, 'overrides'>,
  overrides: Override[],
): OverriddenTrial {
  const { agent, model } = run.targets[row.target] as TargetName;
  const { id: trial, score, originalScore } = row;
  return { trial, test: run.tests[row.test]?.name as string, agent, model, score, originalScore, overrides };
}

export function overridesOf(store: Store, run: Run, limit?: number): RunOverrides {
  return {
    run: run.id,
    trials: overriddenTrials(store, run.id, limit).map((row) => overriddenTrial(run, row, JSON.parse(row.overrides))),
    setAside: [...testsSetAside(store, run.id).values()],
  };
}

/** For a run that has overrides, or tests set aside. `targets` is in the order of the run's. */
export function summarizeOverrides(
  store: Store,
  run: Run,
  cells: CellScores[],
): { run: OverrideSummary; targets: (OverrideFigures & { rate: number | null })[] } {
  const [counts, restored] = [countOverridden(store, run.id), originalCells(store, run.id)];
  const changedTests = new Set(restored.map(({ test }) => test));
  const original = [...cells.filter(({ test, scored }) => scored > 0 && !changedTests.has(test)), ...restored];
  const byTarget = groupBy(original, ({ target }) => [target]);
  const { trials: firstOverridden, setAside } = overridesOf(store, run, LISTED_TRIALS);
  return {
    run: {
      overridden: sum([...counts.values()]),
      scoreWithoutOverrides: meanOverTests(original, 'scoreSum'),
      firstOverridden,
      setAside,
    },
    targets: run.targets.map((_, target) => ({
      overridden: counts.get(target) ?? 0,
      scoreWithoutOverrides: meanOverTests(byTarget.get(target) ?? [], 'scoreSum'),
      rate: meanOverTests(byTarget.get(target) ?? [], 'passSum'),
    })),
  };
}

function meanOverTests(cells: CellScores[], field: 'scoreSum' | 'passSum'): number | null {
  const tests = [...groupBy(cells, ({ test }) => [test]).values()];
  return mean(tests.map((own) => sum(own.map((cell) => cell[field])) / sum(own.map(({ scored }) => scored))));
}

/** For a regrade or a run with `--reuse`: the runs that have overridden or set aside some of the work that it counts. */
export function overridesNotTaken(store: Store, run: Run): string[] {
  const { regradeOf, reuse } = run.origin;
  if (!regradeOf && !reuse) return [];
  const countsHere = ({ test }: TestSetAside): boolean =>
    run.tests.some(({ name }, position) => name === test && !run.setAside?.[position]);
  const sources = regradeOf ? [regradeOf] : reusedFrom(store, run.id).map((source) => source.run);
  const withTestsAside = sources.filter((source) => [...testsSetAside(store, source).values()].some(countsHere));
  return [...new Set([...runsOverridingSameWork(store, run.id), ...withTestsAside])];
}

/** A published page has these notes too, so they give no reason and no name of a check or a person. */
export function overrideNotes(summary: RunSummary, quote: (text: string) => string): string[] {
  const { overridden = 0, firstOverridden = [], setAside = [], overridesNotTaken: others = [], stopping } = summary;
  const named = firstOverridden
    .slice(0, NAMED_IN_NOTE)
    .map(
      ({ trial, originalScore, score }) =>
        `${quote(trial)} from ${formatScore(originalScore)} to ${formatScore(score)}`,
    );
  const more = overridden > named.length ? ` and ${overridden - named.length} more` : '';
  const tests = shortList(
    setAside.map(({ test }) => quote(test)),
    NAMED_IN_NOTE,
  );
  const are = (count: number): string => (count === 1 ? 'is' : 'are');
  return [
    overridden > 0 && `${plural(overridden, 'trial')} ${are(overridden)} overridden: ${named.join(', ')}${more}.`,
    setAside.length > 0 &&
      `${plural(setAside.length, 'test')} ${are(setAside.length)} set aside, and in no figure but cost and tokens: ${tests}.`,
    stopping !== undefined &&
      overridden + setAside.length > 0 &&
      'The stopping rule goes by the original scores of all tests.',
    others.length > 0 &&
      `This run does not take over what is overridden or set aside in ${others.length > 1 ? 'runs' : 'run'} ${shortList(others.map((id) => quote(id)))}.`,
  ].filter((note) => note !== false);
}
