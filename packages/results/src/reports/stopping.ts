// What a run's stopping rule decided, and what that saved.
import { groupBy, type RuleOf, type StoppingRule, type StoppingState, stoppedBy } from '@evalfarm/shared';
import type { TargetName } from '../analysis/target-scores.ts';
import { sum } from '../statistics/scores.ts';
import type { Cell } from '../store/cells.ts';
import type { Run } from '../store/runs.ts';
import { type Tally, unfinished } from './tally.ts';

export interface Savings {
  /** The trials that the rule cancelled. */
  savedTrials: number;
  /** What they would have cost, at each target's mean cost for a trial. Null if a price is unknown. */
  savedUsd: number | null;
}

export interface StoppingSummary extends Savings {
  rule: StoppingRule['kind'];
  /** For the rule `width`. */
  width?: number;
}

export interface Contender extends TargetName {
  /** `tied`: it was not beaten by the last block, and neither were enough of the others. */
  standing: 'racing' | 'won' | 'tied' | 'dropped';
  /** The blocks that it has raced. A block is one repeat of one test. */
  blocks: number;
  beatenBy: TargetName[];
  /** How far the evidence has come towards dropping it, from 0 to 1. */
  evidence: number;
}

export interface RaceSummary extends Savings, Omit<RuleOf<'race'>, 'kind'> {
  /** Null in a tie, before the end, and in a race for more than one place. */
  winner: TargetName | null;
  /** The `best` targets, once all the others are beaten. */
  winners: TargetName[];
  result: 'won' | 'tie' | 'undecided';
  blocks: number;
  totalBlocks: number;
  /** In the order of the run's targets. */
  targets: Contender[];
  /** The targets that are left and have more errors than scores. With any, there is no tie. */
  mostlyErrors: TargetName[];
}

/** Whether a rule has ended the target with these figures early. Adaptive repeats leave out no test. */
export function isPartial(
  { origin, tests, repeats, setAside = {} }: Run,
  { passed, failed, errors, unneeded }: Tally,
): boolean {
  if ((stoppedBy(origin) ?? 'adaptive-repeats') === 'adaptive-repeats') return false;
  return origin.stopping
    ? unneeded > 0
    : passed + failed + errors < (tests.length - Object.keys(setAside).length) * repeats;
}

export function stoppingSummary(rule: StoppingRule, cells: Cell[]): StoppingSummary {
  return { rule: rule.kind, ...(rule.kind === 'width' && { width: rule.width }), ...savingsOf(cells) };
}

export function raceSummary(run: Run, rule: RuleOf<'race'>, state: StoppingState, cells: Cell[]): RaceSummary {
  const { best, confidence, seed } = rule;
  const nameOf = (target: number): TargetName => {
    const { agent, model } = run.targets[target] as TargetName;
    return { agent, model };
  };
  const stops = new Map(state.stops.map((stop) => [stop.target, stop]));
  const winners = state.stops.filter(({ beatenBy }) => beatenBy.length === 0).map(({ target }) => nameOf(target));
  const isComplete = cells.every((cell) => unfinished(cell) === 0);
  const mostlyErrors = [...groupBy(cells, ({ target }) => (stops.has(target) ? [] : [target]))]
    .filter(([, own]) => sum(own.map(({ errors, scored }) => errors - scored)) > 0)
    .map(([target]) => nameOf(target));
  const result = winners.length > 0 ? 'won' : isComplete && mostlyErrors.length === 0 ? 'tie' : 'undecided';
  const targets = run.targets.map((_, target): Contender => {
    const stop = stops.get(target);
    const unstopped = result === 'tie' ? 'tied' : 'racing';
    return {
      ...nameOf(target),
      standing: stop ? (stop.beatenBy.length > 0 ? 'dropped' : 'won') : unstopped,
      blocks: stop?.afterBlocks ?? state.blocks,
      beatenBy: stop?.beatenBy.map(nameOf) ?? [],
      evidence: state.evidence?.[target] ?? 0,
    };
  });
  return {
    winner: (best === 1 && winners[0]) || null,
    winners,
    result,
    ...{ best, confidence, seed },
    blocks: state.blocks,
    totalBlocks: run.tests.length * run.repeats,
    targets,
    mostlyErrors,
    ...savingsOf(cells),
  };
}

function savingsOf(cells: Cell[]): Savings {
  const targets = [...groupBy(cells, ({ target }) => [target]).values()].map((own) => {
    const total = (field: 'unneeded' | 'scored' | 'scoredCostUsd'): number => sum(own.map((cell) => cell[field]));
    const trials = total('unneeded');
    const isKnown = trials === 0 || own.every(({ workCostUsd }) => workCostUsd !== null);
    return { trials, usd: isKnown ? (trials * total('scoredCostUsd')) / Math.max(1, total('scored')) : Number.NaN };
  });
  const savedUsd = sum(targets.map(({ usd }) => usd));
  return { savedTrials: sum(targets.map(({ trials }) => trials)), savedUsd: Number.isNaN(savedUsd) ? null : savedUsd };
}
