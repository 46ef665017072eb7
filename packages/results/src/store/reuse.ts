// The queries behind `--reuse`. A reused trial is a copy: it has its own row and its own attempt, which names the same
// blobs. So it outlives the run that it came from. It has no calls, and so adds nothing to its run's spend.
import { randomUUID } from 'node:crypto';
import type { AttemptResult, PlannedTest, RegradeSource } from '@evalfarm/shared';
import type { Store } from './store.ts';
import type { TrialRow } from './trials.ts';

const PAGE_SIZE = 5000;

/** A file's results are its sender's word, and a validation is no sweep. */
const IS_OWN_SWEEP = `coalesce(origin ->> 'importedFrom', origin ->> 'receivedFrom', origin ->> 'validation') IS NULL`;

export interface SourceRun {
  id: string;
  targets: { agent: string; model: string | null }[];
}

/** The runs whose work may be reused, newest first. A regrade only adds gradings to such work. */
export function* sourceRuns(store: Store): Generator<SourceRun> {
  const ids = store
    .sql<string>(`SELECT id FROM runs WHERE ${IS_OWN_SWEEP} AND origin ->> 'regradeOf' IS NULL ORDER BY rowid DESC`)
    .pluck();
  const targets = store.sql<SourceRun['targets'][number]>('SELECT agent, model FROM targets WHERE run = ?');
  for (const id of ids.all()) yield { id, targets: targets.all(id) };
}

export type TrialPlace = Pick<TrialRow, 'id' | 'number' | 'test' | 'target' | 'repeat' | 'status'>;

/** No query is open between two pages. */
export function* trialPlaces(store: Store, run: string): Generator<TrialPlace[]> {
  const query = store.sql<TrialPlace>(
    `SELECT id, number, test, target, repeat, status FROM trials WHERE run = ? AND number > ? ORDER BY number LIMIT ${PAGE_SIZE}`,
  );
  for (let page = query.all(run, 0); page.length > 0; page = query.all(run, page.at(-1)?.number)) yield page;
}

/** What decides whether a trial's work still holds, and can be graded again. */
export interface StoredWork
  extends Pick<AttemptResult, 'ranWith' | 'gradedWith' | 'agentVersion' | 'snapshots' | 'collected'>,
    Pick<AttemptResult, 'snapshotTooLarge'> {
  costUsd: number | null;
}

/** Undefined if the trial has no score, or has just been deleted. It skips validation, since a run may read a million. */
export function storedWork(store: Store, trial: string): StoredWork | undefined {
  const row = store
    .sql<{ result: string; costUsd: number | null }>(
      `SELECT result, cost_usd + earlier_cost_usd AS costUsd FROM trials t JOIN attempts a ON a.id = t.attempt
       WHERE t.id = ? AND status = 'scored'`,
    )
    .get(trial);
  if (!row) return undefined;
  const { ranWith, gradedWith, agentVersion, snapshots, collected, snapshotTooLarge } = JSON.parse(row.result);
  return { ranWith, gradedWith, agentVersion, snapshots, collected, snapshotTooLarge, costUsd: row.costUsd };
}

/**
 * The regrades that gave a score to a trial's work, newest first, each with the test as it then was. Those from before the
 * trial was retried graded other work.
 */
export function laterGradings(
  store: Store,
  trial: string,
): (Pick<PlannedTest, 'definition' | 'limits'> & { id: string })[] {
  // Few trials have any, and this is much quicker than the query below.
  if (!store.sql('SELECT 1 FROM trials WHERE regrade_of = ?').get(trial)) return [];
  return store
    .sql<Record<'id' | 'definition' | 'limits', string>>(
      `WITH RECURSIVE chain (id) AS (
         SELECT t.id FROM trials o JOIN attempts a ON a.id = o.attempt
         JOIN trials t ON t.regrade_of = o.id JOIN given ON given.trial = t.id
         WHERE o.id = ? AND source ->> 'trace' IS result ->> 'trace' AND source ->> 'durationMs' IS result ->> 'durationMs'
         UNION SELECT t.id FROM chain JOIN trials t ON t.regrade_of = chain.id)
       SELECT t.id, definition, limits FROM chain CROSS JOIN trials t ON t.id = chain.id
       CROSS JOIN runs ON runs.id = t.run CROSS JOIN tests ON tests.run = t.run AND position = t.test
       WHERE status = 'scored' AND ${IS_OWN_SWEEP} ORDER BY runs.rowid DESC`,
    )
    .all(trial)
    .map(({ id, definition, limits }) => ({ id, definition: JSON.parse(definition), limits: JSON.parse(limits) }));
}

