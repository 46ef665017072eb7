import {
  agentVersionOf,
  type CannotRun,
  groupBy,
  isModelFreeAgent,
  judgeOf,
  modelLabel,
  type ShownFacts,
  type StoppingRule,
  shownFacts,
  stoppedBy,
} from '@evalfarm/shared';
import { isInstance } from '@evalfarm/shared/patch';
import { type Interval, mean, passAtK, passHatK } from '../statistics/scores.ts';
import { CellTable } from '../store/cell-table.ts';
import { type Cell, cellsByTarget } from '../store/cells.ts';
import { regradesOf } from '../store/lineage.ts';
import { hasOverrides } from '../store/overrides.ts';
import type { Run } from '../store/runs.ts';
import { stoppingStateOf } from '../store/stopping.ts';
import type { Store } from '../store/store.ts';
import { firstFlagged, unusualEndings } from '../store/unusual-trials.ts';
import { type OverrideFigures, type OverrideSummary, overridesNotTaken, summarizeOverrides } from './overrides.ts';
import { type Ranking, rank, type ScoredTests, scoredTestsOf } from './ranking.ts';
import { type ReuseSummary, reuseSummary } from './reuse.ts';
import { isPartial, type RaceSummary, raceSummary, type StoppingSummary, stoppingSummary } from './stopping.ts';
import { RunningTally, type Tally, tally } from './tally.ts';
import { type Trust, trustOf } from './trust.ts';

export interface TargetSummary extends Tally, Partial<OverrideFigures> {
  agent: string;
  agentVersion: string | null;
  model: string | null;
  /** The mock provider answered, so the results say nothing about a real model. */
  scripted: boolean;
  /**
   * The target is a control, not a real agent: one of the tests' own solutions, or `nop`. Unrelated to `--baseline`.
   */
  baseline: boolean;
  /**
   * The target's ranking on the tests that every ranked target has a score on. Null for a target with no score at all,
   * and for one that a race dropped.
   */
  shared: Ranking | null;
  /**
   * Only in a run of SWE-bench instances: the mean of each one's pass rate. `shared` is then about this, and not about
   * the score.
   */
  resolved?: {
    rate: number | null;
    interval: Interval | null;
    rateWithErrorsAsZero: number | null;
    rateWithFlaggedAsZero: number | null;
    rateWithoutOverrides?: number | null;
  };
  /** The model was offered tools, on tests that need more than an answer, and failed without ever calling one. */
  neverCalledTool: boolean;
  /** A stopping rule ended the target early, so its figures cover only a part of its trials. */
  partial: boolean;
  passAtK: Record<string, number | null>;
  passHatK: Record<string, number | null>;
  tags: Record<string, Tally>;
  trust: Trust;
}

export interface RunSummary extends Tally, ShownFacts, Partial<OverrideSummary> {
  run: string;
  /** The run whose work this one graded again. */
  regradeOf: string | null;
  /** The runs that graded this one's work again, oldest first. */
  regrades: string[];
  /** For an imported run: how many of its trials were missing from the file. */
  notImported: number;
  /** The selected tests that were left out. No figure counts them. */
  cannotRun: CannotRun[];
  budgetUsd: number | null;
  /** The model that judged the rubrics, with its settings. */
  judge: string | null;
  sharedTests: number;
  /** Only if some trials have an integrity flag: the ids of the first few. */
  firstFlagged?: string[];
  /** The kind of stopping rule that chose the trials, in this run or in the one that it regrades or was imported from. */
  stoppedBy?: StoppingRule['kind'];
  /** Only in a run with a stopping rule. */
  stopping?: StoppingSummary;
  race?: RaceSummary;
  /** Only in a run with `--reuse`. */
  reuse?: ReuseSummary;
  /** Only if it has regraded or reused work that other runs override or set aside: those runs. */
  overridesNotTaken?: string[];
  trust: Trust;
  targets: TargetSummary[];
}

const NAMED_FLAGGED = 10;
const DEFAULT_KS = [1, 2, 3, 4, 5, 10];

