import { setImmediate } from 'node:timers/promises';
import type { Origin } from '@evalfarm/shared';
import type { ImportReport } from '../import/import.ts';
import { StoredOverrides } from '../import/stored-overrides.ts';
import { StoredScores } from '../import/stored-scores.ts';
import { hasOverrides, testsSetAside } from '../store/overrides.ts';
import { allRunIds, copyRun, openSnapshot } from '../store/run-rows.ts';
import { outlineOf, totalsOf } from '../store/run-totals.ts';
import { findRun, hasRun } from '../store/runs.ts';
import { inBackground } from '../store/steps.ts';
import type { Store } from '../store/store.ts';
import { namedScores } from '../store/trials.ts';

const SCORES_PER_TURN = 2000;

/**
 * Copies the runs of a bundle, which `readBundle` has read, into the store. Each appears whole or not at all, and the
 * store's other writers go on meanwhile. `file` is the bundle's name.
 */
export async function importBundle(store: Store, bundle: Store, file: string): Promise<ImportReport> {
  const [runs, skipped, completed]: [string[], string[], string[]] = [[], [], []];
  const overridesDiffer: string[] = [];
  for (const run of allRunIds(bundle)) {
    using lock = hasRun(store, run) ? store.locks.tryLockRun(run) : store.locks.lockRun(run);
    const stored = hasRun(store, run) ? outlineOf(store, run).origin : undefined;
    const origin = receivedOrigin(outlineOf(bundle, run).origin, file);
    if (stored && !(lock && (await completes(store, stored, bundle, run)))) {
      skipped.push(run);
      if (await hasOtherOverrides(store, bundle, run)) overridesDiffer.push(run);
      continue;
    }
    const own = stored && { name: stored.name ?? origin.name, labels: stored.labels ?? origin.labels };
    await inBackground(store, copyRun(bundle, store, run, { ...origin, ...own }));
    runs.push(run);
    if (stored) completed.push(run);
  }
  const differing = overridesDiffer.length > 0 && { overridesDiffer };
  return { runs, skipped, ...differing, completed, ignoredColumns: [], ...(await figuresOf(bundle, runs)) };
}

/** The sender's folders mean nothing here, and a file must not choose where evalfarm loads code or writes patches. */
function receivedOrigin({ project: _, suites, sweep, ...origin }: Origin, file: string): Origin {
  if (origin.importedFrom) return origin;
  return {
    ...origin,
    suites: suites && { names: suites.names, cwd: '' },
    sweep: sweep && { ...sweep, cwd: '' },
    receivedFrom: file,
  };
}

/** Whether the stored run came from a file too, and the bundle has all its scores, and more scores or their work. */
async function completes(store: Store, origin: Origin, bundle: Store, run: string): Promise<boolean> {
  if (!origin.importedFrom && !origin.receivedFrom) return false;
  // Replacing the run would lose these.
  if (hasOverrides(store, run)) return false;
  using snapshot = openSnapshot(store);
  const scores = new StoredScores();
  await forEachInTurns(namedScores(snapshot, run), (trial) => scores.add(trial));
  await forEachInTurns(namedScores(bundle, run), (trial) => scores.compare(trial));
  const addsWork = Boolean(origin.importedFrom) && !outlineOf(bundle, run).origin.importedFrom;
  return scores.areInFile && (scores.fileHasMore || addsWork);
}

async function hasOtherOverrides(store: Store, bundle: Store, run: string): Promise<boolean> {
  if (!hasOverrides(store, run) && !hasOverrides(bundle, run)) return false;
  const stored = new StoredOverrides(store, run);
  const setAside = new Map([...testsSetAside(bundle, run).values()].map((one) => [one.test, one]));
  await forEachInTurns(namedScores(bundle, run), ({ overrides, ...trial }) =>
    stored.compare({
      ...trial,
      overrides: overrides ? JSON.parse(overrides) : undefined,
      setAside: setAside.get(trial.test),
    }),
  );
  return stored.differ;
}

async function forEachInTurns<Item>(items: Iterable<Item>, visit: (item: Item) => void): Promise<void> {
  let count = 0;
  for (const item of items) {
    visit(item);
    if (++count % SCORES_PER_TURN === 0) await setImmediate();
  }
}

type Figures = Omit<ImportReport, 'runs' | 'skipped' | 'completed' | 'ignoredColumns'>;

async function figuresOf(bundle: Store, runs: string[]): Promise<Figures> {
  const figures: Figures = { received: [], partial: [], trials: 0, passed: 0, errors: 0, models: 0, tests: 0 };
  const [models, tests] = [new Set<string>(), new Set<string>()];
  for (const id of runs) {
    await setImmediate();
    const [run, { passed, errors }] = [findRun(bundle, id), totalsOf(bundle, id)];
    const missing = (run.origin.exportedTrials ?? 0) - run.trials;
    if (missing > 0) figures.partial.push({ run: id, missing });
    if (!run.origin.importedFrom) figures.received.push(id);
    figures.trials += run.trials;
    figures.passed += passed;
    figures.errors += errors;
    for (const { model } of run.targets) if (model !== null) models.add(model);
    for (const { name } of run.tests) tests.add(name);
  }
  return { ...figures, models: models.size, tests: tests.size };
}
