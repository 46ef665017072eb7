// Writes what workers report. The scheduler decides what each report means for its trial.
import type { AttemptEvent, AttemptResult, Limits } from '@evalfarm/shared';
import type { Store } from './store.ts';
import { type TrialRow, trialRow } from './trials.ts';

/** An attempt that has started, and has neither a result nor a lost worker. */
const IS_RUNNING = 'a.result IS NULL AND a.fate IS NULL';

/** Saving an event twice changes nothing. */
export function saveEvent(store: Store, event: AttemptEvent): void {
  if (!trialRow(store, event.trial)) return;
  store
    .sql('INSERT OR IGNORE INTO attempts (id, trial, worker, started_at) VALUES (?, ?, ?, ?)')
    .run(event.attempt, event.trial, event.worker, event.at);
  if (event.type === 'abandoned') markAbandoned(store, event);
  if (event.type !== 'call') return;
  const { attempt, seq, at, usage, costUsd, trial } = event;
  const { changes } = store
    .sql('INSERT OR IGNORE INTO calls (attempt, seq, at, usage, cost_usd, is_judge) VALUES (?, ?, ?, ?, ?, ?)')
    .run(attempt, seq, at, JSON.stringify(usage), costUsd, Number(event.isJudge ?? false));
  if (changes === 0) return;
  if (event.isJudge) {
    store.sql('UPDATE trials SET judge_cost_usd = judge_cost_usd + ? WHERE id = ?').run(costUsd, trial);
    return;
  }
  store
    .sql(
      `UPDATE trials SET cost_usd = cost_usd + @costUsd, estimated = estimated OR @estimated,
         input_tokens = input_tokens + @inputTokens, output_tokens = output_tokens + @outputTokens,
         cache_read_tokens = cache_read_tokens + @cacheReadTokens, cache_write_tokens = cache_write_tokens + @cacheWriteTokens
       WHERE id = @trial`,
    )
    .run({ ...usage, estimated: Number(usage.estimated), costUsd, trial });
}

/**
 * The worker turned out to be frozen or disconnected, not dead, so a loss that was counted against the trial is taken
 * back.
 */
function markAbandoned(store: Store, { trial, attempt }: AttemptEvent): void {
  store
    .sql(
      `UPDATE trials SET losses = max(0, losses - 1)
       WHERE id = ? AND EXISTS (SELECT 1 FROM attempts WHERE id = ? AND fate = 'lost')`,
    )
    .run(trial, attempt);
  store.sql("UPDATE attempts SET fate = 'abandoned' WHERE id = ?").run(attempt);
}

export function saveAttempt(store: Store, trial: string, result: AttemptResult): void {
  store
    .sql('INSERT INTO attempts VALUES (?, ?, ?, ?, ?, NULL) ON CONFLICT (id) DO UPDATE SET result = excluded.result')
    .run(result.attempt, trial, result.worker, result.startedAt, JSON.stringify(result));
  if (result.trace) store.sql('DELETE FROM trace_pieces WHERE attempt = ?').run(result.attempt);
}

/** Notes that the mock provider answered for the trial's target. */
export function markScripted(store: Store, { run, target }: Pick<TrialRow, 'run' | 'target'>): void {
  store.sql('UPDATE targets SET scripted = 1 WHERE run = ? AND position = ? AND NOT scripted').run(run, target);
}

/** Makes a saved attempt, with its score or its error, the one that counts for the trial. */
export function finishTrial(store: Store, trial: string, result: AttemptResult): void {
  const { attempt, outcome, durationMs, turns, calledTool, flags = [] } = result;
  const metrics =
    outcome.status === 'scored'
      ? [
          outcome.score,
          Number(outcome.passed),
          durationMs,
          turns,
          outcome.ended,
          calledTool === undefined ? null : Number(calledTool),
        ]
      : Array(6).fill(null);
  store
    .sql(
      'UPDATE trials SET status = ?, attempt = ?, score = ?, passed = ?, duration_ms = ?, turns = ?, ended = ?, called_tool = ?, flagged = ? WHERE id = ?',
    )
    .run(outcome.status, attempt, ...metrics, Number(flags.length > 0), trial);
}

/**
 * Increments the trial's round, which gives its next job a new id, and saves the `failures` and `losses` of `trial`.
 */
export function startNextRound(store: Store, trial: TrialRow): TrialRow {
  const next = { ...trial, round: trial.round + 1 };
  store
    .sql('UPDATE trials SET round = ?, failures = ?, losses = ? WHERE id = ?')
    .run(next.round, next.failures, next.losses, next.id);
  return next;
}

/** Marks the trial's running attempt as lost with its worker, and returns it. Undefined if no attempt had started. */
export function markLost(
  store: Store,
  trial: string,
): { attempt: string; worker: string; startedAt: number; limits: Limits } | undefined {
  const lost = store
    .sql<{ attempt: string; worker: string; startedAt: number; limits: string }>(
      `SELECT a.id AS attempt, a.worker, a.started_at AS startedAt, tests.limits FROM trials t
       JOIN attempts a ON a.trial = t.id JOIN tests ON tests.run = t.run AND tests.position = t.test
       WHERE t.id = ? AND ${IS_RUNNING} ORDER BY a.rowid DESC`,
    )
    .get(trial);
  if (!lost) return undefined;
  store.sql("UPDATE attempts SET fate = 'lost' WHERE id = ?").run(lost.attempt);
  return { ...lost, limits: JSON.parse(lost.limits) };
}

/** The run's pending trials that have an attempt running on this worker. */
export function trialsRunningOn(store: Store, run: string, worker: string): { trial: string; round: number }[] {
  return store
    .sql<{ trial: string; round: number }>(
      `SELECT t.id AS trial, t.round FROM trials t JOIN attempts a ON a.trial = t.id
       WHERE t.run = ? AND t.status = 'pending' AND a.worker = ? AND ${IS_RUNNING}`,
    )
    .all(run, worker);
}
