import { basename } from 'node:path';
import { DEFAULT_LIMITS, MAX, UserError } from '@evalfarm/shared';
import { withoutOverrides } from '../reports/trial-record.ts';
import { hasOverrides, saveOverrides, saveSetAside } from '../store/overrides.ts';
import { removeAtOnce } from '../store/run-removal.ts';
import { outlineOf } from '../store/run-totals.ts';
import { RunWriter } from '../store/run-writer.ts';
import { hasRun } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { namedScores } from '../store/trials.ts';
import { readResults } from './read.ts';
import type { ImportedTrial } from './schema.ts';
import { shortKey } from './short-key.ts';
import { StoredOverrides } from './stored-overrides.ts';
import { StoredScores } from './stored-scores.ts';

export interface ImportReport {
  runs: string[];
  /** The runs that were skipped because the store already had them. */
  skipped: string[];
  /** Those of `skipped` that override or set aside other things in the file than in the store. Left out if there are none. */
  overridesDiffer?: string[];
  /** Those of `runs` that replaced an earlier import of only a part of them. */
  completed: string[];
  /** Those of `runs` that came in a bundle, with their work and their code. */
  received: string[];
  /** The runs that have more trials than the file held. */
  partial: { run: string; missing: number }[];
  /** The columns of a CSV file that were not read. */
  ignoredColumns: string[];
  /** This count and those below cover only the runs that were added. */
  trials: number;
  passed: number;
  errors: number;
  models: number;
  tests: number;
}

/**
 * Imports in one transaction. A run that is already in the store is skipped, unless it was imported too and the file
 * completes it.
 */
export function importResults(store: Store, path: string): Promise<ImportReport> {
  return store.longTransaction(async () => {
    const runs = new Map<string, ImportedRun | StoredRun>();
    const counts = { trials: 0, passed: 0, errors: 0 };
    const [models, tests, ignoredColumns] = [new Set<string>(), new Set<string>(), new Set<string>()];
    const add = (run: ImportedRun, trial: ImportedTrial): void => {
      const { model, test, passed, status } = trial.record;
      run.add(trial);
      counts.trials++;
      if (passed) counts.passed++;
      if (status === 'error') counts.errors++;
      if (model !== null) models.add(model);
      tests.add(shortKey(test));
      for (const column of trial.ignoredColumns ?? []) ignoredColumns.add(column);
    };
    for await (const trial of readResults(path)) {
      const { run: id } = trial.record;
      const run = runs.get(id) ?? (hasRun(store, id) ? new StoredRun(store, id) : new ImportedRun(store, trial));
      runs.set(id, run);
      if (run instanceof ImportedRun) add(run, trial);
      else run.compare(trial.record);
    }

    // Only now is it known which runs the file completes, so their trials are read a second time.
    const completed = new Set(
      [...runs].flatMap(([id, run]) => (run instanceof StoredRun && run.isCompleted ? id : [])),
    );
    for await (const trial of completed.size > 0 ? readResults(path) : []) {
      const { run: id } = trial.record;
      if (!completed.has(id)) continue;
      if (runs.get(id) instanceof StoredRun) runs.set(id, new ImportedRun(store, trial));
      add(runs.get(id) as ImportedRun, trial);
    }

    const added = [...runs.values()].filter((run) => run instanceof ImportedRun);
    const overridesDiffer = [...runs].flatMap(([id, run]) =>
      run instanceof StoredRun && run.overrides.differ ? id : [],
    );
    return {
      runs: added.map(({ id }) => id),
      skipped: [...runs.keys()].filter((id) => runs.get(id) instanceof StoredRun),
      ...(overridesDiffer.length > 0 && { overridesDiffer }),
      completed: [...completed],
      received: [],
      partial: added.filter(({ missing }) => missing > 0).map(({ id, missing }) => ({ run: id, missing })),
      ignoredColumns: [...ignoredColumns],
      ...counts,
      models: models.size,
      tests: tests.size,
    };
  });
}

/** A run that both the store and the file have. */
class StoredRun {
  /** Undefined if the run must stay: it was not imported from such a file, or has overrides that would be lost. */
  readonly scores: StoredScores | undefined;
  readonly overrides: StoredOverrides;

  constructor(store: Store, id: string) {
    this.overrides = new StoredOverrides(store, id);
    if (!outlineOf(store, id).origin.importedFrom || hasOverrides(store, id)) return;
    this.scores = new StoredScores();
    for (const trial of namedScores(store, id)) this.scores.add(trial);
  }

  compare(record: ImportedTrial['record']): void {
    this.scores?.compare(record);
    this.overrides.compare(record);
  }

  get isCompleted(): boolean {
    return Boolean(this.scores?.areInFile && this.scores.fileHasMore);
  }
}

/** It replaces a run with its id, and takes over that one's name and labels. */
class ImportedRun {
  private readonly writer: RunWriter;
  private readonly tests = new Map<string, number>();
  private readonly targets = new Map<string, number>();
  private readonly seenTrials = new Set<string>();
  private readonly exportedTrials: number;

  constructor(
    private readonly store: Store,
    { record, file }: ImportedTrial & { file: string },
  ) {
    this.exportedTrials = record.runTrials;
    const { name, labels } = hasRun(store, record.run) ? outlineOf(store, record.run).origin : {};
    const revision = (removeAtOnce(store, record.run) ?? -1) + 1;
    const { runTrials, stoppedBy } = record;
    const origin = { name, labels, importedFrom: basename(file), exportedTrials: runTrials || undefined, stoppedBy };
    this.writer = new RunWriter(store, { id: record.run, createdAt: Date.parse(record.runStarted), origin, revision });
  }

  get id(): string {
    return this.writer.id;
  }

  get missing(): number {
    return this.exportedTrials - this.writer.trials;
  }

  add({ place, record }: ImportedTrial): void {
    const { writer } = this;
    const {
      run,
      runStarted,
      runTrials,
      trial,
      suite,
      test: name,
      tags,
      definition,
      agent,
      agentDefinition,
      model,
      repeat,
      stoppedBy,
      ...rest
    } = withoutOverrides(record);
    const { agentVersion: version, scripted } = rest;
    if (writer.trials >= MAX.trialsPerRun)
      throw new UserError(`${place}: a run holds at most ${MAX.trialsPerRun} trials.`);

    const testKey = shortKey(name);
    const test =
      this.tests.get(testKey) ??
      writer.addTest({ suite, name, tags, definition, spec: '', limits: rest.limits ?? DEFAULT_LIMITS });
    this.tests.set(testKey, test);
    const key = JSON.stringify([agent, model]);
    const target =
      this.targets.get(key) ??
      writer.addTarget({
        agent,
        model,
        scripted,
        modelSpec: null,
        spec: { kind: 'imported', version, definition: agentDefinition ?? undefined },
      });
    this.targets.set(key, target);
    const trialKey = [test, target, repeat].join();
    if (this.seenTrials.has(trialKey))
      throw new UserError(`${place}: repeat ${repeat} of ${name} with ${model ?? agent} is there twice.`);
    this.seenTrials.add(trialKey);

    const id = writer.addImportedTrial(test, target, repeat, rest);
    if (record.overrides) saveOverrides(this.store, id, rest.checks, record.overrides);
    if (record.setAside) saveSetAside(this.store, writer.id, test, record.setAside);
  }
}
