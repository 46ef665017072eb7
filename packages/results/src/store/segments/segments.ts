// A segment holds what reports and views need of 256 consecutive trials, so that none of them reads a run row by row.
//
// Triggers list each trial that is written in `changed_trials`, whoever writes it. A reader takes those trials from their own
// rows, so it is right however old a segment is. `packChanges` keeps the list short.
import type { Store } from '../store.ts';

const SEGMENT_BITS = 8;
export const SEGMENT_TRIALS = 2 ** SEGMENT_BITS;

export interface SegmentRef {
  run: string;
  segment: number;
  /** The numbers of its trials that have changed since it was packed. */
  changed: number[];
}

const CHANGES = `SELECT run, number >> ${SEGMENT_BITS} AS segment, json_group_array(number) AS changed FROM changed_trials`;

type RefRow = Omit<SegmentRef, 'changed'> & { changed: string };

const parsed = (row: RefRow): SegmentRef => ({ ...row, changed: JSON.parse(row.changed) });

/**
 * The run's segments, in order. Until the last has been handled the query stays open, so all that the caller reads meanwhile
 * is from one state of the store.
 */
export function* segmentsOf(store: Store, run: string): Generator<SegmentRef> {
  const query = store.sql<RefRow>(
    `SELECT run, segment, coalesce(max(changed), '[]') AS changed
     FROM (SELECT run, segment, NULL AS changed FROM segments WHERE run = @run UNION ALL ${CHANGES} WHERE run = @run GROUP BY segment)
     GROUP BY segment ORDER BY segment`,
  );
  for (const row of query.iterate({ run })) yield parsed(row);
}

/** In every run. */
export function changedSegments(store: Store): SegmentRef[] {
  return store.sql<RefRow>(`${CHANGES} GROUP BY run, segment`).all().map(parsed);
}
