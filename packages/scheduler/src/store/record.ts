import { type AttemptEvent, type AttemptResult, type BlobHash, emptyResult } from '@evalfarm/shared';
import type { Store } from './store.ts';
import { type TrialRow, trialRow } from './trials.ts';

export interface Delivery {
  trial: string;
  round: number;
  /** Null when the job's worker was lost. */
  result: AttemptResult | null;
  artifacts: [BlobHash, Buffer][];
}

/** What a delivery did to its trial, which is as it stands afterwards. */
export interface Recorded {
  effect: 'settled' | 'retry' | 'cut-off';
  trial: TrialRow;
  result: AttemptResult | null;
}

/** After this many failed rounds, a trial is an `error`. */
const MAX_ROUNDS = 3;
/** A trial that kills workers takes its neighbours with it. So after this many losses each runs alone, and is judged alone. */
export const LOSSES_BEFORE_ALONE = 2;
export const MAX_LOSSES = 4;

const UNDER_WAY = 'a.result IS NULL AND a.fate IS NULL';

/** Stores a batch in one transaction. Any part of it may have been stored before, and then changes nothing. */
export function record(store: Store, events: AttemptEvent[], deliveries: Delivery[]): Recorded[] {
  return store.transaction(() => {
    for (const event of events) recordEvent(store, event);
    return deliveries.flatMap(({ trial: id, round, result, artifacts }) => {
      const trial = trialRow(store, id);
      if (!trial) return [];
      store.putBlobs(artifacts);
      return (result ? recordResult(store, trial, round, result) : recordLoss(store, trial, round)) ?? [];
    });
  });
}

/** For a farm that died whole: every trial that its worker had under way has lost it. */
export function recordDeadFarm(store: Store, run: string, worker: string): Recorded[] {
  const underWay = store
    .sql<Pick<Delivery, 'trial' | 'round'>>(
      `SELECT t.id AS trial, t.round FROM trials t JOIN attempts a ON a.trial = t.id
       WHERE t.run = ? AND t.status = 'pending' AND a.worker = ? AND ${UNDER_WAY}`,
    )
    .all(run, worker);
  return record(
    store,
    [],
    underWay.map((one) => ({ ...one, result: null, artifacts: [] })),
  );
}

function recordEvent(store: Store, event: AttemptEvent): void {
  if (!trialRow(store, event.trial)) return;
  store
    .sql('INSERT OR IGNORE INTO attempts (id, trial, worker, started_at) VALUES (?, ?, ?, ?)')
    .run(event.attempt, event.trial, event.worker, event.at);
  if (event.type === 'abandoned') recordAbandoned(store, event);
  if (event.type !== 'call') return;
  const { attempt, seq, at, usage, costUsd, trial } = event;
  const { changes } = store
    .sql('INSERT OR IGNORE INTO calls VALUES (?, ?, ?, ?, ?)')
    .run(attempt, seq, at, JSON.stringify(usage), costUsd);
  if (changes === 0) return;
  store
    .sql(
      `UPDATE trials SET cost_usd = cost_usd + @costUsd, estimated = estimated OR @estimated,
         input_tokens = input_tokens + @inputTokens, output_tokens = output_tokens + @outputTokens,
         cache_read_tokens = cache_read_tokens + @cacheReadTokens, cache_write_tokens = cache_write_tokens + @cacheWriteTokens
       WHERE id = @trial`,
    )
    .run({ ...usage, estimated: Number(usage.estimated), costUsd, trial });
}

function recordResult(store: Store, trial: TrialRow, round: number, result: AttemptResult): Recorded | undefined {
  const { id, status, failures } = trial;
  const { attempt, worker, startedAt, outcome } = result;
  if (outcome.status !== 'cut-off' || outcome.wasStarted)
    store
      .sql('INSERT INTO attempts VALUES (?, ?, ?, ?, ?, NULL) ON CONFLICT (id) DO UPDATE SET result = excluded.result')
      .run(attempt, id, worker, startedAt, JSON.stringify(result));
  if (result.scripted)
    store
      .sql('UPDATE targets SET scripted = 1 WHERE run = ? AND position = ? AND NOT scripted')
      .run(trial.run, trial.target);

  // The first score counts, even across a cancellation, but not once the trial is an error.
  // Anything else counts only from the awaited round.
  const counts = outcome.status === 'scored' ? status === 'pending' || status === 'cancelled' : isAwaited(trial, round);
  if (!counts) return undefined;
  if (outcome.status === 'cut-off') return { effect: 'cut-off', trial: nextRound(store, trial), result };
  if (outcome.status === 'error' && outcome.retryable && failures + 1 < MAX_ROUNDS)
    return { effect: 'retry', trial: nextRound(store, { ...trial, failures: failures + 1 }), result };
  const figures =
    outcome.status === 'scored'
      ? [outcome.score, Number(outcome.passed), result.durationMs, result.turns]
      : Array(4).fill(null);
  store
    .sql('UPDATE trials SET status = ?, attempt = ?, score = ?, passed = ?, duration_ms = ?, turns = ? WHERE id = ?')
    .run(outcome.status, attempt, ...figures, id);
  return { effect: 'settled', trial: { ...trial, status: outcome.status }, result };
}

/** A job that its worker had not begun cannot have been the cause. */
function recordLoss(store: Store, trial: TrialRow, round: number): Recorded | undefined {
  if (!isAwaited(trial, round)) return undefined;
  const lost = store
    .sql<{ attempt: string; worker: string; startedAt: number; limits: string }>(
      `SELECT a.id AS attempt, a.worker, a.started_at AS startedAt, tests.limits
       FROM trials t JOIN attempts a ON a.trial = t.id JOIN tests ON tests.run = t.run AND tests.position = t.test
       WHERE t.id = ? AND ${UNDER_WAY} ORDER BY a.rowid DESC`,
    )
    .get(trial.id);
  if (lost) store.sql("UPDATE attempts SET fate = 'lost' WHERE id = ?").run(lost.attempt);
  const losses = trial.losses + (lost ? 1 : 0);
  if (!lost || losses < MAX_LOSSES)
    return { effect: 'retry', trial: nextRound(store, { ...trial, losses }), result: null };
  const { attempt, worker, startedAt, limits } = lost;
  const message = `${losses} workers died under this trial, the last ${losses - LOSSES_BEFORE_ALONE} while it ran alone`;
  const result = emptyResult(worker, JSON.parse(limits), {
    status: 'error',
    kind: 'worker',
    message,
    retryable: false,
  });
  return recordResult(store, trial, round, { ...result, attempt, startedAt });
}

/** Its worker was only frozen or cut off, which is not held against the trial. */
function recordAbandoned(store: Store, { trial, attempt }: AttemptEvent): void {
  store
    .sql(
      `UPDATE trials SET losses = max(0, losses - 1)
       WHERE id = ? AND EXISTS (SELECT 1 FROM attempts WHERE id = ? AND fate = 'lost')`,
    )
    .run(trial, attempt);
  store.sql("UPDATE attempts SET fate = 'abandoned' WHERE id = ?").run(attempt);
}

function isAwaited(trial: TrialRow, round: number): boolean {
  return trial.status === 'pending' && trial.round === round;
}

function nextRound(store: Store, trial: TrialRow): TrialRow {
  const next = { ...trial, round: trial.round + 1 };
  store
    .sql('UPDATE trials SET round = ?, failures = ?, losses = ? WHERE id = ?')
    .run(next.round, next.failures, next.losses, next.id);
  return next;
}
