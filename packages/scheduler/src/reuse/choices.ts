import type { PlanOutline, ReuseReason, TargetReuse } from '@evalfarm/shared';

/** Stored work for one trial of a plan. */
export interface Choice {
  /** The trial that has the work. */
  work: string;
  /** The trial whose score still holds: that one, or a regrade of it. Without one, the work is graded again. */
  score: string | undefined;
  costUsd: number | null;
}

const EXAMPLE_TESTS = 3;

/** For each trial of a plan, what it takes from the store, or why it cannot. Trials are indexed cell by cell. */
export class Choices {
  private readonly chosen: (Choice | undefined)[];
  private readonly reasons: (string | undefined)[];
  /** Whether the reason is about a trial with the same identity, which says more than one about a similar trial. */
  private readonly isExact: Uint8Array;
  /** By test and target: the cell's position, plus one. */
  private readonly cellAt: Uint32Array;
  private readonly firstTrialOfCell: Uint32Array;
  private readonly seenCells: Uint8Array;
  /** For each target, how many of its trials have no score to take. */
  private readonly open: number[];

  constructor(private readonly plan: PlanOutline) {
    const { tests, targets, cells } = plan;
    this.cellAt = new Uint32Array(tests.length * targets.length);
    this.firstTrialOfCell = new Uint32Array(cells.length);
    this.seenCells = new Uint8Array(cells.length);
    this.open = targets.map(() => 0);
    let trials = 0;
    for (const [index, { test, target, repeats }] of cells.entries()) {
      this.cellAt[test * targets.length + target] = index + 1;
      this.firstTrialOfCell[index] = trials;
      this.open[target] = (this.open[target] ?? 0) + repeats;
      trials += repeats;
    }
    [this.chosen, this.reasons, this.isExact] = [new Array(trials), new Array(trials), new Uint8Array(trials)];
  }

  /** Undefined if the plan has no such trial. It notes that the store has a trial of the cell. */
  trialIndexOf(test: number, target: number, repeat: number): number | undefined {
    const cell = (this.cellAt[test * this.plan.targets.length + target] ?? 0) - 1;
    if (cell < 0) return undefined;
    this.seenCells[cell] = 1;
    return repeat <= (this.plan.cells[cell]?.repeats ?? 0)
      ? (this.firstTrialOfCell[cell] ?? 0) + repeat - 1
      : undefined;
  }

  at(trialIndex: number): Choice | undefined {
    return this.chosen[trialIndex];
  }

  isOpen(target: number): boolean {
    return (this.open[target] ?? 0) > 0;
  }

  /** The first offer stands, unless it needs grading and a later one does not. */
  offer(trialIndex: number, target: number, choice: Choice): void {
    const before = this.chosen[trialIndex];
    if (before && (before.score || !choice.score)) return;
    this.chosen[trialIndex] = choice;
    if (choice.score) this.open[target] = (this.open[target] ?? 0) - 1;
  }

  explain(trialIndex: number, reason: string, isExact: boolean): void {
    if (this.reasons[trialIndex] && (this.isExact[trialIndex] || !isExact)) return;
    [this.reasons[trialIndex], this.isExact[trialIndex]] = [reason, Number(isExact)];
  }

  /** In the order of the plan's targets. */
  byTarget(): TargetReuse[] {
    const { tests, targets, cells } = this.plan;
    const seenTargets = new Set(cells.flatMap(({ target }, cell) => (this.seenCells[cell] ? target : [])));
    const totals = targets.map(() => ({ reused: 0, regraded: 0, usd: 0, reasons: new Map<string, ReuseReason>() }));
    for (const [cell, { test, target, repeats }] of cells.entries()) {
      const total = totals[target] as (typeof totals)[number];
      const what = this.seenCells[cell] ? 'repeat' : seenTargets.has(target) ? 'test' : 'target';
      const first = this.firstTrialOfCell[cell] ?? 0;
      for (let trialIndex = first; trialIndex < first + repeats; trialIndex++) {
        const choice = this.chosen[trialIndex];
        if (choice) {
          total[choice.score ? 'reused' : 'regraded']++;
          total.usd += choice.costUsd ?? Number.NaN;
        } else {
          const reason = this.reasons[trialIndex] ?? `the ${what} is new`;
          addReason(total.reasons, { reason, trials: 1, tests: [tests[test]?.name ?? ''] });
        }
      }
    }
    return totals.map(({ reused, regraded, usd, reasons }) => ({
      ...{ reused, regraded, savedUsd: Number.isNaN(usd) ? null : usd },
      reasons: mergeReasons([...reasons.values()]),
    }));
  }
}

/** The commonest reason first. */
export function mergeReasons(reasons: ReuseReason[]): ReuseReason[] {
  const merged = new Map<string, ReuseReason>();
  for (const one of reasons) addReason(merged, one);
  return [...merged.values()].sort((a, b) => b.trials - a.trials);
}

function addReason(to: Map<string, ReuseReason>, { reason, trials, tests }: ReuseReason): void {
  const total = to.get(reason) ?? { reason, trials: 0, tests: [] };
  to.set(reason, total);
  total.trials += trials;
  for (const test of tests)
    if (total.tests.length < EXAMPLE_TESTS && !total.tests.includes(test)) total.tests.push(test);
}
