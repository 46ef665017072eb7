import { agentVersionOf, MAX, trialId, unknownName } from '@evalfarm/shared';
import { LRUCache } from 'lru-cache';
import { type GradedTrial, targetId, targetIdWithoutVersion } from '../analysis/target-scores.ts';
import type { RunProgress } from '../reports/next-steps.ts';
import { CellTable } from '../store/cell-table.ts';
import { resolveRun } from '../store/run-names.ts';
import { type RunTotals, revisionOf, storeRevisionOf, totalsOf } from '../store/run-totals.ts';
import { findRun, type Run } from '../store/runs.ts';
import type { BriefTrial } from '../store/segments/gradings.ts';
import { type Measures, measuresOf } from '../store/segments/measures.ts';
import type { Store } from '../store/store.ts';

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

  get measures(): Measures[] {
    return this.memo(allMeasures);
  }

  get table(): CellTable {
    return this.memo(tableOf);
  }

  get progress(): RunProgress {
    return { ...this.totals, run: this.id, budgetUsd: this.run.budgetUsd };
  }

  get targetNames(): string[] {
    return this.run.targets.map(targetId);
  }

  testPosition(name: string): number {
    const names = this.run.tests.map((test) => test.name);
    return positionIn(names, name, 'test');
  }

  /** A trend names a target without its agent's version, where it has had several. */
  targetPosition(name: string): number {
    const [whole, plain] = [this.targetNames, this.run.targets.map(targetIdWithoutVersion)];
    return positionIn(!whole.includes(name) && plain.includes(name) ? plain : whole, name, 'target');
  }

  /** In the form that comparisons need. */
  gradedTrial({ number, test, target, grading }: BriefTrial): GradedTrial {
    const { name, definition } = this.run.tests[test] as Run['tests'][number];
    const { agent, agentDefinition, model, spec } = this.run.targets[target] as Run['targets'][number];
    const { score, checks, limits } = grading;
    const [trial, agentVersion] = [trialId(this.id, number), agentVersionOf(spec)];
    return { trial, test: name, agent, agentVersion, agentDefinition, model, score, checks, definition, limits };
  }
}

const runOf = ({ store, id }: RunData): Run => findRun(store, id);
const allMeasures = ({ store, id }: RunData): Measures[] => [...measuresOf(store, id)];
const tableOf = ({ store, id, measures }: RunData): CellTable => new CellTable(store, id, measures);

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
