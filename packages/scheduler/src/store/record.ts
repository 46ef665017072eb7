import type { AttemptEvent, AttemptResult, BlobHash } from '@evalfarm/shared';
import type { Store } from './store.ts';
import { type TrialRow, trialRow } from './trials.ts';

export interface Delivery {
  trial: string;
  round: number;
  result: AttemptResult;
  artifacts: [BlobHash, Buffer][];
}

/** What a result did to its trial. */
export interface Recorded {
  effect: 'settled' | 'retry' | 'cut-off';
  trial: TrialRow;
  result: AttemptResult;
}

/** After this many failed rounds, a trial is an `error`. */
export const MAX_ROUNDS = 3;

/** Stores a batch in one transaction. Any part of it may have been stored before, and then changes nothing. */
export function record(store: Store, events: AttemptEvent[], deliveries: Delivery[]): Recorded[] {
  return store.transaction(() => {
    for (const event of events) recordEvent(store, event);
    return deliveries.flatMap((delivery) => recordResult(store, delivery) ?? []);
  });
}

function recordEvent(store: Store, event: AttemptEvent): void {
  if (!trialRow(store, event.trial)) return;
  store
    .sql('INSERT OR IGNORE INTO attempts VALUES (?, ?, ?, ?, NULL)')
    .run(event.attempt, event.trial, event.worker, event.at);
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

function recordResult(store: Store, { trial: id, round, result, artifacts }: Delivery): Recorded | undefined {
  const trial = trialRow(store, id);
  if (!trial) return undefined;
  const { attempt, worker, startedAt, outcome } = result;
  store.putBlobs(artifacts);
  if (outcome.status !== 'cut-off' || outcome.wasStarted)
    store
      .sql('INSERT INTO attempts VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET result = excluded.result')
      .run(attempt, id, worker, startedAt, JSON.stringify(result));
  if (result.scripted)
    store.sql('UPDATE targets SET scripted = 1 WHERE run = ? AND position = ?').run(trial.run, trial.target);

  // The first score counts. Anything else counts only from the round that the trial is waiting for.
  if (trial.status !== 'pending' || (outcome.status !== 'scored' && round !== trial.round)) return undefined;
  if (outcome.status === 'cut-off') {
    store.sql('UPDATE trials SET round = round + 1 WHERE id = ?').run(id);
    return { effect: 'cut-off', trial, result };
  }
  if (outcome.status === 'error' && outcome.retryable && trial.failures + 1 < MAX_ROUNDS) {
    store.sql('UPDATE trials SET round = round + 1, failures = failures + 1 WHERE id = ?').run(id);
    return { effect: 'retry', trial: { ...trial, round: trial.round + 1, failures: trial.failures + 1 }, result };
  }
  const [score, passed] = outcome.status === 'scored' ? [outcome.score, Number(outcome.passed)] : [null, null];
  store
    .sql('UPDATE trials SET status = ?, attempt = ?, score = ?, passed = ? WHERE id = ?')
    .run(outcome.status, attempt, score, passed, id);
  return { effect: 'settled', trial: { ...trial, status: outcome.status }, result };
}
