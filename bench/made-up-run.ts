import { createRun, Store } from '@evalfarm/results';
import { type AttemptEvent, BlobSet, DEFAULT_LIMITS, emptyResult, NO_USAGE, trialId } from '@evalfarm/shared';
import { type JobResult, recordResults } from '../packages/scheduler/src/queue/record.ts';

export const TRIALS = 100_000;

/** How many trials each target is behind the one before it, as models of different speeds are. */
const LAG = 100;
const RESULTS_PER_TRANSACTION = 1000;

export interface MadeUpRun {
  id: string;
  /** Stores the next results, in the scheduler's way. */
  finish(count: number): void;
}

export function addMadeUpRun(folder: string, testCount: number, targetCount: number): string {
  using store = Store.create(folder);
  const run = startMadeUpRun(store, testCount, targetCount);
  run.finish(TRIALS);
  return run.id;
}

/** Its results have four checks each, of which half the trials fail some. The first three tests always fail. */
export function startMadeUpRun(store: Store, testCount: number, targetCount: number): MadeUpRun {
  const repeats = TRIALS / testCount / targetCount;
  const tests = Array.from({ length: testCount }, (_, index) => ({
    suite: 's',
    name: `t${index}`,
    tags: [`tag${index % 3}`],
    spec: '',
    limits: DEFAULT_LIMITS,
    definition: null,
  }));
  const targets = Array.from({ length: targetCount }, (_, index) => ({
    agent: 'builtin',
    model: `mock/m${index}`,
    spec: { kind: 'builtin' as const },
    modelSpec: null,
  }));
  const cells = tests.flatMap((_, test) => targets.map((_, target) => ({ test, target, repeats })));
  const run = createRun(store, { tests, targets, cells, repeats, blobs: new BlobSet(), notices: [] });
  const resultOf = (index: number): JobResult => {
    const checks = ['a', 'b', 'c', 'd'].map((name) =>
      index % (testCount * targetCount) >= 3 * targetCount && Math.random() < 0.84
        ? { name, weight: 1, score: 1, reason: null }
        : { name, weight: 1, score: 0, reason: `expected "7", got "${index}"`, output: String(index) },
    );
    const score = checks.filter((check) => check.score).length / checks.length;
    const result = emptyResult('w', DEFAULT_LIMITS, {
      status: 'scored',
      ended: 'end_turn',
      score,
      passed: score === 1,
      checks,
    });
    const work = { durationMs: 60_000 * Math.random(), turns: 1 + (index % 9) };
    return { trial: trialId(run.id, index + 1), round: 0, result: { ...result, ...work }, artifacts: [] };
  };
  const arrival = (index: number): number => index + LAG * (index % targetCount);
  const pending = [...Array(TRIALS).keys()].sort((a, b) => arrival(a) - arrival(b));
  const finish = (count: number): void => {
    for (const next = pending.splice(0, count); next.length > 0; ) {
      const results = next.splice(0, RESULTS_PER_TRANSACTION).map(resultOf);
      recordResults(store, results.map(callOf), results);
    }
  };
  return { id: run.id, finish };
}

function callOf({ trial, result }: JobResult): AttemptEvent {
  const tokens = Math.ceil(10_000 * Math.random());
  const usage = { ...NO_USAGE, inputTokens: tokens, outputTokens: tokens >> 3, cacheReadTokens: 2 * tokens };
  const [attempt, costUsd] = [result?.attempt as string, tokens / 3e5];
  return { type: 'call', trial, attempt, worker: 'w', at: Date.now(), seq: 0, usage, costUsd };
}
