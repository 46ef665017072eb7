// How each finished trial of a segment was graded, without the texts. Filters, audits and comparisons read this in place of
// the trials' results.
import { type CheckResult, hashOf, type Limits, NOT_REACHED } from '@evalfarm/shared';
import { type TrialOutcome, trialOutcomes } from '../outcomes.ts';
import { testsSetAside } from '../overrides.ts';
import type { Store } from '../store.ts';
import { type SegmentRef, segmentsOf } from './segments.ts';

/** `score` is 1 or 0, `reason` is null unless the step was not reached, and `output` is empty if there was one. */
export type BriefCheck = Omit<CheckResult, 'data'>;

/** Trials that were graded alike share one of these. */
export interface Grading extends Pick<TrialOutcome, 'score' | 'calledTool' | 'limits'> {
  checks: BriefCheck[];
}

export interface BriefTrial extends Pick<TrialOutcome, 'number' | 'test' | 'target'> {
  grading: Grading;
  /** A digest of each output that a check rejected, one after the other. */
  outputs: string;
}

/** Each distinct value is stored once, and referred to by its index. The last five have an item for each trial. */
interface Packed {
  checks: BriefCheck[];
  limits: (Limits | null)[];
  gradings: [score: number | null, calledTool: boolean | null, limits: number, checks: number[]][];
  number: number[];
  test: number[];
  target: number[];
  grading: number[];
  outputs: string[];
}

const DIGEST_CHARS = 16;

function briefCheck({ name, weight, score, reason, output, threw, judge }: CheckResult): BriefCheck {
  return {
    name,
    weight,
    score: Number(score === 1),
    reason: reason === NOT_REACHED ? reason : null,
    output: output === undefined ? undefined : '',
    threw,
    judge,
  };
}

function briefTrial({ number, test, target, score, calledTool, limits, checks }: TrialOutcome): BriefTrial {
  let outputs = '';
  for (const { output } of checks) if (output !== undefined) outputs += hashOf(output).slice(0, DIGEST_CHARS);
  return { number, test, target, grading: { score, calledTool, limits, checks: checks.map(briefCheck) }, outputs };
}

/** The trial's checks, with digests as their outputs: two are equal if the outputs were. */
export function checksWithOutputs({ grading, outputs }: BriefTrial): BriefCheck[] {
  let end = 0;
  const withDigest = (check: BriefCheck): BriefCheck => {
    if (check.output === undefined) return check;
    end += DIGEST_CHARS;
    const { name, weight, score, reason } = check;
    return { name, weight, score, reason, output: outputs.slice(end - DIGEST_CHARS, end) };
  };
  return outputs ? grading.checks.map(withDigest) : grading.checks;
}

/** Returns a function that gives a value's index in `values`, and adds it if no equal one is there. */
function indexer<Value>(values: Value[]): (value: Value) => number {
  const indexes = new Map<string, number>();
  return (value) => {
    const key = JSON.stringify(value);
    if (!indexes.has(key)) indexes.set(key, values.push(value) - 1);
    return indexes.get(key) as number;
  };
}

function pack(trials: BriefTrial[]): Packed {
  const distinct: Pick<Packed, 'checks' | 'limits' | 'gradings'> = { checks: [], limits: [], gradings: [] };
  const [checkIndex, limitsIndex] = [indexer(distinct.checks), indexer(distinct.limits)];
  const gradingIndex = indexer(distinct.gradings);
  const indexes = new Map<Grading, number>();
  for (const grading of new Set(trials.map((trial) => trial.grading))) {
    const { score, calledTool, limits, checks } = grading;
    indexes.set(grading, gradingIndex([score, calledTool, limitsIndex(limits), checks.map(checkIndex)]));
  }
  return {
    ...distinct,
    number: trials.map(({ number }) => number),
    test: trials.map(({ test }) => test),
    target: trials.map(({ target }) => target),
    grading: trials.map(({ grading }) => indexes.get(grading) as number),
    outputs: trials.map(({ outputs }) => outputs),
  };
}

function unpack(packed: Packed): BriefTrial[] {
  const gradings = packed.gradings.map(
    ([score, calledTool, limits, checks]): Grading => ({
      score,
      calledTool,
      limits: packed.limits[limits] as Limits | null,
      checks: checks.map((index) => packed.checks[index] as BriefCheck),
    }),
  );
  return packed.number.map((number, index) => ({
    number,
    test: packed.test[index] as number,
    target: packed.target[index] as number,
    grading: gradings[packed.grading[index] as number] as Grading,
    outputs: packed.outputs[index] as string,
  }));
}

function readGradings(store: Store, { run, segment, changed }: SegmentRef): BriefTrial[] {
  const json = store
    .sql<string>('SELECT gradings FROM segment_gradings WHERE run = ? AND segment = ?')
    .pluck()
    .get(run, segment);
  const kept = json ? unpack(JSON.parse(json)) : [];
  if (changed.length === 0) return kept;
  const stale = new Set(changed);
  return [
    ...kept.filter(({ number }) => !stale.has(number)),
    ...Array.from(trialOutcomes(store, run, 'finished', changed), briefTrial),
  ].sort((a, b) => a.number - b.number);
}

export function packGradings(store: Store, ref: SegmentRef): void {
  store
    .sql('INSERT OR REPLACE INTO segment_gradings VALUES (?, ?, ?)')
    .run(ref.run, ref.segment, JSON.stringify(pack(readGradings(store, ref))));
}

/**
 * Calls `visit` with each of the run's trials that has a score or an error, in order, unless its test is set aside. It must not
 * write to the store.
 */
export function forEachGraded(store: Store, run: string, visit: (trial: BriefTrial) => void): void {
  const setAside = testsSetAside(store, run);
  for (const ref of segmentsOf(store, run))
    for (const trial of readGradings(store, ref)) if (!setAside.has(trial.test)) visit(trial);
}

/** Of all checks that have graded a trial of the run, also in the tests that are set aside. */
export function checkNames(store: Store, run: string): Set<string> {
  const names = new Set<string>();
  for (const ref of segmentsOf(store, run))
    for (const { checks } of new Set(readGradings(store, ref).map(({ grading }) => grading)))
      for (const { name } of checks) names.add(name);
  return names;
}
