import type { Decision, Origin, Plan, PlannedTest, PlanOutline, Target } from '@evalfarm/shared';
import {
  agentDefinitionOf,
  agentSpecSchema,
  type BlobHash,
  blobJson,
  groupBy,
  limitsSchema,
  modelSpecSchema,
  newRunId,
  onceForEach,
  type TestSpec,
  testSpecSchema,
  UserError,
} from '@evalfarm/shared';
import { FAIL_TO_PASS, SWEBENCH_TAG } from '@evalfarm/shared/patch';
import type { StopCause } from '@evalfarm/shared/run-state';
import { type InheritedTests, inheritedTests } from './lineage.ts';
import { testsSetAside } from './overrides.ts';
import { IS_SWEEP, resolveRun } from './run-names.ts';
import { RunWriter } from './run-writer.ts';
import { allAtOnce, type Steps } from './steps.ts';
import type { Store } from './store.ts';
import { trialOrder } from './trial-order.ts';

export interface Run {
  id: string;
  createdAt: number;
  repeats: number;
  budgetUsd: number | null;
  origin: Origin;
  tests: PlannedTest[];
  /** `scripted` is set once the mock provider has answered for a target. */
  targets: (Target & { scripted: boolean; agentDefinition: string | null })[];
  trials: number;
  /** For a regrade: the tests that it left out, and the runs that graded them last. */
  inherited: InheritedTests[];
  /** The suites that hold SWE-bench instances, if there are any. */
  sweBenchSuites?: string[];
  /** The tests that are set aside, if there are any, by their position. */
  setAside?: Record<number, Decision>;
}

/** Stores a small run in one transaction. `storeRun` is for a run of any size. */
export function createRun(store: Store, plan: Plan, budgetUsd?: number): Run {
  return store.transaction(() => {
    const writer = new RunWriter(store, { id: newRunId(), createdAt: Date.now(), budgetUsd, origin: plan.origin });
    const hashes = [...plan.blobs.keys()];
    store.putBlobs(hashes.map((hash) => [hash, plan.blobs.get(hash) as Buffer]));
    writer.addBlobs(hashes);
    return findRun(store, allAtOnce(writePlan(writer, plan)));
  });
}

/** Returns the run's id. */
export function* writePlan(
  writer: RunWriter,
  plan: PlanOutline,
  imageOf: (test: PlannedTest) => string | undefined = () => undefined,
): Steps<string> {
  const images: (string | undefined)[] = [];
  for (const target of plan.targets) writer.addTarget(target);
  for (const test of plan.tests) {
    writer.addTest(test);
    images.push(imageOf(test));
    yield;
  }
  for (const [test, target, repeat] of trialOrder(plan, images)) {
    writer.addTrial(test, target, repeat);
    yield;
  }
  return writer.id;
}

/** Whether there is a run with exactly this id or, without `id`, a latest run. */
export function hasRun(store: Store, id?: string): boolean {
  const found =
    id === undefined
      ? store.sql(`SELECT 1 FROM runs WHERE ${IS_SWEEP}`).get()
      : store.sql('SELECT 1 FROM runs WHERE id = ?').get(id);
  return found !== undefined;
}

/**
 * The run that `given` stands for or, without it, the latest run that is not a validation. Throws if there is none.
 * A caller that has just stored the run gives its `tests`, so that they are not in memory twice.
 */
export function findRun(store: Store, given?: string, tests?: PlannedTest[]): Run {
  const row = store
    .sql<Pick<Run, 'id' | 'createdAt' | 'repeats' | 'budgetUsd' | 'trials'> & { origin: string | null }>(
      `SELECT id, created_at AS createdAt, repeats, budget_usd AS budgetUsd, origin,
         coalesce((SELECT max(number) FROM trials WHERE run = runs.id), 0) AS trials
       FROM runs WHERE id = ?`,
    )
    .get(resolveRun(store, given));
  if (!row) throw new UserError(`Run ${given} has just been deleted.`);
  const origin: Origin = JSON.parse(row.origin ?? '{}');
  const planned = tests ?? testsOf(store, row.id);
  const sweBenchSuites = sweBenchSuitesOf(store, row.id, planned);
  const setAside = Array.from(testsSetAside(store, row.id), ([position, { test: _, ...decision }]) => [
    position,
    decision,
  ]);
  return {
    ...row,
    origin,
    tests: planned,
    ...(sweBenchSuites.length > 0 && { sweBenchSuites }),
    ...(setAside.length > 0 && { setAside: Object.fromEntries(setAside) }),
    targets: targetsOf(store, row.id),
    inherited: origin.regradeOf ? inheritedTests(store, row.id) : [],
  };
}

