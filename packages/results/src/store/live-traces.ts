// The trace of an attempt that has no result yet, or never got one. `saveAttempt` removes it when the whole trace arrives.
import { applyTraceChanges, emptyLiveTrace, type LiveTrace, type TracePiece } from '@evalfarm/shared';
import { saveEvent } from './attempts.ts';
import type { Store } from './store.ts';

/** Saving a piece twice, or after the whole trace, changes nothing. */
export function saveTracePiece(store: Store, { trial, attempt, worker, startedAt, seq, changes }: TracePiece): void {
  // A piece may be collected before the event that starts its attempt.
  saveEvent(store, { type: 'started', trial, attempt, worker, at: startedAt });
  store
    .sql(
      `INSERT OR IGNORE INTO trace_pieces (attempt, seq, changes)
       SELECT id, ?, ? FROM attempts WHERE id = ? AND result ->> 'trace' IS NULL`,
    )
    .run(seq, JSON.stringify(changes), attempt);
}

export function liveTraceOf(store: Store, attempt: string): LiveTrace {
  const trace = emptyLiveTrace();
  const pieces = store.sql<string>('SELECT changes FROM trace_pieces WHERE attempt = ? ORDER BY seq').pluck();
  for (const json of pieces.iterate(attempt)) applyTraceChanges(trace, JSON.parse(json));
  return trace;
}

export function countTracePieces(store: Store, attempt: string): number {
  return store.sql<number>('SELECT count(*) FROM trace_pieces WHERE attempt = ?').pluck().get(attempt) ?? 0;
}
