import type { Run, Store, TrialScore } from '@evalfarm/results';
import { agree, cancelTrials, pendingTrials, setWeight, trialScores, unbiasedWeights } from '@evalfarm/results';
import { FIRST_REPEATS } from '@evalfarm/shared';
import type { Stopper, StopperUpdate } from './stopper.ts';

const CELLS_PER_UPDATE = 1000;

/**
 * Runs a cell's later repeats only if its first ones disagree, and weights them so that its mean stays unbiased. The run has
 * the first repeats of every cell, cell by cell, and then the later ones in the same order.
 */
export class AdaptiveRepeats implements Stopper {
  private readonly laterRepeats: number;
  private readonly firstTrials: number;
  /** The cells that may need a decision. */
  private readonly changed: number[];

  constructor(
    private readonly store: Store,
    private readonly run: Run,
  ) {
    const cells = run.trials / run.repeats;
    this.laterRepeats = run.repeats - FIRST_REPEATS;
    this.firstTrials = cells * FIRST_REPEATS;
    this.changed = Array.from({ length: cells }, (_, cell) => cell);
  }

  noteFinished(number: number): void {
    this.changed.push(this.cellOf(number));
  }

  update(): StopperUpdate {
    const cancelled = new Map<number, number>();
    const cells = new Set(this.changed.slice(-CELLS_PER_UPDATE));
    if (cells.size > 0) this.store.transaction(() => this.decideAll(cells, cancelled));
    this.changed.splice(-CELLS_PER_UPDATE);
    return { cancelled, isBehind: this.changed.length > 0 };
  }

  /** Up to the later repeats of the first cell whose first repeats the target has not finished. */
  lastAllowed(target: number): number {
    const [next] = pendingTrials(this.store, this.run.id, target, 0, 1);
    if (!next || next.number > this.firstTrials) return this.run.trials;
    return this.firstTrials + this.cellOf(next.number) * this.laterRepeats;
  }

  private cellOf(number: number): number {
    const isFirst = number <= this.firstTrials;
    return Math.floor(isFirst ? (number - 1) / FIRST_REPEATS : (number - 1 - this.firstTrials) / this.laterRepeats);
  }

  private decideAll(cells: Set<number>, cancelled: Map<number, number>): void {
    const { store, run } = this;
    for (const cell of cells) {
      const first = trialScores(store, run.id, [cell * FIRST_REPEATS + 1, (cell + 1) * FIRST_REPEATS]);
      if (first.some(({ isOpen }) => isOpen)) continue;
      const start = this.firstTrials + cell * this.laterRepeats;
      const laterNumbers: [number, number] = [start + 1, start + this.laterRepeats];
      const { target } = first[0] as TrialScore;
      if (agree(first.map(({ score }) => score)))
        cancelled.set(target, (cancelled.get(target) ?? 0) + cancelTrials(store, run.id, laterNumbers));
      const all = [...first, ...trialScores(store, run.id, laterNumbers)];
      const weights = weightsOf(all);
      for (const trial of all) setWeight(store, run.id, trial.number, weights.get(trial) ?? 1);
    }
  }
}

/** A trial that is left out has the weight 1. */
function weightsOf(cell: TrialScore[]): Map<TrialScore, number> {
  const first = cell.slice(0, FIRST_REPEATS).map(({ score }) => score);
  // An error made the cell go on, whatever its scores were, so their plain mean is unbiased.
  if (first.includes(null)) return new Map();
  // The first repeats alone are unbiased too. A cell that agrees may have later ones from --reuse.
  if (agree(first) || cell.some(({ isOpen }) => isOpen))
    return new Map(cell.slice(FIRST_REPEATS).map((trial) => [trial, 0]));
  const scored = cell.filter(({ score }) => score !== null);
  const weights = unbiasedWeights(scored.map(({ score }) => score as number));
  return new Map(scored.map((trial, index) => [trial, weights[index] as number]));
}
