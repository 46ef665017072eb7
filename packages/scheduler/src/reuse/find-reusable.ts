// Finds the stored trials that a plan may take. A trial takes only work with its own identity and repeat number, which a copy
// keeps. So no work serves two repeats, and no score has a say in which work is taken.
import { setImmediate } from 'node:timers/promises';
import {
  estimate,
  findRun,
  hasRun,
  laterGradings,
  type Run,
  type Store,
  type StoredWork,
  sourceRuns,
  storedWork,
  type TargetEstimate,
  type TrialPlace,
  trialPlaces,
} from '@evalfarm/results';
import {
  type BlobHolder,
  blobJson,
  gradingKeyOf,
  groupBy,
  identityOf,
  type PlannedTest,
  type PlanOutline,
  runsInWorker,
  type Target,
  type TargetKey,
  type TestKey,
  targetKeyOf,
  testKeyOf,
  testSpecSchema,
  whyNeverRegradable,
} from '@evalfarm/shared';
import { Choices } from './choices.ts';
import { CurrentConditions, type Recorded } from './current-conditions.ts';
import { differenceOfTargets, differenceOfTests, likenessOf, NOT_RECORDED } from './differences.ts';
import type { Surveyor } from './survey.ts';

export interface ReuseOptions {
  surveyor: Surveyor;
  /** Calls no model, and takes each to answer as it last did. */
  isDryRun?: boolean;
  /** The plan's blobs that the store may lack. */
  blobs?: Pick<BlobHolder, 'get'>;
}

/** A run with nothing to reuse can still tell why not. Only the latest few are read for that. */
const EXPLAINING_RUNS = 10;

/** A test that a stored run and the plan both have. */
interface TestPair {
  /** In the plan. */
  position: number;
  then: PlannedTest;
  now: PlannedTest;
  keys: [then: TestKey, now: TestKey] | undefined;
  /** Set once it is known. Empty if nothing keeps its work from being graded again. */
  whyNotRegradable?: string;
}

/** A target of the plan that is like one of a stored run. */
interface TargetPair {
  position: number;
  then: Target;
  now: Target;
  keys: [then: TargetKey, now: TargetKey];
  difference: string;
}

/** A stored trial with the identity of a planned one. */
interface Candidate {
  id: string;
  trialIndex: number;
  test: TestPair;
  target: TargetPair;
  work: StoredWork;
  /** The trial that graded the work with the plan's checks, if any did. */
  grading: { id: string; work: StoredWork | undefined } | undefined;
}

export function findReusable(store: Store, plan: PlanOutline, options: ReuseOptions): Promise<Choices> {
  return new Finder(store, plan, options).find();
}

/** For a dry run: what each target would reuse, and what its other trials may cost. */
export async function previewReuse(
  store: Store | undefined,
  plan: PlanOutline,
  options: Omit<ReuseOptions, 'isDryRun'>,
): Promise<TargetEstimate[]> {
  const choices = store ? await findReusable(store, plan, { ...options, isDryRun: true }) : new Choices(plan);
  return estimate(plan, store, choices.byTarget());
}

class Finder {
  private readonly choices: Choices;
  private readonly conditions: CurrentConditions;
  private readonly testsByName: Map<string, number>;
  private readonly targetsByLikeness: Map<string, [number, Target][]>;

  constructor(
    private readonly store: Store,
    private readonly plan: PlanOutline,
    private readonly options: ReuseOptions,
  ) {
    this.choices = new Choices(plan);
    this.conditions = new CurrentConditions(options.surveyor, !options.isDryRun);
    this.testsByName = new Map(plan.tests.map(({ name }, position) => [name, position]));
    this.targetsByLikeness = groupBy(plan.targets.entries(), ([, target]) => [likenessOf(target)]);
  }

  async find(): Promise<Choices> {
    const { store } = this;
    let explainingRuns = 0;
    for (const source of sourceRuns(store)) {
      if (source.targets.every((target) => this.openTargetsLike(target).length === 0)) continue;
      await setImmediate();
      if (!hasRun(store, source.id)) continue;
      const run = findRun(store, source.id);
      const [tests, targets] = [this.pairTests(run), this.pairTargets(run)];
      const mayMatch =
        tests.some((test) => test?.keys && test.keys[0].hash === test.keys[1].hash) &&
        targets.flat().some(({ keys }) => keys[0].hash === keys[1].hash);
      if (!mayMatch && (!tests.some(Boolean) || ++explainingRuns > EXPLAINING_RUNS)) continue;
      for (const page of trialPlaces(store, run.id)) {
        await this.consider(
          page.flatMap((trial) => this.candidatesFrom(trial, tests[trial.test], targets[trial.target])),
        );
        await setImmediate();
      }
    }
    return this.choices;
  }

  private openTargetsLike(target: Pick<Target, 'agent' | 'model'>): [number, Target][] {
    return (this.targetsByLikeness.get(likenessOf(target)) ?? []).filter(([position]) => this.choices.isOpen(position));
  }

