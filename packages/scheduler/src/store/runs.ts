import {
  agentSpecSchema,
  type BlobHash,
  limitsSchema,
  modelSpecSchema,
  newRunId,
  trialId,
  UserError,
  unknownName,
} from '@evalfarm/shared';
import type { Layout, Plan, PlannedTest } from '../plan.ts';
import type { Target } from '../targets/targets.ts';
import type { Store } from './store.ts';

export interface Run {
  id: string;
  createdAt: number;
  repeats: number;
  budgetUsd: number | null;
  tests: PlannedTest[];
  /** `scripted` is set once the mock provider has answered for a target. */
  targets: (Target & { scripted: boolean })[];
}

export function createRun(store: Store, plan: Plan, budgetUsd?: number): Run {
  return store.transaction(() => {
    store.putBlobs(plan.blobs);
    return insertRun(store, plan, [...plan.blobs.keys()], budgetUsd);
  });
}

/**
 * For a plan whose blobs are in the store.
 * Trials are numbered by repeat, then test, then target, so a run that is cut short covers the targets evenly.
 */
export function insertRun(store: Store, plan: Layout, blobs: BlobHash[], budgetUsd?: number): Run {
  const id = newRunId();
  store.transaction(() => {
    store
      .sql('INSERT INTO runs (id, created_at, repeats, budget_usd) VALUES (?, ?, ?, ?)')
      .run(id, Date.now(), plan.repeats, budgetUsd ?? null);
    for (const hash of new Set(blobs)) store.sql('INSERT INTO plan_blobs VALUES (?, ?)').run(id, hash);
    for (const [position, { suite, name, tags, spec, limits }] of plan.tests.entries()) {
      store
        .sql('INSERT INTO tests VALUES (?, ?, ?, ?, ?, ?, ?)')
        .run(id, position, suite, name, JSON.stringify(tags), spec, JSON.stringify(limits));
    }
    for (const [position, { agent, model, spec, modelSpec }] of plan.targets.entries()) {
      store
        .sql('INSERT INTO targets (run, position, agent, model, spec, model_spec) VALUES (?, ?, ?, ?, ?, ?)')
        .run(id, position, agent, model, JSON.stringify(spec), modelSpec && JSON.stringify(modelSpec));
    }
    const insert = store.sql('INSERT INTO trials (id, run, number, test, target, repeat) VALUES (?, ?, ?, ?, ?, ?)');
    let number = 0;
    for (let repeat = 1; repeat <= plan.repeats; repeat++) {
      for (const { test, target, repeats } of plan.cells) {
        if (repeat <= repeats) insert.run(trialId(id, ++number), id, number, test, target, repeat);
      }
    }
  });
  return findRun(store, id);
}

/** Without an id, the latest. */
export function findRun(store: Store, id?: string): Run {
  const row = store
    .sql<Omit<Run, 'tests' | 'targets'>>(
      'SELECT id, created_at AS createdAt, repeats, budget_usd AS budgetUsd FROM runs WHERE id = coalesce(?, id) ORDER BY rowid DESC LIMIT 1',
    )
    .get(id ?? null);
  if (row) return { ...row, tests: testsOf(store, row.id), targets: targetsOf(store, row.id) };
  if (id === undefined) throw new UserError(`There are no runs in ${store.folder}. Start one with "evalfarm run".`);
  const latest = store.sql<{ id: string }>('SELECT id FROM runs ORDER BY rowid DESC').all();
  throw unknownName(
    'run',
    id,
    latest.map((run) => run.id),
  );
}

function testsOf(store: Store, run: string): PlannedTest[] {
  return store
    .sql<Record<keyof PlannedTest, string>>(
      'SELECT suite, name, tags, spec, limits FROM tests WHERE run = ? ORDER BY position',
    )
    .all(run)
    .map((row) => ({ ...row, tags: JSON.parse(row.tags), limits: limitsSchema.parse(JSON.parse(row.limits)) }));
}

function targetsOf(store: Store, run: string): Run['targets'] {
  return store
    .sql<{ agent: string; model: string | null; spec: string; modelSpec: string | null; scripted: number }>(
      'SELECT agent, model, spec, model_spec AS modelSpec, scripted FROM targets WHERE run = ? ORDER BY position',
    )
    .all(run)
    .map(({ agent, model, spec, modelSpec, scripted }) => ({
      agent,
      model,
      spec: agentSpecSchema.parse(JSON.parse(spec)),
      modelSpec: modelSpec === null ? null : modelSpecSchema.parse(JSON.parse(modelSpec)),
      scripted: scripted === 1,
    }));
}

export function planBlobHashes(store: Store, run: string): BlobHash[] {
  return store
    .sql<{ hash: string }>('SELECT hash FROM plan_blobs WHERE run = ?')
    .all(run)
    .map(({ hash }) => hash);
}

export function planBlobBytes(store: Store, run: string): number {
  const source = 'SELECT total(length(bytes)) AS bytes FROM plan_blobs JOIN blobs USING (hash) WHERE run = ?';
  return store.sql<{ bytes: number }>(source).get(run)?.bytes ?? 0;
}

export function saveActivity(store: Store, run: string, json: string): void {
  store.sql('UPDATE runs SET activity = ? WHERE id = ?').run(json, run);
}

export function savedActivity(store: Store, run: string): string | null | undefined {
  return store.sql<{ activity: string | null }>('SELECT activity FROM runs WHERE id = ?').get(run)?.activity;
}