/** Undefined if the trial has no score, or has just been deleted. */
export function scoredResult(store: Store, trial: string): AttemptResult | undefined {
  const json = store
    .sql<string>("SELECT result FROM trials t JOIN attempts a ON a.id = t.attempt WHERE t.id = ? AND status = 'scored'")
    .pluck()
    .get(trial);
  return json === undefined ? undefined : JSON.parse(json);
}

const USAGE = 'input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, estimated';

/** Gives a pending trial the work of `from`, with what that cost. Its weight stays its own. */
function takeWork(store: Store, trial: string, from: string, reuse: 'score' | 'work'): void {
  store
    .sql(
      `UPDATE trials SET reuse = @reuse, (work_of, work_at, earlier_cost_usd, retried, ${USAGE}) = (
         SELECT coalesce(work_of, o.id), coalesce(work_at, started_at), cost_usd + earlier_cost_usd, retried, ${USAGE}
         FROM trials o JOIN attempts a ON a.id = o.attempt WHERE o.id = @from)
       WHERE id = @trial`,
    )
    .run({ trial, from, reuse });
}

/** `result` is of an attempt that graded the work of the trial `from`. Returns its copy, for the caller to save. */
export function reuseScore(store: Store, trial: string, from: string, result: AttemptResult): AttemptResult {
  takeWork(store, trial, from, 'score');
  return { ...result, attempt: randomUUID() };
}

/** The trial's job will grade `source`, which is the work of the trial `from`, and run no agent. */
export function reuseWork(store: Store, trial: string, from: string, source: RegradeSource): void {
  takeWork(store, trial, from, 'work');
  store.sql('INSERT INTO given (trial, source) VALUES (?, ?)').run(trial, JSON.stringify(source));
}

/** Makes a trial that took work from another sweep run its own agent instead. Returns false for any other trial. */
export function dropReusedWork(store: Store, trial: string): boolean {
  const { changes } = store
    .sql(
      `UPDATE trials SET reuse = NULL, work_of = NULL, work_at = NULL, earlier_cost_usd = 0, (${USAGE}) = (0, 0, 0, 0, 0)
       WHERE id = ? AND reuse IS NOT NULL AND regrade_of IS NULL`,
    )
    .run(trial);
  if (changes > 0) store.sql('DELETE FROM given WHERE trial = ?').run(trial);
  return changes > 0;
}

/** The trials that a run took from the work of one other run. */
export interface ReusedFrom {
  run: string;
  reused: number;
  regraded: number;
  /** When the first and the last of that work began. */
  oldest: number;
  newest: number;
  savedUsd: number | null;
}

/** Newest first. Work that has yet to get its new score has saved nothing so far. */
export function reusedFrom(store: Store, run: string): ReusedFrom[] {
  return store
    .sql<ReusedFrom>(
      `SELECT rtrim(rtrim(work_of, '0123456789'), '.') AS run, sum(reuse = 'score') AS reused, sum(reuse = 'work') AS regraded,
         min(work_at) AS oldest, max(work_at) AS newest,
         iif(count(earlier_cost_usd) = count(*), total(earlier_cost_usd), NULL) AS savedUsd
       FROM trials t WHERE t.run = ? AND reuse IS NOT NULL AND status = 'scored' GROUP BY 1 ORDER BY newest DESC`,
    )
    .all(run);
}
