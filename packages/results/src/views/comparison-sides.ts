// The two sides of a comparison. Each test's mean gives the same difference and interval as its trials' scores, so trials are
// read only for the details of one pair, where some were reused, and with adaptive repeats.
import { agentVersionOf, FIRST_REPEATS, groupBy, type PlannedTest, stoppedBy } from '@evalfarm/shared';
import { describeAgentChanges, describeTestChanges, type TestIdentity } from '../analysis/changes.ts';
import { compareMeans, comparePair, type PairComparison } from '../analysis/compare.ts';
import { type GradedTrial, scoresByTarget, type TargetScores, type TestScores } from '../analysis/target-scores.ts';
import { mean } from '../statistics/scores.ts';
import { hasReusedTrials, type ScoredWork, scoredWorks } from '../store/reused-work.ts';
import { forEachGraded } from '../store/segments/gradings.ts';
import { selectTrials } from '../store/segments/measures.ts';
import { firstModelIds } from '../store/target-history.ts';
import type { RunCache, RunData } from './run-cache.ts';

export type SideTarget = Omit<TargetScores, 'tests'> & { position: number };

interface SideTest extends TestIdentity {
  name: string;
  /** The run that graded it, and its position there. */
  data: RunData;
  position: number;
}

function targetsOf({ store, run, measures }: RunData): SideTarget[] {
  const cannotRun = run.origin.cannotRun?.map(({ test }) => test);
  const models = run.targets.map(({ model }, position) => ({ model, position }));
  const modelIds = firstModelIds(store, run.id, models, measures);
  return run.targets.map(({ agent, agentDefinition, model, spec }, position) => ({
    agent,
    agentVersion: agentVersionOf(spec),
    agentDefinition,
    model,
    modelId: modelIds[position],
    cannotRun,
    position,
  }));
}

function testsOf(data: RunData, only?: Set<string>): SideTest[] {
  return data.run.tests.flatMap(({ name, definition, limits }, position) =>
    // An imported test with no definition is stored with the default limits, which it may not have had.
    only?.has(name) === false ? [] : { name, definition, limits: definition && limits, data, position },
  );
}

function isAdaptive({ run }: RunData): boolean {
  return stoppedBy(run.origin) === 'adaptive-repeats';
}

/** The scored trials that a comparison counts. With adaptive repeats, those are the first ones, which every test has. */
function comparedWorks(data: RunData, target: number): ScoredWork[] {
  const { store, run, measures } = data;
  const lastRepeat = isAdaptive(data) ? FIRST_REPEATS : Number.POSITIVE_INFINITY;
  const all = scoredWorks(store, run.id, selectTrials(measures, { target, having: 'scored' }));
  return all.filter(({ test, repeat }) => repeat <= lastRepeat && !run.setAside?.[test]);
}

/** A run's own tests and, for a regrade, those that it left out. */
export class Side {
  readonly tests: SideTest[];
  /** For each run that graded any of `tests`: their indexes there, by their positions in that run. */
  private readonly parts = new Map<RunData, Map<number, number>>();

  constructor(
    cache: RunCache,
    readonly data: RunData,
  ) {
    const inherited = data.run.inherited.flatMap(({ run, tests }) => testsOf(cache.of(run), new Set(tests)));
    this.tests = [...inherited, ...testsOf(data)];
    for (const [index, test] of this.tests.entries())
      this.parts.set(test.data, (this.parts.get(test.data) ?? new Map()).set(test.position, index));
  }

  get hasReused(): boolean {
    return [...this.parts.keys()].some(({ store, id }) => hasReusedTrials(store, id));
  }

  /** The named target, or all of them. */
  targets(name?: string): SideTarget[] {
    const all = this.data.memo(targetsOf);
    return name === undefined ? all : [all[this.data.targetPosition(name)] as SideTarget];
  }

  /** The target's mean on each of `tests`, or NaN. */
  means(target: number): Float64Array {
    const means = new Float64Array(this.tests.length).fill(Number.NaN);
    for (const [data, indexes] of this.parts) {
      const setMean = (test: number, score: number): void => {
        const index = indexes.get(test);
        if (index !== undefined) means[index] = score;
      };
      if (!isAdaptive(data)) data.table.forEachScore(target, setMean);
      else
        for (const [test, trials] of groupBy(comparedWorks(data, target), ({ test }) => [test]))
          setMean(test, mean(trials.map(({ score }) => score)) as number);
    }
    return means;
  }

