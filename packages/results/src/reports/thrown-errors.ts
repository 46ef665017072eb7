// A check that throws fails, since the agent's work is the usual cause. If it throws the same error whatever the work,
// the cause is more likely in the check.
import { type CheckResult, doesNothing, groupBy, REFERENCE } from '@evalfarm/shared';
import { type Cell, cellsOf } from '../store/cells.ts';
import type { TrialOutcome } from '../store/outcomes.ts';
import { type Run, specOf } from '../store/runs.ts';
import type { Store } from '../store/store.ts';

export interface Suspicion {
  /** `missing`: the check looked for a file or a server that no agent made. The agents may all be wrong there. */
  kind: 'bug' | 'missing';
  /** The name of the error. */
  threw: string;
}

/** The trials in which one check of one test threw. `threw` and `reason` are those of the first. */
interface Throws {
  test: number;
  threw: string;
  reason: string | null;
  isSame: boolean;
  trials: number;
  problems: Set<{ suspicion?: Suspicion }>;
}

const MISSING = /^(there is no file|nothing listens on port) /;
/** What JavaScript throws at a slip in the check's own code. One target is enough to suspect these. */
const SLIPS = ['ReferenceError', 'TypeError'];

/** A failed assertion is how a check says no. */
export function threwUnexpectedly({ threw }: Pick<CheckResult, 'threw'>): boolean {
  return Boolean(threw) && threw !== 'AssertionError';
}

export class ThrownErrors {
  private readonly byCheck = new Map<string, Throws>();

  constructor(
    private readonly store: Store,
    private readonly run: Run,
  ) {}

  /** `problem` gets a `suspicion` from `markSuspects`, if the check turns out to deserve one. */
  add(
    { test, target }: TrialOutcome,
    { name, threw = '', reason }: CheckResult,
    problem: { suspicion?: Suspicion },
  ): void {
    if (!this.didWork(target) || !threwUnexpectedly({ threw })) return;
    const key = `${test} ${name}`;
    const throws = this.byCheck.get(key) ?? { test, threw, reason, isSame: true, trials: 0, problems: new Set() };
    this.byCheck.set(key, throws);
    throws.isSame &&= throws.threw === threw && throws.reason === reason;
    throws.trials++;
    throws.problems.add(problem);
  }

  markSuspects(): void {
    const same = [...this.byCheck.values()].filter(({ isSame }) => isSame);
    if (same.length === 0) return;
    const scored = cellsOf(this.store, this.run.id).filter(({ target, scored }) => scored > 0 && this.didWork(target));
    const cellsByTest = groupBy(scored, ({ test }) => [test]);
    for (const { test, threw, reason, trials, problems } of same) {
      const cells = cellsByTest.get(test) ?? [];
      const isEveryTrial = trials === cells.reduce((total, cell) => total + cell.scored, 0);
      if (!isEveryTrial || (cells.length < 2 && !SLIPS.includes(threw)) || this.referencePassed(test, cells)) continue;
      for (const problem of problems)
        problem.suspicion = { kind: MISSING.test(reason ?? '') ? 'missing' : 'bug', threw };
    }
  }

  /** Any check may throw on the untouched workspace of `nop`, so that says nothing either way. */
  private didWork(target: number): boolean {
    return !doesNothing(this.run.targets[target]?.agent ?? '');
  }

  /** If the reference was the control and had failed this check too, the worker would have made the agents' trials errors. */
  private referencePassed(test: number, cells: Cell[]): boolean {
    if (cells.some(({ target }) => this.run.targets[target]?.agent === REFERENCE)) return false;
    const spec = specOf(this.store, this.run.tests[test] as Run['tests'][number]);
    return spec?.control === 'always' && spec.solutions.some(({ name }) => name === REFERENCE);
  }
}
