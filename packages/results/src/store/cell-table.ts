import { testsSetAside } from './overrides.ts';
import {
  type Column,
  exactSum,
  MEASURE_NAMES,
  type Measure,
  type Measures,
  measuresOf,
  roundingError,
  SPENDING,
  ZEROS,
} from './segments/measures.ts';
import { SEGMENT_TRIALS } from './segments/segments.ts';
import type { Store } from './store.ts';

/** The index of the first item from `low` to `high` that is not below `value`. */
function lowerBound(sorted: Int32Array, value: number, [low, high] = [0, sorted.length]): number {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] as number) < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** What is left of a test that is set aside: its spend, which the budget counts, and the trials that are still to run. */
const DESPITE_SET_ASIDE: Measure[] = [...SPENDING, 'unpriced', 'workUnpriced', 'judgeUnpriced', 'pending'];

/** A measure of every trial, segment after segment. */
function positionsOf(segments: Measures[], measure: 'test' | 'target' | 'total'): Int32Array {
  const all = new Int32Array(segments.length * SEGMENT_TRIALS);
  for (const [index, { columns }] of segments.entries()) all.set(columns.get(measure) ?? ZEROS, index * SEGMENT_TRIALS);
  return all;
}

/** A counting sort of `items`, which are indexes in `keys`. It keeps the order of those with the same key. */
function sortedBy(keys: Int32Array, items: Int32Array): Int32Array {
  let largest = 0;
  for (let at = 0; at < keys.length; at++) largest = Math.max(largest, keys[at] as number);
  const starts = new Int32Array(largest + 2);
  for (let at = 0; at < items.length; at++) (starts[(keys[items[at] as number] as number) + 1] as number)++;
  for (let key = 0; key <= largest; key++) (starts[key + 1] as number) += starts[key] as number;
  const sorted = new Int32Array(items.length);
  for (let at = 0; at < items.length; at++) {
    const item = items[at] as number;
    sorted[(starts[keys[item] as number] as number)++] = item;
  }
  return sorted;
}

function indexesOfTrials(segments: Measures[]): Int32Array {
  const indexes = positionsOf(segments, 'total');
  let count = 0;
  for (let at = 0; at < indexes.length; at++) if (indexes[at]) indexes[count++] = at;
  return indexes.subarray(0, count);
}

/** Each cell's test and target, and each trial's cell. */
function findCells(segments: Measures[]): Record<'tests' | 'targets' | 'cellOfTrial', Int32Array> {
  const [testOf, targetOf] = [positionsOf(segments, 'test'), positionsOf(segments, 'target')];
  const trials = sortedBy(targetOf, sortedBy(testOf, indexesOfTrials(segments)));
  const [tests, targets] = [new Int32Array(trials.length), new Int32Array(trials.length)];
  const cellOfTrial = new Int32Array(testOf.length);
  let cell = -1;
  for (let at = 0; at < trials.length; at++) {
    const trial = trials[at] as number;
    if (cell < 0 || testOf[trial] !== tests[cell] || targetOf[trial] !== targets[cell]) cell++;
    tests[cell] = testOf[trial] as number;
    targets[cell] = targetOf[trial] as number;
    cellOfTrial[trial] = cell;
  }
  return { tests: tests.subarray(0, cell + 1), targets: targets.subarray(0, cell + 1), cellOfTrial };
}

function addUp(column: Column, cells: Int32Array, sums: Float64Array, errors: Float64Array): void {
  for (let index = 0; index < SEGMENT_TRIALS; index++) {
    const value = column[index] as number;
    if (value === 0) continue;
    const cell = cells[index] as number;
    const sum = sums[cell] as number;
    if (sum !== 0) errors[cell] = (errors[cell] as number) + roundingError(sum, value);
    sums[cell] = sum + value;
  }
}

function addEach(sums: Float64Array, errors: Float64Array): void {
  for (let cell = 0; cell < sums.length; cell++) (sums[cell] as number) += errors[cell] as number;
}