  private pairTests(run: Run): (TestPair | undefined)[] {
    return run.tests.map((then) => {
      const position = this.testsByName.get(then.name);
      if (position === undefined) return undefined;
      const now = this.plan.tests[position] as PlannedTest;
      const [keyThen, keyNow] = [testKeyOf(then), testKeyOf(now)];
      return { position, then, now, keys: keyThen && keyNow && [keyThen, keyNow] };
    });
  }

  private pairTargets(run: Run): TargetPair[][] {
    return run.targets.map((then) =>
      this.openTargetsLike(then).map(([position, now]) => ({
        ...{ position, then, now, difference: differenceOfTargets(then, now) },
        keys: [targetKeyOf(then), targetKeyOf(now)],
      })),
    );
  }

  /** At most one. Where the stored trial is only like a planned one, this notes how they differ. */
  private candidatesFrom(trial: TrialPlace, test: TestPair | undefined, targets: TargetPair[] = []): Candidate[] {
    const { choices } = this;
    if (!test) return [];
    let candidate: Candidate | undefined;
    for (const target of targets) {
      const trialIndex = choices.trialIndexOf(test.position, target.position, trial.repeat);
      if (trialIndex === undefined || choices.at(trialIndex)?.score) continue;
      if (!hasSameIdentity(test, target)) {
        choices.explain(trialIndex, differenceOfTests(test.then, test.now) ?? target.difference, false);
        continue;
      }
      const work = storedWork(this.store, trial.id);
      if (!work)
        choices.explain(
          trialIndex,
          `the stored trial ${trial.status === 'error' ? 'is an error' : 'was cancelled or did not finish'}`,
          true,
        );
      else if (!work.ranWith) choices.explain(trialIndex, NOT_RECORDED, true);
      else candidate = { id: trial.id, trialIndex, test, target, work, grading: this.gradingOf(trial.id, work, test) };
    }
    return candidate ? [candidate] : [];
  }

  private gradingOf(id: string, work: StoredWork, { then, now }: TestPair): Candidate['grading'] {
    const wanted = gradingKeyOf(now);
    const regrade = laterGradings(this.store, id).find((one) => gradingKeyOf(one) === wanted);
    if (regrade) return { id: regrade.id, work: storedWork(this.store, regrade.id) };
    return gradingKeyOf(then) === wanted ? { id, work } : undefined;
  }

  private async consider(candidates: Candidate[]): Promise<void> {
    const { choices, conditions } = this;
    await conditions.learn(
      candidates.flatMap(({ work, grading, test, target }): Recorded[] => [
        [work.ranWith, target.now.modelSpec],
        [grading?.work?.gradedWith, test.now.judge],
      ]),
    );
    for (const candidate of candidates) {
      const { id, trialIndex, test, target, work, grading } = candidate;
      const gradedWith = grading?.work?.gradedWith;
      const scoreHolds = gradedWith && !conditions.changeSince(gradedWith, { cpus: test.now.limits.cpus });
      const reason = this.whyWorkIsStale(candidate) ?? (scoreHolds ? undefined : this.whyNotRegradable(candidate));
      if (reason) choices.explain(trialIndex, reason, true);
      else
        choices.offer(trialIndex, target.position, {
          work: id,
          score: scoreHolds ? grading?.id : undefined,
          costUsd: work.costUsd,
        });
    }
  }

  private whyWorkIsStale({ work: { ranWith, agentVersion }, test, target }: Candidate): string | undefined {
    const { spec, modelSpec } = target.now;
    if (!ranWith) return NOT_RECORDED;
    if (modelSpec && ranWith.responders.length === 0) return `it is not known who answered for ${modelSpec.id}`;
    // In a fleet that was being upgraded, the worker may have had another version than the plan named.
    if (runsInWorker(spec) && agentVersion !== spec.version) return "the agent's version changed";
    const agent = runsInWorker(spec) ? { kind: spec.kind, version: agentVersion } : undefined;
    return this.conditions.changeSince(ranWith, { cpus: test.now.limits.cpus, agent });
  }

  private whyNotRegradable({ test, work: { snapshots, collected, snapshotTooLarge } }: Candidate): string | undefined {
    test.whyNotRegradable ??= this.whyTestIsNotRegradable(test.then) ?? this.whyTestIsNotRegradable(test.now) ?? '';
    const isStored = collected ? collected.length > 0 : snapshots.length > 0 && !snapshotTooLarge;
    const why = test.whyNotRegradable || (isStored ? undefined : 'its workspace was not stored');
    return why && `the checks or what they ran with changed, and the work cannot be regraded: ${why}`;
  }

  /** A dry run at a server has not sent its specs, and so goes by the stored test alone. */
  private whyTestIsNotRegradable({ spec }: PlannedTest): string | undefined {
    const blob = this.store.blob(spec) ?? this.options.blobs?.get(spec);
    return blob && whyNeverRegradable(testSpecSchema.parse(blobJson(blob)));
  }
}

function hasSameIdentity({ keys }: TestPair, target: TargetPair): boolean {
  return keys !== undefined && identityOf(keys[0], target.keys[0]) === identityOf(keys[1], target.keys[1]);
}
