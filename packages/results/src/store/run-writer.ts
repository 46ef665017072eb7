import type { Ended, Flag, Origin, PlannedTest, Target } from '@evalfarm/shared';
import { type BlobHash, NO_USAGE, type RegradeSource, trialId, type Usage } from '@evalfarm/shared';
import type { Store } from './store.ts';
import type { TrialRow, TrialStatus } from './trials.ts';

interface ImportedMetrics {
  status: TrialStatus;
  workCostUsd: number | null;
  score: number | null;
  passed: boolean | null;
  costUsd: number | null;
  judgeCostUsd: number | null;
  calledTool: boolean | null;
  durationMs: number | null;
  turns: number | null;
  usage: Usage | null;
  totalUsage?: Usage;
  ended: Ended | null;
  attempts: number;
  flags: Flag[];
  unneeded?: boolean;
  weight?: number;
  workOf?: string;
  reused?: boolean;
}

interface NewRun {
  id: string;
  createdAt: number;
  budgetUsd?: number;
  origin?: Origin;
  /** For a run that replaces one with the same id: a higher revision than that one had. */
  revision?: number;
  /** The run's own row is left for `publish`. See `RunDraft`. */
  isDraft?: boolean;
}

/** Inserts a new run with its tests, targets and trials. The caller provides the transaction. */
export class RunWriter {
  readonly id: string;
  private readonly counts = { tests: 0, targets: 0, trials: 0, repeats: 0 };

  constructor(
    private readonly store: Store,
    private readonly run: NewRun,
  ) {
    this.id = run.id;
    if (!run.isDraft) this.publish();
  }

  /** Inserts the run's own row, through which readers find the rest. */
  publish(createdAt = this.run.createdAt): void {
    const { id, budgetUsd, origin = {}, revision = 0 } = this.run;
    this.store
      .sql('INSERT INTO runs (id, created_at, repeats, budget_usd, origin, revision) VALUES (?, ?, ?, ?, ?, ?)')
      .run(id, createdAt, this.counts.repeats, budgetUsd ?? null, JSON.stringify(origin), revision);
  }

  get trials(): number {
    return this.counts.trials;
  }

  /** Records the blobs that the run's jobs will need. */
  addBlobs(hashes: BlobHash[]): void {
    for (const hash of hashes) this.store.sql('INSERT OR IGNORE INTO plan_blobs VALUES (?, ?)').run(this.id, hash);
  }

  /** Returns the test's position in the run. */
  addTest({ suite, name, tags, spec, limits, definition, judge }: PlannedTest): number {
    const json = [tags, limits, definition ?? null].map((value) => JSON.stringify(value));
    this.store
      .sql(
        'INSERT INTO tests (run, position, suite, name, spec, tags, limits, definition, judge) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)',
      )
      .run(this.id, this.counts.tests, suite, name, spec, ...json, judge ? JSON.stringify(judge) : null);
    return this.counts.tests++;
  }

  /** Returns the target's position in the run. */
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

  /** Returns the trial's id. */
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

  /** Adds a trial that runs no agent, and grades the work of `original`, which is in `source`, again. */
  addRegradeTrial(test: number, original: TrialRow, source: RegradeSource): void {
    const id = this.addTrial(test, original.target, original.repeat);
    this.store
      .sql(
        `UPDATE trials SET (regrade_of, earlier_cost_usd, retried, weight, work_of, work_at, reuse) =
           (SELECT id, cost_usd + earlier_cost_usd, retried, weight, coalesce(work_of, id), work_at, reuse FROM trials WHERE id = ?)
         WHERE id = ?`,
      )
      .run(original.id, id);
    this.store.sql('INSERT INTO given (trial, source) VALUES (?, ?)').run(id, JSON.stringify(source));
  }

  /**
   * Adds a trial that ran elsewhere. Its other `fields` are stored as JSON, and the values that reports aggregate are also
   * copied to their columns. Returns its id.
   */
  addImportedTrial(
    test: number,
    target: number,
    repeat: number,
    { status, workCostUsd, ...fields }: ImportedMetrics,
  ): string {
    const id = this.addTrial(test, target, repeat);
    const { score, passed, costUsd, judgeCostUsd, durationMs, turns, usage, ended, attempts, calledTool } = fields;
    const earlierCostUsd = workCostUsd === null ? null : workCostUsd - (costUsd ?? 0);
    const ifScored = [Number(passed), durationMs, turns, ended, calledTool === null ? null : Number(calledTool)].map(
      (value) => (status === 'scored' ? value : null),
    );
    const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, estimated } =
      fields.totalUsage ?? usage ?? NO_USAGE;
    const tokens = [inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens].map(Math.round);
    this.store
      .sql(
        `UPDATE trials SET status = ?, score = ?, cost_usd = ?, earlier_cost_usd = ?, judge_cost_usd = ?, retried = ?,
           passed = ?, duration_ms = ?, turns = ?, ended = ?, called_tool = ?,
           input_tokens = ?, output_tokens = ?, cache_read_tokens = ?, cache_write_tokens = ?, estimated = ?, weight = ?,
           unneeded = ?, work_of = ?, reuse = ?, flagged = ?
         WHERE id = ?`,
      )
      .run(
        status,
        score,
        costUsd,
        earlierCostUsd,
        judgeCostUsd,
        Number(attempts > 1),
        ...ifScored,
        ...tokens,
        Number(estimated),
        fields.weight ?? 1,
        Number(fields.unneeded ?? false),
        fields.workOf ?? null,
        fields.reused ? 'score' : null,
        Number(fields.flags.length > 0),
        id,
      );
    this.store.sql('INSERT INTO given (trial, record) VALUES (?, ?)').run(id, JSON.stringify(fields));
    return id;
  }
}