function testsOf(store: Store, run: string): PlannedTest[] {
  const query = store.sql<Record<keyof PlannedTest, string>>(
    'SELECT suite, name, tags, spec, limits, definition, judge FROM tests WHERE run = ? ORDER BY position',
  );
  const suiteOf = onceForEach((suite) => suite);
  const tagsOf = onceForEach<string[]>(JSON.parse);
  const limitsOf = onceForEach((json) => limitsSchema.parse(JSON.parse(json)));
  const judgeOf = onceForEach((json) => modelSpecSchema.parse(JSON.parse(json)));
  return Array.from(query.iterate(run), ({ suite, name, tags, spec, limits, definition, judge }) => {
    const test = {
      suite: suiteOf(suite),
      name,
      tags: tagsOf(tags),
      spec,
      limits: limitsOf(limits),
      definition: JSON.parse(definition),
    };
    return judge ? { ...test, judge: judgeOf(judge) } : test;
  });
}

/** A file of rows holds only instances or none, so one test of each suite is read, and only if it has their tag. */
function sweBenchSuitesOf(store: Store, run: string, tests: PlannedTest[]): string[] {
  const tagged = groupBy(tests, ({ suite, tags }) => (tags.includes(SWEBENCH_TAG) ? [suite] : []));
  return [...tagged].flatMap(([suite, [first]]) => {
    const spec = specOf(store, first as PlannedTest);
    return (spec ? spec.gradesPatch : hasImportedInstance(store, run, suite)) ? suite : [];
  });
}

/** An imported test has no spec, so the names of its checks tell. */
function hasImportedInstance(store: Store, run: string, suite: string): boolean {
  const source = `SELECT given.record ->> '$.checks[0].name' FROM trials t CROSS JOIN given ON given.trial = t.id
    CROSS JOIN tests ON tests.run = t.run AND tests.position = t.test
    WHERE t.run = ? AND t.status = 'scored' AND tests.suite = ? LIMIT 1`;
  return store.sql<string | null>(source).pluck().get(run, suite) === FAIL_TO_PASS;
}

function targetsOf(store: Store, run: string): Run['targets'] {
  return store
    .sql<{ agent: string; model: string | null; spec: string; modelSpec: string | null; scripted: number }>(
      'SELECT agent, model, spec, model_spec AS modelSpec, scripted FROM targets WHERE run = ? ORDER BY position',
    )
    .all(run)
    .map((row) => ({ ...row, spec: agentSpecSchema.parse(JSON.parse(row.spec)) }))
    .map(({ agent, model, spec, modelSpec, scripted }) => ({
      agent,
      model,
      spec,
      agentDefinition: agentDefinitionOf(spec),
      modelSpec: modelSpec === null ? null : modelSpecSchema.parse(JSON.parse(modelSpec)),
      scripted: scripted === 1,
    }));
}

/** The test's full spec. Undefined for an imported test, which has none. */
export function specOf(store: Store, { spec }: PlannedTest): TestSpec | undefined {
  const blob = store.blob(spec);
  return blob && testSpecSchema.parse(blobJson(blob));
}

export function planBlobHashes(store: Store, run: string): BlobHash[] {
  return store.sql<BlobHash>('SELECT hash FROM plan_blobs WHERE run = ?').pluck().all(run);
}

export function planBlobBytes(store: Store, run: string): number {
  const source = 'SELECT total(length(bytes)) AS bytes FROM plan_blobs JOIN blobs USING (hash) WHERE run = ?';
  return store.sql<{ bytes: number }>(source).get(run)?.bytes ?? 0;
}

/** If nothing replaces this, the process died while it scheduled the run, so it is saved with that as the cause. */
export function saveActivity(store: Store, run: string, json: string): void {
  store.sql("UPDATE runs SET activity = json_set(?, '$.stopCause', 'killed') WHERE id = ?").run(json, run);
}

/** It takes the place of the run's activity, until the run goes on. */
export function saveStopCause(store: Store, run: string, stopCause: StopCause): void {
  store.sql('UPDATE runs SET activity = ? WHERE id = ?').run(JSON.stringify({ stopCause }), run);
}

export function savedActivity(store: Store, run: string): string | null | undefined {
  return store.sql<{ activity: string | null }>('SELECT activity FROM runs WHERE id = ?').get(run)?.activity;
}
