// The numbers that a segment has for each of its trials. Every count, score and cost of a run is made from their sums.
import type { Store } from '../store.ts';
import { SEGMENT_TRIALS, type SegmentRef, segmentsOf } from './segments.ts';

/** NULL counts as 0. A change here needs a migration that puts every trial into `changed_trials`. */
const MEASURES = {
  test: 'test',
  target: 'target',
  total: '1',
  scored: 'score IS NOT NULL',
  passed: 'passed = 1',
  failed: 'passed = 0',
  errors: "status = 'error'",
  cancelled: "status = 'cancelled'",
  unneeded: "unneeded AND status = 'cancelled'",
  pending: "status = 'pending'",
  weight: 'iif(score IS NULL, 0, weight)',
  scoreSum: 'score * weight',
  passSum: 'passed * weight',
  flagged: 'flagged AND score IS NOT NULL',
  flaggedScoreSum: 'iif(flagged, score * weight, 0)',
  flaggedPassSum: 'iif(flagged, passed * weight, 0)',
  durationsKnown: 'duration_ms IS NOT NULL',
  durationMs: 'duration_ms',
  turnsKnown: 'turns IS NOT NULL',
  turns: 'turns',
  unpriced: 'cost_usd IS NULL',
  costUsd: 'cost_usd',
  workUnpriced: 'cost_usd + earlier_cost_usd IS NULL',
  workCostUsd: 'cost_usd + earlier_cost_usd',
  scoredCostUsd: 'iif(score IS NULL, 0, cost_usd + earlier_cost_usd)',
  judgeUnpriced: 'judge_cost_usd IS NULL',
  judgeCostUsd: 'judge_cost_usd',
  calledTool: 'called_tool = 1',
  calledNoTool: 'called_tool = 0',
  inputTokens: 'input_tokens',
  outputTokens: 'output_tokens',
  cacheReadTokens: 'cache_read_tokens',
  cacheWriteTokens: 'cache_write_tokens',
  estimated: 'estimated',
};
export type Measure = keyof typeof MEASURES;
export const MEASURE_NAMES = Object.keys(MEASURES) as Measure[];

/** What a trial has used, whether or not it gets a score. */
export const SPENDING = [
  'costUsd',
  'workCostUsd',
  'judgeCostUsd',
  'inputTokens',
  'outputTokens',
  'cacheReadTokens',
  'cacheWriteTokens',
  'estimated',
] as const satisfies Measure[];

/** A stored column has the first of these types that holds its values exactly. Most hold small whole numbers. */
const COLUMN_TYPES = [Uint8Array, Float32Array, Float64Array] as const;
export type Column = Uint8Array | Float32Array | Float64Array;

/** What a segment's row says of its columns, in their order. `type` is an index in `COLUMN_TYPES`. */
type Header = Partial<Record<Measure, [total: number, type: number]>>;

export interface Measures {
  /** The number of the trial at index 0. There is a trial at an index only if its `total` is 1. */
  first: number;
  /** A measure that is 0 for every trial is left out. */
  columns: Map<Measure, Column>;
}

export const ZEROS = new Uint8Array(SEGMENT_TRIALS);

const OF_TRIALS = `SELECT number, ${Object.values(MEASURES)} FROM trials WHERE run = ? AND number IN (SELECT value FROM json_each(?))`;

/** What rounding took from `a + b`. Adding these up on the side keeps a long sum exact, as SQLite's `total` does. */
export function roundingError(a: number, b: number): number {
  return Math.abs(a) > Math.abs(b) ? a - (a + b) + b : b - (a + b) + a;
}

export function exactSum(values: ArrayLike<number>): number {
  let [sum, error] = [0, 0];
  for (let index = 0; index < values.length; index++) {
    const value = values[index] as number;
    error += roundingError(sum, value);
    sum += value;
  }
  return sum + error;
}

