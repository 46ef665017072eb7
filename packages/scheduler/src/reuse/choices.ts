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

/** For each trial of a plan, what it takes from the store, or why it cannot. A **slot** is a trial's position in here. */
export class Choices {
  private readonly chosen: (Choice | undefined)[];
  private readonly reasons: (string | undefined)[];
  /** Whether the reason is about a trial with the same identity, which says more than one about a similar trial. */
  private readonly isExact: Uint8Array;
  /** By test and target: the cell's position, plus one. */
  private readonly cellAt: Uint32Array;
  private readonly firstSlots: Uint32Array;
  private readonly seenCells: Uint8Array;
  /** For each target, how many of its trials have no score to take. */
  private readonly open: number[];

  constructor(private readonly plan: PlanOutline) {
    const { tests, targets, cells } = plan;
    this.cellAt = new Uint32Array(tests.length * targets.length);
    this.firstSlots = new Uint32Array(cells.length);
    this.seenCells = new Uint8Array(cells.length);
    this.open = targets.map(() => 0);
    let slots = 0;
    for (const [index, { test, target, repeats }] of cells.entries()) {
      this.cellAt[test * targets.length + target] = index + 1;
      this.firstSlots[index] = slots;
      this.open[target] = (this.open[target] ?? 0) + repeats;
      slots += repeats;
    }
    [this.chosen, this.reasons, this.isExact] = [new Array(slots), new Array(slots), new Uint8Array(slots)];
  }

  /** Undefined if the plan has no such trial. It notes that the store has a trial of the cell. */
  slotOf(test: number, target: number, repeat: number): number | undefined {
    const cell = (this.cellAt[test * this.plan.targets.length + target] ?? 0) - 1;
    if (cell < 0) return undefined;
    this.seenCells[cell] = 1;
    return repeat <= (this.plan.cells[cell]?.repeats ?? 0) ? (this.firstSlots[cell] ?? 0) + repeat - 1 : undefined;
  }

  at(slot: number): Choice | undefined {
    return this.chosen[slot];
  }

  isOpen(target: number): boolean {
    return (this.open[target] ?? 0) > 0;
  }

  /** The first offer stands, unless it needs grading and a later one does not. */
  offer(slot: number, target: number, choice: Choice): void {
    const before = this.chosen[slot];
    if (before && (before.score || !choice.score)) return;
    this.chosen[slot] = choice;
    if (choice.score) this.open[target] = (this.open[target] ?? 0) - 1;
  }

  explain(slot: number, reason: string, isExact: boolean): void {
    if (this.reasons[slot] && (this.isExact[slot] || !isExact)) return;
    [this.reasons[slot], this.isExact[slot]] = [reason, Number(isExact)];
  }

  /** In the order of the plan's targets. */
  byTarget(): TargetReuse[] {
    const { tests, targets, cells } = this.plan;
    const seenTargets = new Set(cells.flatMap(({ target }, cell) => (this.seenCells[cell] ? target : [])));
    const totals = targets.map(() => ({ reused: 0, regraded: 0, usd: 0, reasons: new Map<string, ReuseReason>() }));
    for (const [cell, { test, target, repeats }] of cells.entries()) {
      const total = totals[target] as (typeof totals)[number];
      const what = this.seenCells[cell] ? 'repeat' : seenTargets.has(target) ? 'test' : 'target';
      for (let slot = this.firstSlots[cell] ?? 0, end = slot + repeats; slot < end; slot++) {
        const choice = this.chosen[slot];
        if (choice) {
          total[choice.score ? 'reused' : 'regraded']++;
          total.usd += choice.costUsd ?? Number.NaN;
        } else {
          const reason = this.reasons[slot] ?? `the ${what} is new`;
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
