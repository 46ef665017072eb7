import { type BlobHash, trialId } from '@evalfarm/shared';
import type { Origin, PlannedTest } from '../plan.ts';
import type { Target } from '../targets/targets.ts';
import type { Store } from './store.ts';

/** Writes a new run piece by piece, inside its caller's transaction. */
export class RunWriter {
  readonly id: string;
  private readonly counts = { tests: 0, targets: 0, trials: 0, repeats: 0 };

  constructor(
    private readonly store: Store,
    { id, createdAt, budgetUsd, origin = {} }: { id: string; createdAt: number; budgetUsd?: number; origin?: Origin },
  ) {
    this.id = id;
    store
      .sql('INSERT INTO runs (id, created_at, repeats, budget_usd, origin) VALUES (?, ?, 0, ?, ?)')
      .run(id, createdAt, budgetUsd ?? null, JSON.stringify(origin));
  }

  get trials(): number {
    return this.counts.trials;
  }

  /** Those that its jobs will need. */
  addBlobs(hashes: BlobHash[]): void {
    for (const hash of hashes) this.store.sql('INSERT OR IGNORE INTO plan_blobs VALUES (?, ?)').run(this.id, hash);
  }

  /** Gives its position. */
  addTest({ suite, name, tags, spec, limits, definition }: PlannedTest): number {
    const json = [tags, limits, definition ?? null].map((value) => JSON.stringify(value));
    this.store
      .sql(
        'INSERT INTO tests (run, position, suite, name, spec, tags, limits, definition) VALUES (?, ?, ?, ?, ?, ?, ?, ?)',
      )
      .run(this.id, this.counts.tests, suite, name, spec, ...json);
    return this.counts.tests++;
  }

  /** Gives its position. */
  addTarget({ agent, model, spec, modelSpec, scripted = false }: Target & { scripted?: boolean }): number {
    this.store
      .sql('INSERT INTO targets VALUES (?, ?, ?, ?, ?, ?, ?)')
      .run(
        this.id,
        this.counts.targets,
        agent,
        model,
        JSON.stringify(spec),
        modelSpec && JSON.stringify(modelSpec),
        Number(scripted),
      );
    return this.counts.targets++;
  }

  /** Gives its id. */
  addTrial(test: number, target: number, repeat: number): string {
    const { store, counts } = this;
    const number = ++counts.trials;
    const id = trialId(this.id, number);
    store
      .sql('INSERT INTO trials (id, run, number, test, target, repeat) VALUES (?, ?, ?, ?, ?, ?)')
      .run(id, this.id, number, test, target, repeat);
    if (repeat > counts.repeats) store.sql('UPDATE runs SET repeats = ? WHERE id = ?').run(repeat, this.id);
    counts.repeats = Math.max(counts.repeats, repeat);
    return id;
  }
}
