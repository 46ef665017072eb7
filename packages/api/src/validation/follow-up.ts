// After the tests' own solutions, a validation may run more: tests that are derived from the stored ones.
import { BlobSpool, type Run, type Store, type StoredTrial, trialsOf } from '@evalfarm/results';
import { Planner, type PlanOptions } from '@evalfarm/scheduler';
import { BlobSet, groupBy, type Plan, type PlannedTest, REFERENCE, type Target } from '@evalfarm/shared';
import type { LoadedTest } from '@evalfarm/suites';
import type { TestValidation } from './types.ts';

/** One test's part of a finished run. */
export interface TestTrials {
  stored: PlannedTest;
  trialsBy(agent: string): StoredTrial[];
}

/** A test whose own solutions have run. */
export interface ValidatedTest extends TestTrials {
  validation: TestValidation;
  /** Reads the spec from the store, so that not all of them are in memory at once. */
  load(): LoadedTest;
}

export interface ValidationFarm {
  store: Store;
  planOptions: PlanOptions;
  onMessage(message: string): void;
  /** Runs the plan as a validation, and waits. */
  run(plan: Plan, budget?: number): Promise<Run>;
}

/** By the tests' positions. */
export function trialsByTest(store: Store, run: Run): TestTrials[] {
  const byCell = groupBy(trialsOf(store, run.id), ({ test, target }) => [`${test} ${run.targets[target]?.agent}`]);
  return run.tests.map((stored, position) => ({
    stored,
    trialsBy: (agent) => byCell.get(`${position} ${agent}`) ?? [],
  }));
}

export function hasPassed({ result }: StoredTrial): boolean {
  return result?.outcome.status === 'scored' && result.outcome.passed;
}

export function failedCheck({ result }: StoredTrial): string | null {
  const checks = result?.outcome.status === 'scored' ? result.outcome.checks : [];
  return checks.find(({ score }) => score < 1)?.name ?? null;
}

/** Why a trial has no score. Undefined if it has one. */
export function whyUnscored({ result }: StoredTrial): string | undefined {
  if (result?.outcome.status === 'scored') return undefined;
  if (result?.outcome.status === 'error') return result.outcome.message;
  return 'it did not finish, since the run was stopped or its budget was spent';
}

/** Why nothing can be learnt from faulty versions of this test's reference. Undefined if something can. */
export function whyReferenceIsUnfit({ trialsBy }: TestTrials): string | undefined {
  const trials = trialsBy(REFERENCE);
  if (trials.length === 0) return 'it has no reference';
  return trials.every(hasPassed) ? undefined : 'its reference does not pass';
}

/** Plans and runs one more run of a validation. */
export class FollowUp {
  private readonly blobs = new BlobSpool();
  private readonly planner: Planner;
  private readonly targets = new Map<string, Target>();
  private readonly cells: { agents: Set<string>; repeats: number }[] = [];

  /** `agentBlobs` are those of the targets. */
  constructor(
    private readonly farm: ValidationFarm,
    agentBlobs = new BlobSet(),
  ) {
    this.planner = new Planner({ ...farm.planOptions, control: 'when-broken' }, this.blobs, () => true);
    this.planner.keep([...agentBlobs.keys()], agentBlobs);
  }

  /** The test's blobs are in `own` or in the store. Returns its position. */
  add(test: LoadedTest, targets: Target[], { repeats = 1, own }: { repeats?: number; own?: BlobSet } = {}): number {
    this.planner.add({ test, blobs: { get: (hash) => own?.get(hash) ?? this.farm.store.blob(hash) } });
    for (const target of targets) this.targets.set(target.agent, target);
    return this.cells.push({ agents: new Set(targets.map(({ agent }) => agent)), repeats }) - 1;
  }

  /** Starts no run if no test was added. */
  async run(budget?: number): Promise<{ id: string | null; tests: TestTrials[] }> {
    const { farm, cells } = this;
    if (cells.length === 0) return { id: null, tests: [] };
    const repeatsOf = (test: number, { agent }: Target): number =>
      cells[test]?.agents.has(agent) ? cells[test].repeats : 0;
    const plan = this.planner.finish([...this.targets.values()], undefined, repeatsOf);
    const repeats = cells.reduce((most, cell) => Math.max(most, cell.repeats), 1);
    const run = await farm.run({ ...plan, repeats, notices: [] }, budget);
    return { id: run.id, tests: trialsByTest(farm.store, run) };
  }

  [Symbol.dispose](): void {
    this.blobs[Symbol.dispose]();
  }
}
