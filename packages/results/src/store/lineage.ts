// Which runs come before which, for trends, "Since last run", comparisons and baselines alike:
//
// - A run and its regrades grade the same work, so together they are one sweep, with the date of the original run.
// - A regrade stands for the whole sweep. The tests that it left out count as they were last graded before it.
// - A validation is no sweep.
import { type Definition, groupBy, type Limits } from '@evalfarm/shared';
import type { Store } from './store.ts';

export interface Sweep {
  /** The original run and its regrades, oldest first. A target has the same position in each of them. */
  runs: string[];
  createdAt: number;
  isValidation: boolean;
}

/** A test, in the run of a sweep that graded it last. `definition` and `limits` are JSON. */
export interface GradedTest {
  run: string;
  position: number;
  name: string;
  definition: string | null;
  limits: string;
}

export interface InheritedTests {
  run: string;
  tests: string[];
}

/** Oldest first. */
export function listSweeps(store: Store): Sweep[] {
  return withValidations(store).filter(({ isValidation }) => !isValidation);
}

/** The sweeps up to the one that `run` belongs to, oldest first. A validation has none. */
export function sweepsUpTo(store: Store, run: string): Sweep[] {
  const sweeps = listSweeps(store);
  return sweeps.slice(0, sweeps.findIndex(({ runs }) => runs.includes(run)) + 1);
}

/** The sweep or the validation that the run belongs to. */
export function sweepOf(store: Store, run: string): Sweep | undefined {
  return withValidations(store).find(({ runs }) => runs.includes(run));
}

function withValidations(store: Store): Sweep[] {
  const rows = store
    .sql<{ id: string; createdAt: number; regradeOf: string | null; validation: number | null }>(
      `SELECT id, coalesce(origin ->> 'workStartedAt', created_at) AS createdAt,
         origin ->> 'regradeOf' AS regradeOf, origin ->> 'validation' AS validation
       FROM runs ORDER BY created_at, rowid`,
    )
    .all();
  const byRun = new Map<string, Sweep>();
  for (const { id, createdAt, regradeOf, validation } of rows) {
    const sweep = byRun.get(regradeOf ?? '') ?? { runs: [], createdAt, isValidation: Boolean(validation) };
    sweep.runs.push(id);
    // The original may have been pruned. Its regrades still belong together.
    byRun.set(id, sweep).set(regradeOf ?? id, sweep);
  }
  return [...new Set(byRun.values())].sort((a, b) => a.createdAt - b.createdAt);
}

/** Each test of these runs of one sweep, from the latest of them that has it. */
export function gradedTests(store: Store, runs: string[]): GradedTest[] {
  const query = store.sql<GradedTest>(
    'SELECT run, position, name, definition, limits FROM tests WHERE run = ? ORDER BY position',
  );
  return [...new Map(runs.flatMap((run) => query.all(run)).map((test) => [test.name, test])).values()];
}

/** An imported test with no definition has no known limits either: it is stored with the defaults. */
export function identityOf(test: GradedTest): { definition: Definition | null; limits: Limits | null } {
  const definition = JSON.parse(test.definition ?? 'null');
  return { definition, limits: definition && JSON.parse(test.limits) };
}

export function inheritedTests(store: Store, regrade: string): InheritedTests[] {
  const runs = sweepOf(store, regrade)?.runs ?? [];
  const leftOut = gradedTests(store, runs.slice(0, runs.indexOf(regrade) + 1)).filter(({ run }) => run !== regrade);
  return [...groupBy(leftOut, ({ run }) => [run])].map(([run, tests]) => ({
    run,
    tests: tests.map(({ name }) => name),
  }));
}

/** The runs that graded this one's work again, oldest first. */
export function regradesOf(store: Store, run: string): string[] {
  return store.sql<string>("SELECT id FROM runs WHERE origin ->> 'regradeOf' = ? ORDER BY rowid").pluck().all(run);
}

/** The regrades that take the tests which they left out from this run. */
export function runsThatNeed(store: Store, run: string): string[] {
  const mayHaveRegrades = store.sql(
    "SELECT 1 FROM runs WHERE origin ->> 'regradeOf' IN (@run, (SELECT origin ->> 'regradeOf' FROM runs WHERE id = @run))",
  );
  const runs = mayHaveRegrades.get({ run }) ? (sweepOf(store, run)?.runs ?? []) : [];
  return runs
    .slice(runs.indexOf(run) + 1)
    .filter((later) => inheritedTests(store, later).some((from) => from.run === run));
}

/** The later regrade whose scores on this test stand for the sweep, if there is one. */
export function supersedingRun(store: Store, run: string, test: string): string | undefined {
  const runs = sweepOf(store, run)?.runs ?? [];
  return gradedTests(store, runs.slice(runs.indexOf(run) + 1)).find(({ name }) => name === test)?.run;
}
