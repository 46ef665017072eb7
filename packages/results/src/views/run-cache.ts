import { setImmediate } from 'node:timers/promises';
import { agentVersionOf, groupBy, MAX, unknownName, withoutVersion } from '@evalfarm/shared';
import { LRUCache } from 'lru-cache';
import { type GradedTrial, targetId } from '../analysis/target-scores.ts';
import { type Cell, cellsOf } from '../store/cells.ts';
import { type OutcomeFilter, type TrialOutcome, trialOutcomes } from '../store/outcomes.ts';
import { resolveRun } from '../store/run-names.ts';
import { type RunTotals, revisionOf, storeRevisionOf, totalsOf } from '../store/run-totals.ts';
import { findRun, type Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';

/** Reading this many trials takes some tens of milliseconds. */
const TRIALS_PER_BATCH = 2000;

/** One revision of a run, with a cache of the values computed from it. */
export class RunData {
  readonly revision: string;
  readonly totals: RunTotals;
  private readonly memoized = new Map<unknown, unknown>();

  constructor(
    readonly store: Store,
    readonly id: string,
  ) {
    this.revision = revisionOf(store, id);
    this.totals = totalsOf(store, id);
  }

  /**
   * Calls `compute` once and caches the result. The function is the cache key, so pass the same one each time, not a
   * new closure.
   */
  memo<Value>(compute: (data: RunData) => Value): Value {
    if (!this.memoized.has(compute)) this.memoized.set(compute, compute(this));
    return this.memoized.get(compute) as Value;
  }

  get run(): Run {
    return this.memo(runOf);
  }

  get cells(): Cell[] {
    return this.memo(allCells);
  }

  cellsOfTest(test: number): Cell[] {
    return this.memo(cellsByTest).get(test) ?? [];
  }

  get targetNames(): string[] {
    return this.run.targets.map(targetId);
  }

  testPosition(name: string): number {
    return positionIn(
      this.run.tests.map((test) => test.name),
      name,
      'test',
    );
  }

  /** A trend names a target without its agent's version, where it has had several. */
  targetPosition(name: string): number {
    const plain = this.run.targets.map(({ agent, model }) => targetId({ agent: withoutVersion(agent), model }));
    return positionIn(
      !this.targetNames.includes(name) && plain.includes(name) ? plain : this.targetNames,
      name,
      'target',
    );
  }

  /** Reads outcomes in batches, and lets other requests run between batches. */
  async *outcomeBatches(filter: OutcomeFilter, target?: number): AsyncGenerator<TrialOutcome[]> {
    for (let first = 1; first <= this.run.trials; first += TRIALS_PER_BATCH) {
      yield [...trialOutcomes(this.store, this.id, filter, { target, numbers: [first, first + TRIALS_PER_BATCH - 1] })];
      await setImmediate();
    }
  }

  /** The finished trials of one target or of all, in the form that comparisons and audits need. */
  async *gradedTrials(only?: number): AsyncGenerator<GradedTrial> {
    const { tests, targets } = this.run;
    for await (const batch of this.outcomeBatches('finished', only)) {
      for (const { id, test, target, score, checks, limits, calledTool } of batch) {
        const { name, definition } = tests[test] as Run['tests'][number];
        const { agent, agentDefinition, model, spec } = targets[target] as Run['targets'][number];
        const agentVersion = agentVersionOf(spec);
        yield {
          trial: id,
          test: name,
          agent,
          agentVersion,
          agentDefinition,
          model,
          score,
          checks,
          definition,
          limits,
          calledTool,
        };
      }
    }
  }
}

const runOf = ({ store, id }: RunData): Run => findRun(store, id);
const allCells = ({ store, id }: RunData): Cell[] => cellsOf(store, id);
const cellsByTest = ({ cells }: RunData): Map<number, Cell[]> => groupBy(cells, ({ test }) => [test]);

function positionIn(names: string[], name: string, what: string): number {
  if (!names.includes(name)) throw unknownName(what, name, names);
  return names.indexOf(name);
}

/** Caches each run's `RunData` until the run changes. */
export class RunCache {
  private readonly entries = new LRUCache<string, RunData>({
    maxSize: MAX.trialsPerRun + 1,
    sizeCalculation: ({ totals }) => totals.total + 1,
  });

  constructor(readonly store: Store) {}

  /** Changes whenever a run changes, is added or is removed. */
  get storeRevision(): string {
    return storeRevisionOf(this.store);
  }

  of(given: string): RunData {
    const id = resolveRun(this.store, given);
    const known = this.entries.get(id);
    const data = known?.revision === revisionOf(this.store, id) ? known : new RunData(this.store, id);
    this.entries.set(id, data);
    return data;
  }
}
