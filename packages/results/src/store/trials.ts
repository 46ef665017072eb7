import { type AttemptResult, attemptResultSchema, type RegradeSource, type Usage, UserError } from '@evalfarm/shared';
import type { Store } from './store.ts';

export type TrialStatus = 'pending' | 'scored' | 'error' | 'cancelled';

export interface TrialRow {
  id: string;
  run: string;
  number: number;
  /** Positions in the run's tests and targets. */
  test: number;
  target: number;
  repeat: number;
  status: TrialStatus;
  round: number;
  /** The jobs of earlier rounds do not count, since the user has cancelled or rerun this trial. */
  firstRound: number;
  failures: number;
  losses: number;
  costUsd: number | null;
}

/** Its tokens are those of all its attempts. */
export interface StoredTrial extends TrialRow, Record<keyof Usage, number> {
  attempts: number;
  workCostUsd: number | null;
  judgeCostUsd: number | null;
  weight: number;
  /** 1 if the run's stopping rule has cancelled it. */
  unneeded: number;
  /** The trial whose work this one graded again. */
  regradeOf: string | null;
  /** The trial that ran the agent, if another did. */
  workOf: string | null;
  /** What it took from another sweep: a score, or work to grade again. */
  reuse: 'score' | 'work' | null;
  /** The result of the attempt that counts for the trial. */
  result: AttemptResult | undefined;
  /** JSON: the fields of an imported trial's record. */
  imported: string | null;
  /** JSON: its overrides, if it has any. Neither `result` nor `imported` includes them. */
  overrides: string | null;
}

export interface StoredAttempt {
  id: string;
  worker: string;
  startedAt: number;
  /** Undefined while the attempt runs, and if its worker was stopped or died. */
  result: AttemptResult | undefined;
  /** Its worker fell silent, or said that it let the attempt go. */
  fate: 'lost' | 'abandoned' | null;
}

const PAGE_SIZE = 1000;
const COLUMNS =
  't.id, t.run, t.number, t.test, t.target, t.repeat, t.status, t.round, t.first_round AS firstRound, t.failures, t.losses, t.cost_usd AS costUsd';
const WITH_RESULT = `
  SELECT ${COLUMNS}, a.result, g.record AS imported, (SELECT count(*) FROM attempts WHERE trial = t.id) AS attempts,
    t.cost_usd + t.earlier_cost_usd AS workCostUsd, t.judge_cost_usd AS judgeCostUsd, t.regrade_of AS regradeOf,
    t.weight, t.unneeded, t.work_of AS workOf, t.reuse, t.overrides,
    t.input_tokens AS inputTokens, t.output_tokens AS outputTokens, t.cache_read_tokens AS cacheReadTokens,
    t.cache_write_tokens AS cacheWriteTokens, t.estimated
  FROM trials t LEFT JOIN attempts a ON a.id = t.attempt LEFT JOIN given g ON g.trial = t.id`;

type WithJson<Row> = Omit<Row, 'result'> & { result: string | null };

function parsed<Row extends { result: string | null }>(
  row: Row,
): Omit<Row, 'result'> & { result: AttemptResult | undefined } {
  return { ...row, result: row.result === null ? undefined : attemptResultSchema.parse(JSON.parse(row.result)) };
}

/**
 * The run's trials, read in pages so that memory stays flat and the connection is free for other queries between pages.
 */
export function* trialsOf(store: Store, run: string): Generator<StoredTrial> {
  const query = store.sql<WithJson<StoredTrial>>(
    `${WITH_RESULT} WHERE t.run = ? AND t.number > ? ORDER BY t.number LIMIT ${PAGE_SIZE}`,
  );
  for (let page = query.all(run, 0); page.length > 0; page = query.all(run, page.at(-1)?.number))
    yield* page.map(parsed);
}

export function regradeSourceOf(store: Store, trial: string): RegradeSource | undefined {
  const json = store.sql<{ source: string | null }>('SELECT source FROM given WHERE trial = ?').get(trial)?.source;
  return json ? JSON.parse(json) : undefined;
}

export function pendingTrials(
  store: Store,
  run: string,
  target: number,
  afterNumber: number,
  count: number,
): TrialRow[] {
  return store
    .sql<TrialRow>(
      `SELECT ${COLUMNS} FROM trials t INDEXED BY pending_trials
       WHERE run = ? AND target = ? AND number > ? AND status = 'pending' ORDER BY number LIMIT ?`,
    )
    .all(run, target, afterNumber, count);
}

export function trialRow(store: Store, id: string): TrialRow | undefined {
  return store.sql<TrialRow>(`SELECT ${COLUMNS} FROM trials t WHERE id = ?`).get(id);
}

export function findTrial(store: Store, id: string): StoredTrial {
  const row = store.sql<WithJson<StoredTrial>>(`${WITH_RESULT} WHERE t.id = ?`).get(id);
  if (row) return parsed(row);
  throw new UserError(
    `Unknown trial "${id}". Give an id from "evalfarm report" or "evalfarm export", a number in the latest run, or RUN.NUMBER.`,
  );
}

/** The trials that graded this one's work again, oldest first. */
export function regradesOfTrial(store: Store, trial: string): string[] {
  return store
    .sql<string>('SELECT t.id FROM trials t JOIN runs ON runs.id = t.run WHERE regrade_of = ? ORDER BY runs.rowid')
    .pluck()
    .all(trial);
}

export interface NamedScore {
  test: string;
  agent: string;
  model: string | null;
  repeat: number;
  score: number | null;
  /** JSON. */
  overrides: string | null;
}

/** Each trial's score, with the names of its test and target. */
export function namedScores(store: Store, run: string): Iterable<NamedScore> {
  return store
    .sql<NamedScore>(
      `SELECT name AS test, agent, model, repeat, score, overrides FROM trials t
       JOIN tests ON tests.run = t.run AND tests.position = t.test
       JOIN targets ON targets.run = t.run AND targets.position = t.target WHERE t.run = ?`,
    )
    .iterate(run);
}

export function attemptsOf(store: Store, trial: string): StoredAttempt[] {
  return store
    .sql<WithJson<StoredAttempt>>(
      'SELECT id, worker, started_at AS startedAt, result, fate FROM attempts WHERE trial = ? ORDER BY started_at',
    )
    .all(trial)
    .map(parsed);
}

export function hasPendingTrials(store: Store, run: string): boolean {
  return (
    store.sql("SELECT 1 FROM trials INDEXED BY pending_trials WHERE run = ? AND status = 'pending'").get(run) !==
    undefined
  );
}

/** The number of trials, and of pending trials, for each target. `target` is its position in the run. */
export function progressOf(store: Store, run: string): { target: number; total: number; pending: number }[] {
  return store
    .sql<{ target: number; total: number; pending: number }>(
      "SELECT target, count(*) AS total, sum(status = 'pending') AS pending FROM trials WHERE run = ? GROUP BY target",
    )
    .all(run);
}

/**
 * The run's other trials of the same test, those most worth reading beside this one first: with a score, with the other
 * verdict, and of the same target.
 */
export function siblingsOf(store: Store, { id }: Pick<TrialRow, 'id'>, limit: number): string[] {
  return store
    .sql<string>(
      `SELECT t.id FROM trials own CROSS JOIN trials t ON t.run = own.run AND t.test = own.test AND t.id != own.id
       WHERE own.id = ? ORDER BY t.status != 'scored', t.passed IS own.passed, t.target != own.target, t.number LIMIT ?`,
    )
    .pluck()
    .all(id, limit);
}