function storedColumns(store: Store, { run, segment }: SegmentRef): Measures['columns'] {
  const columns: Measures['columns'] = new Map();
  const row = store
    .sql<{ header: string; measures: Buffer<ArrayBuffer> }>(
      'SELECT header, measures FROM segments WHERE run = ? AND segment = ?',
    )
    .get(run, segment);
  if (!row) return columns;
  const header: Required<Header> = JSON.parse(row.header);
  let offset = row.measures.byteOffset;
  for (const name of Object.keys(header) as Measure[]) {
    const Type = COLUMN_TYPES[header[name][1]] as Float64ArrayConstructor;
    columns.set(name, new Type(row.measures.buffer, offset, SEGMENT_TRIALS));
    offset += SEGMENT_TRIALS * Type.BYTES_PER_ELEMENT;
  }
  return columns;
}

function readMeasures(store: Store, ref: SegmentRef): Measures {
  const first = ref.segment * SEGMENT_TRIALS;
  const columns = storedColumns(store, ref);
  if (ref.changed.length === 0) return { first, columns };
  const trials = store.sql<(number | null)[]>(OF_TRIALS).raw().all(ref.run, JSON.stringify(ref.changed));
  for (const [index, name] of MEASURE_NAMES.entries()) {
    if (!columns.has(name) && !trials.some((trial) => trial[index + 1])) continue;
    const column = new Float64Array(columns.get(name) ?? ZEROS);
    for (const trial of trials) column[(trial[0] as number) - first] = trial[index + 1] ?? 0;
    if (column.some(Boolean)) columns.set(name, column);
    else columns.delete(name);
  }
  return { first, columns };
}

function narrowestType(column: Column): number {
  let type = 0;
  for (let index = 0; index < column.length; index++) {
    const value = column[index] as number;
    if (Math.fround(value) !== value) return 2;
    if ((value & 255) !== value) type = 1;
  }
  return type;
}

function headerOf({ columns }: Measures): Header {
  return Object.fromEntries([...columns].map(([name, column]) => [name, [exactSum(column), narrowestType(column)]]));
}

export function packMeasures(store: Store, ref: SegmentRef): void {
  const measures = readMeasures(store, ref);
  const header = headerOf(measures) as Required<Header>;
  const bytes = [...measures.columns].map(([name, column]) => {
    const Type = COLUMN_TYPES[header[name][1]] as Float64ArrayConstructor;
    return Buffer.from(new Type(column).buffer);
  });
  store
    .sql('INSERT OR REPLACE INTO segments VALUES (?, ?, ?, ?)')
    .run(ref.run, ref.segment, JSON.stringify(header), Buffer.concat(bytes));
}

/** In the order of the trials' numbers. */
export function* measuresOf(store: Store, run: string): Generator<Measures> {
  for (const ref of segmentsOf(store, run)) yield readMeasures(store, ref);
}

/** Gives the sum of any measure over the whole run, and reads little more than one small text for each segment. */
export function runSums(store: Store, run: string): (measure: Measure) => number {
  const kept = store.sql<string>('SELECT header FROM segments WHERE run = ? AND segment = ?').pluck();
  const headers = Array.from(
    segmentsOf(store, run),
    (ref): Header =>
      ref.changed.length > 0 ? headerOf(readMeasures(store, ref)) : JSON.parse(kept.get(run, ref.segment) ?? '{}'),
  );
  return (measure) => exactSum(headers.map((header) => header[measure]?.[0] ?? 0));
}

export interface TrialSelection {
  /** Positions in the run's tests and targets. */
  tests?: Set<number>;
  target?: number;
  /** Only the trials for which this is not 0. */
  having?: Measure;
}

/** The numbers of the selected trials, in order. */
export function selectTrials(segments: Iterable<Measures>, { tests, target, having }: TrialSelection): number[] {
  const numbers: number[] = [];
  for (const { first, columns } of segments) {
    const wanted = columns.get(having ?? 'total');
    const [testOf, targetOf] = [columns.get('test') ?? ZEROS, columns.get('target') ?? ZEROS];
    for (let index = 0; wanted && index < SEGMENT_TRIALS; index++) {
      const isInScope =
        (target ?? targetOf[index]) === targetOf[index] && tests?.has(testOf[index] as number) !== false;
      if (wanted[index] && isInScope) numbers.push(first + index);
    }
  }
  return numbers;
}