export function summarize(
  store: Store,
  run: Run,
  ks?: number[],
  cellsOfTarget = cellsByTarget(new CellTable(store, run.id)),
): RunSummary {
  const endings = unusualEndings(store, run.id);
  const wanted = ks ?? [...DEFAULT_KS.filter((k) => k < run.repeats), run.repeats];
  const isSweBench = run.tests.every((test) => isInstance(run, test));
  const [rule, ruleKind] = [run.origin.stopping, stoppedBy(run.origin)];
  const isOverridden = hasOverrides(store, run.id);
  // Only a stopping rule and overrides need all the cells at once.
  const keptCells = rule || isOverridden ? run.targets.map((_, position) => cellsOfTarget(position)) : [];
  const cells = keptCells.flat();
  const race = rule?.kind === 'race' ? raceSummary(run, rule, stoppingStateOf(store, run.id), cells) : undefined;
  const overrides = isOverridden ? summarizeOverrides(store, run, cells) : undefined;
  const notTaken = overridesNotTaken(store, run);
  const overall = new RunningTally();
  const ranked: ScoredTests[] = [];
  const targets = run.targets.map(({ agent, model, scripted, spec }, position): TargetSummary => {
    const targetCells = keptCells[position] ?? cellsOfTarget(position);
    overall.add(targetCells);
    // A target that was dropped early would leave few tests to rank the others on.
    if (race?.targets[position]?.standing !== 'dropped')
      ranked.push(scoredTestsOf(position, isSweBench ? allOrNothing(targetCells) : targetCells));
    // With adaptive repeats, the tests that have k trials are those that vary.
    const repeated = ruleKind === 'adaptive-repeats' ? [] : targetCells;
    const byK = (chance: typeof passAtK): Record<string, number | null> =>
      Object.fromEntries(
        wanted.map((k) => [
          k,
          mean(repeated.filter(({ scored }) => scored >= k).map((cell) => chance(cell.scored, cell.passed, k))),
        ]),
      );
    const byTag = groupBy(targetCells, ({ test }) => (run.setAside?.[test] ? [] : (run.tests[test]?.tags ?? [])));
    const figures = tally(targetCells);
    const { rate: rateWithoutOverrides, ...overrideFigures } = overrides?.targets[position] ?? {};
    return {
      agent,
      agentVersion: agentVersionOf(spec),
      model,
      scripted,
      baseline: spec.kind === 'solution' || isModelFreeAgent(agent),
      ...figures,
      ...overrideFigures,
      ...(isSweBench && { resolved: { ...resolvedOf(targetCells), ...(overrides && { rateWithoutOverrides }) } }),
      shared: null,
      neverCalledTool:
        targetCells.some(({ calledTool, passed, scored }) => calledTool === 0 && passed < scored) &&
        !targetCells.some(({ calledTool }) => calledTool === 1),
      partial: isPartial(run, figures),
      passAtK: byK(passAtK),
      passHatK: byK(passHatK),
      tags: Object.fromEntries([...byTag].map(([tag, tagged]) => [tag, tally(tagged)])),
      trust: trustOf(
        figures,
        endings.filter(({ target }) => target === position),
      ),
    };
  });
  const { sharedTests, rankings } = rank(ranked);
  for (const [position, ranking] of rankings) (targets[position] as TargetSummary).shared = ranking;
  const [figures, judge] = [overall.result(), judgeOf(run)];
  return {
    run: run.id,
    ...shownFacts(run.origin),
    ...figures,
    regradeOf: run.origin.regradeOf ?? null,
    regrades: regradesOf(store, run.id),
    notImported: Math.max(0, (run.origin.exportedTrials ?? 0) - run.trials),
    cannotRun: run.origin.cannotRun ?? [],
    budgetUsd: run.budgetUsd,
    judge: judge ? modelLabel(judge.id, judge.settings) : null,
    sharedTests,
    ...(figures.flagged > 0 && { firstFlagged: firstFlagged(store, run.id, NAMED_FLAGGED) }),
    ...(ruleKind && { stoppedBy: ruleKind }),
    ...(rule && { stopping: stoppingSummary(rule, cells) }),
    ...(race && { race }),
    ...(run.origin.reuse && { reuse: reuseSummary(store, run.id, run.origin.reuse.reasons) }),
    ...overrides?.run,
    ...(notTaken.length > 0 && { overridesNotTaken: notTaken }),
    trust: trustOf(figures, endings),
    targets,
  };
}

export function allOrNothing(cells: Cell[]): Cell[] {
  return cells.map((cell) => ({ ...cell, scoreSum: cell.passSum, flaggedScoreSum: cell.flaggedPassSum }));
}

function resolvedOf(cells: Cell[]): NonNullable<TargetSummary['resolved']> {
  const { score, interval, scoreWithErrorsAsZero, scoreWithFlaggedAsZero } = tally(allOrNothing(cells));
  return {
    rate: score,
    interval,
    rateWithErrorsAsZero: scoreWithErrorsAsZero,
    rateWithFlaggedAsZero: scoreWithFlaggedAsZero,
  };
}
