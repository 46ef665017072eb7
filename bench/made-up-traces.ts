// A run whose traces are cut from this project's own code and docs, so that they have the vocabulary of real ones.
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { createRun, type Store } from '@evalfarm/results';
import type { Message, Outcome, Turn } from '@evalfarm/shared';
import { BlobSet, DEFAULT_LIMITS, emptyResult, NO_USAGE, productPath, trialId } from '@evalfarm/shared';
import { type JobResult, recordResults } from '../packages/scheduler/src/queue/record.ts';

/** In one trial of this many. */
export const RARE = { text: 'ModuleNotFoundError', every: 20_000 };

const [TESTS, TARGETS, TURNS] = [500, 20, 6];
const RESULTS_PER_TRANSACTION = 1000;

const below = (limit: number): number => Math.floor(Math.random() * limit);

function corpusOf(folder: string, ending: string): (chars: number) => string {
  const files = readdirSync(productPath(folder), { recursive: true, encoding: 'utf8' });
  const text = files
    .filter((file) => file.endsWith(ending))
    .map((file) => readFileSync(productPath(`${folder}/${file}`), 'utf8'))
    .filter((one) => !one.includes(RARE.text))
    .join('\n');
  return (chars) => {
    const start = below(text.length - chars);
    return text.slice(start, start + chars).toWellFormed();
  };
}

const [code, prose] = [corpusOf('packages/worker/src', '.ts'), corpusOf('docs', '.md')];

function turnsOf(number: number): Turn[] {
  const log = (): string =>
    Array.from(
      { length: 8 },
      () => `tests/test_${below(900)}.py::test_case_${below(99)} PASSED in ${below(999)} ms`,
    ).join('\n');
  const ending = number % RARE.every === 0 ? `${RARE.text}: No module named 'numpy'` : `build ${randomUUID()}`;
  return Array.from({ length: TURNS }, (_, index) => {
    const output = index % 2 ? code(1500) : `${log()}\n${ending}`;
    const input: Message = index
      ? { role: 'tool', toolCallId: `c${index - 1}`, text: output }
      : { role: 'user', text: prose(800) };
    const command =
      index % 2 ? `cat > src/part_${below(900)}.ts <<'EOF'\n${code(400)}\nEOF\npytest -v` : `cat src/${below(900)}.ts`;
    return {
      ...{ step: 1, model: 'm', usage: NO_USAGE, costUsd: 0, durationMs: 1000, stop_reason: 'tool_use' },
      ...{ input: [input], text: prose(200), toolCalls: [{ id: `c${index}`, name: 'bash', arguments: { command } }] },
    };
  });
}

/** Half the trials fail. */
function outcomeOf(): Outcome {
  if (below(100) === 0)
    return { status: 'error', kind: 'provider', message: `HTTP 529, request ${randomUUID()}`, retryable: false };
  const reasons = [
    `expected "7", got "${below(1e6)}"`,
    `/work/out/${below(900)}.txt is missing`,
    `exit 1: ${prose(40)}`,
  ];
  const checks = ['a', 'b', 'c', 'd'].map((name) =>
    below(100) < 84
      ? { name, weight: 1, score: 1, reason: null }
      : { name, weight: 1, score: 0, reason: reasons[below(21) % 20 === 0 ? 2 : below(2)] ?? null },
  );
  const score = checks.filter((check) => check.score).length / checks.length;
  return {
    status: 'scored',
    ended: score < 1 && below(10) === 0 ? 'timeout' : 'end_turn',
    score,
    passed: score === 1,
    checks,
  };
}

/** `trials` is in whole thousands. Returns the run's id, and the size of its traces as JSON. */
export function addRunWithTraces(store: Store, trials: number): { run: string; traceBytes: number } {
  const repeats = Math.ceil(trials / TESTS / TARGETS);
  const tests = Array.from({ length: Math.min(TESTS, trials / TARGETS) }, (_, index) => ({
    ...{ suite: 's', name: `t${index}`, tags: [], spec: '', limits: DEFAULT_LIMITS, definition: null },
  }));
  const targets = Array.from({ length: TARGETS }, (_, index) => ({
    ...{ agent: 'builtin', model: `mock/m${index}`, spec: { kind: 'builtin' as const }, modelSpec: null },
  }));
  const cells = tests.flatMap((_, test) => targets.map((_, target) => ({ test, target, repeats })));
  const run = createRun(store, { tests, targets, cells, repeats, blobs: new BlobSet(), notices: [] });
  let traceBytes = 0;
  const resultOf = (number: number): JobResult => {
    const [blobs, json] = [new BlobSet(), JSON.stringify({ turns: turnsOf(number), sideCalls: [], acts: [] })];
    traceBytes += json.length;
    const result = { ...emptyResult('w', DEFAULT_LIMITS, outcomeOf()), turns: TURNS, trace: blobs.addText(json) };
    return { trial: trialId(run.id, number), round: 0, result, artifacts: [...blobs] };
  };
  for (let done = 0; done < run.trials; done += RESULTS_PER_TRANSACTION)
    recordResults(
      store,
      [],
      Array.from({ length: RESULTS_PER_TRANSACTION }, (_, index) => resultOf(done + index + 1)),
    );
  return { run: run.id, traceBytes };
}