  /** With each trial's score, the checks, and the limits that were applied. */
  async withDetails(target: SideTarget): Promise<TargetScores> {
    const tests = this.testScores(target);
    for (const [data, indexes] of this.parts) {
      const trials: GradedTrial[] = [];
      const compared = isAdaptive(data) && new Set(comparedWorks(data, target.position).map(({ number }) => number));
      forEachGraded(data.store, data.id, (trial) => {
        if (compared && !compared.has(trial.number)) return;
        if (trial.target === target.position && indexes.has(trial.test)) trials.push(data.gradedTrial(trial));
      });
      const [detailed] = await scoresByTarget(trials);
      for (const [name, test] of detailed?.tests ?? []) tests.set(name, test);
    }
    return { ...target, tests };
  }

  /** With each trial's score, and whose work it is. */
  withWorks(target: SideTarget): TargetScores {
    const tests = this.testScores(target);
    for (const [data, indexes] of this.parts) {
      const works = comparedWorks(data, target.position).filter(({ test }) => indexes.has(test));
      for (const [test, trials] of groupBy(works, ({ test }) => [test])) {
        const known = tests.get((data.run.tests[test] as PlannedTest).name) as TestScores;
        known.scores = trials.map(({ score }) => score);
        known.works = trials.map(({ work }) => work);
        known.hasReused = trials.some(({ isReused }) => isReused);
      }
    }
    return { ...target, tests };
  }

  /** The run whose page has this test. */
  runOf(test: string): string {
    return (this.tests.find(({ name }) => name === test)?.data ?? this.data).id;
  }

  private testScores({ position: target }: SideTarget): Map<string, TestScores> {
    const means = this.means(target);
    const checks: TestScores['checks'] = new Map();
    const tests = new Map<string, TestScores>();
    for (const [index, { name, definition, limits, data, position }] of this.tests.entries()) {
      if (data.table.find(position, target) === undefined) continue;
      const score = means[index] as number;
      tests.set(name, { scores: Number.isNaN(score) ? [] : [score], checks, definition, limits });
    }
    return tests;
  }
}

export type PairSummary = Omit<PairComparison, 'flips' | 'changed' | 'leftOut'> & { changedTests: string[] };

interface TestMatch {
  name: string;
  /** Indexes in each side's `tests`. */
  inA: number;
  inB: number;
  isChanged: boolean;
}

/** Two sides, with their tests matched once for all their targets. */
export class Sides {
  private readonly matches: TestMatch[];
  private readonly mayShareTrials: boolean;

  constructor(
    readonly a: Side,
    readonly b: Side,
  ) {
    const indexes = new Map(a.tests.map(({ name }, index) => [name, index]));
    this.matches = b.tests.flatMap((test, inB) => {
      const inA = indexes.get(test.name);
      if (inA === undefined) return [];
      return { name: test.name, inA, inB, isChanged: describeTestChanges(a.tests[inA] as SideTest, test).length > 0 };
    });
    this.mayShareTrials = a.hasReused || b.hasReused;
  }

  /** The two targets' means on the tests that both have a score on, and those of the tests that differ between the sides. */
  shared(targetA: number, targetB: number): { a: number[]; b: number[]; changedTests: string[] } {
    const [meansOfA, meansOfB] = [this.a.means(targetA), this.b.means(targetB)];
    const shared: ReturnType<Sides['shared']> = { a: [], b: [], changedTests: [] };
    for (const { name, inA, inB, isChanged } of this.matches) {
      const a = meansOfA[inA] as number;
      const b = meansOfB[inB] as number;
      if (Number.isNaN(a + b)) continue;
      shared.a.push(a);
      shared.b.push(b);
      if (isChanged) shared.changedTests.push(name);
    }
    return shared;
  }

  compare(a: SideTarget, b: SideTarget): PairSummary {
    if (this.mayShareTrials) {
      const pair = comparePair(this.a.withWorks(a), this.b.withWorks(b));
      return { ...pair, changedTests: pair.changed.map(({ test }) => test) };
    }
    const shared = this.shared(a.position, b.position);
    return {
      ...compareMeans([a, shared.a], [b, shared.b]),
      agentChanges: describeAgentChanges(a, b),
      changedTests: shared.changedTests,
    };
  }
}