/**
 * A run's cells, by target and then by test, with an array for each measure. A run may have as many cells as trials, so a
 * measure is added up only when it is asked for, and there is no object for a cell.
 */
export class CellTable {
  private readonly tests: Int32Array;
  private readonly targets: Int32Array;
  private readonly cellOfTrial: Int32Array;
  private readonly sums = new Map<Measure, Float64Array>();
  private readonly zeros: Float64Array;
  /** What rounding has taken from the sums that are being made. */
  private readonly errors: Float64Array;

  private readonly setAside: number[] = [];

  constructor(
    store: Store,
    run: string,
    readonly segments: Measures[] = [...measuresOf(store, run)],
  ) {
    ({ tests: this.tests, targets: this.targets, cellOfTrial: this.cellOfTrial } = findCells(segments));
    this.zeros = new Float64Array(this.count);
    this.errors = new Float64Array(this.count);
    const tests = testsSetAside(store, run);
    for (let cell = 0; tests.size > 0 && cell < this.count; cell++)
      if (tests.has(this.test(cell))) this.setAside.push(cell);
  }

  get count(): number {
    return this.tests.length;
  }

  test(cell: number): number {
    return this.tests[cell] as number;
  }

  target(cell: number): number {
    return this.targets[cell] as number;
  }

  /** Undefined if the pair has no trial. */
  find(test: number, target: number): number | undefined {
    const cell = lowerBound(this.tests, test, this.rangeOf(target));
    return this.tests[cell] === test && this.targets[cell] === target ? cell : undefined;
  }

  /** The target's first cell, and the one after its last. */
  rangeOf(target: number): [start: number, end: number] {
    return [lowerBound(this.targets, target), lowerBound(this.targets, target + 1)];
  }

  /** The measure's sum in each cell. */
  sum(measure: Measure): Float64Array {
    if (!this.sums.has(measure)) this.sums.set(measure, this.add(measure));
    return this.sums.get(measure) as Float64Array;
  }

  allSums(): Record<Measure, Float64Array> {
    return Object.fromEntries(MEASURE_NAMES.map((name) => [name, this.sum(name)])) as Record<Measure, Float64Array>;
  }

  /** The measure's sum over all cells. */
  total(measure: Measure): number {
    return exactSum(this.sum(measure));
  }

  /** Gives a cell's mean score, or null if it has none. */
  scores(): (cell: number) => number | null {
    const [scoreSum, scored, weight] = [this.sum('scoreSum'), this.sum('scored'), this.sum('weight')];
    return (cell) => {
      const count = scored[cell] as number;
      return count > 0 ? ((scoreSum[cell] as number) * weightScale(count, weight[cell] as number)) / count : null;
    };
  }

  /** Calls `visit` for each test on which the target has a score, in order. */
  forEachScore(target: number, visit: (test: number, score: number) => void): void {
    const scoreOf = this.scores();
    const [start, end] = this.rangeOf(target);
    for (let cell = start; cell < end; cell++) {
      const score = scoreOf(cell);
      if (score !== null) visit(this.test(cell), score);
    }
  }

  private add(measure: Measure): Float64Array {
    if (!this.segments.some(({ columns }) => columns.has(measure))) return this.zeros;
    const sums = new Float64Array(this.count);
    const errors = this.errors.fill(0);
    for (const [index, { columns }] of this.segments.entries()) {
      const column = columns.get(measure);
      if (column) addUp(column, this.cellOfTrial.subarray(index * SEGMENT_TRIALS), sums, errors);
    }
    addEach(sums, errors);
    if (!DESPITE_SET_ASIDE.includes(measure))
      for (const cell of this.setAside) sums[cell] = measure === 'total' ? (this.sum('pending')[cell] as number) : 0;
    return sums;
  }
}

/** Scales the weights of a cell's scored trials to average 1. */
export function weightScale(scored: number, weight: number): number {
  return weight === 0 ? 0 : scored / weight;
}
