import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { productPath } from '@evalfarm/shared';
import { describe, expect, onTestFinished, test } from 'vitest';
import { trend } from '../analysis/trend.ts';
import { summarize } from '../reports/summary.ts';
import { recordsOf } from '../reports/trial-record.ts';
import { findRun } from '../store/runs.ts';
import { Store } from '../store/store.ts';
import { importResults } from './import.ts';

const DATA = productPath('../shared/data');

function newStore() {
  const folder = mkdtempSync(join(tmpdir(), 'import-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const store = Store.create(folder);
  const add = (text, name = 'results.csv') => {
    writeFileSync(join(folder, name), text);
    return importResults(store, join(folder, name));
  };
  const trials = () =>
    [...recordsOf(store, findRun(store))].map(({ model, test, repeat, score, passed }) => [
      model,
      test,
      repeat,
      score,
      passed,
    ]);
  return { folder, store, add, trials };
}

const CLEAN = 'model,test,score\nm,a,1\nm,a,0.5\nm,b,\n';

test.each([
  ['semicolons and decimal commas', 'Model;Test;Score\r\nm;a;1,0\r\nm;a;0,5\r\nm;b;\r\n'],
  [
    'a title, empty rows and percentages',
    '\ufeffNightly\n\nTEST\tMODEL\tSCORE\na\tm\t100%\n\t\t\na\tm\t50 %\nb\tm\tN/A\n',
  ],
  ['fractions, and repeats from 0', 'model,test,repeat,score\nm,a,0,2/2\nm,a,1,1/2\nm,b,0,-\n'],
])('a file with %s is the same run as the clean one', async (_how, text) => {
  const { add, trials } = newStore();
  const { runs } = await add(text);
  expect(trials()).toEqual([
    ['m', 'a', 1, 1, true],
    ['m', 'a', 2, 0.5, false],
    ['m', 'b', 1, null, null],
  ]);
  expect(await add(CLEAN, 'other.csv')).toMatchObject({ runs: [], skipped: runs, trials: 0 });
});

test('a time may have a space and any zone, and a tool format any case', async () => {
  const { store, add } = newStore();
  await add(
    '{"run":"x","runStarted":"2026-01-31 23:00:00+0100","test":"t","agent":"a","repeat":1,"status":"pending"}',
    'r.jsonl',
  );
  expect(findRun(store).createdAt).toBe(Date.UTC(2026, 0, 31, 22));
  await add('Model,Tool Format,Test,Passed,Run Time,Eval Time\nm,XML,t,true,0,0\n');
  expect(findRun(store).targets).toMatchObject([{ agent: 'gptme:xml' }]);
});

test("another program's run, trial and status columns are not mistaken for evalfarm's, and a cancelled row has no score", async () => {
  const { store, add } = newStore();
  const header = 'run,trial,status,model,test,score,input_tokens';
  await add(`${header}\n1,1,ok,m,a,1,5\n`);
  expect(await add(`${header}\n1,1,ok,n,a,1,"12,000"\n1,2,cancelled,n,b,0,0\n`)).toMatchObject({ trials: 2 });
  expect(summarize(store, findRun(store))).toMatchObject({ score: 1, cancelled: 1, usage: { inputTokens: 12_000 } });
});

test.each([
  'MODEL,TEST,SCORE,COSTUSD,DURATIONMS,OUTPUTTOKENS',
  'Model,Test,Score,Cost (USD),Duration [ms],output.tokens',
])('every column of %s is read', async (header) => {
  const { store, add } = newStore();
  expect(await add(`${header}\nm,a,1,1.250,900,7\n`)).toMatchObject({ ignoredColumns: [] });
  expect(summarize(store, findRun(store))).toMatchObject({
    costUsd: 1.25,
    meanDurationMs: 900,
    usage: { outputTokens: 7 },
  });
});

test('a column that is not read is named, and a point among other decimal points is one', async () => {
  const { store, add } = newStore();
  const text = 'model,test,score,cost,duration_ms\nm,a,1,3,1.500\nm,b,1,3,2.5\n';
  expect(await add(text)).toMatchObject({ ignoredColumns: ['cost'] });
  expect(summarize(store, findRun(store))).toMatchObject({ costUsd: null, meanDurationMs: 2 });
});

test.each([
  ['lab/m@xml', 'gptme:xml', 'lab/m'],
  ['lab/m@2026', 'gptme', 'lab/m@2026'],
])("gptme's model %s is the agent %s with %s", async (written, agent, model) => {
  const { store, add } = newStore();
  await add(`Model,Test,Passed,Run Time,Eval Time\n${written},t,true,1,1\n`);
  expect(findRun(store).targets).toMatchObject([{ agent, model }]);
});

test('a passed column can replace the score column', async () => {
  const { add, trials } = newStore();
  await add('model,test,passed\nm,a,TRUE\nm,b,no\n');
  expect(trials()).toEqual([
    ['m', 'a', 1, 1, true],
    ['m', 'b', 1, 0, false],
  ]);
});

test.each([
  [
    'model,test,score\nm,a,1\nm,b,85\n',
    'line 3: score: expected a score from 0 to 1, such as 0.75, 75% or 3/4 (got "85")',
  ],
  ['model,test,score\nm,a,-1\n', 'line 2: score: expected a score'],
  ['model,test,score\nm,a,0/0\n', 'line 2: score: expected a score'],
  ['model,test,passed\nm,a,maybe\n', 'line 2: passed: expected true or false'],
  ['model,test,score\nm,a,1\nTotal,,1\n', 'line 3: test: expected a name'],
  ['model,test,repeat,score\nm,a,1,1\nm,a,1,0\n', 'line 3: repeat 1 of a with m is there twice'],
  ['model,suite,test,score\nm,s1,a,1\nm,s2,a,0\n', 'line 3: the suites s1 and s2 both have a test "a"'],
  ['model,test,score,input_tokens\nm,a,1,12.000\n', 'input_tokens: expected a whole number without a point'],
  ['model;test;score;cost_usd\nm;a;0,5;1.500\n', 'line 2: cost_usd: expected 1500 or 1.5000, since'],
  ['model,test,score,duration_ms\nm,a,1,900\nm,b,1,1.500\n', 'line 3: duration_ms: expected 1500 or 1.5000'],
  ['model,test,score,Score\nm,a,1,0\n', 'there are two columns named score'],
  ['model,test,reward\nm,a,1\n', 'no column named score or passed. It has: model, test, reward'],
  ['model,task,score\nm,a,1\n', 'no header with the columns model and test'],
  ['model,test,score\n', 'holds no trials'],
  ['{"run":"../x","test":"t","agent":"a","repeat":1,"status":"pending"}', 'line 1: run: expected an id', 'r.jsonl'],
  ['{"run":"x","test":"t","agent":"a","repeat":1,"status":"pending"}\n{"run":', 'line 2 is not valid JSON', 'r.jsonl'],
  ['{"run":"x","test":"t","agent":"a","repeat":1,"status":"scored"}', 'exactly when its status is "scored"', 'r.jsonl'],
])('%j is refused, and adds nothing', async (text, message, name) => {
  const { store, add } = newStore();
  await expect(add(text, name)).rejects.toThrow(message);
  expect(() => findRun(store)).toThrow('There are no runs');
});

describe.skipIf(!existsSync(DATA))('published results, which need ../shared/data', () => {
  test("tau-bench's rewards give its pass^1 to pass^4", async () => {
    const { store } = newStore();
    await importResults(store, join(DATA, 'tau-bench-airline-gpt-4o.csv'));
    const [{ passHatK, passAtK }] = summarize(store, findRun(store)).targets;
    const rounded = (byK) => Object.values(byK).map((value) => value.toFixed(3));
    expect(rounded(passHatK)).toEqual(['0.420', '0.273', '0.220', '0.200']);
    expect(rounded(passAtK)).toEqual(['0.420', '0.567', '0.660', '0.720']);
  });

  test("gptme's archive gives its counts, once", async () => {
    const { folder, store } = newStore();
    execFileSync('tar', ['-xzf', join(DATA, 'gptme-eval-results.tar.gz'), '-C', folder]);
    const imported = await importResults(store, join(folder, 'eval_results'));
    expect({ ...imported, runs: imported.runs.length }).toEqual({
      runs: 590,
      skipped: [],
      completed: [],
      partial: [],
      received: [],
      ignoredColumns: [],
      trials: 23_944,
      models: 41,
      tests: 62,
      passed: 11_251,
      errors: 7606,
    });
    expect(await importResults(store, folder)).toMatchObject({ runs: [], skipped: imported.runs, trials: 0 });
    expect(new Set(trend(store).flatMap(({ runs }) => runs.map(({ run }) => run))).size).toBe(590);
  });
});

test('a run keeps its id from version to version, so that its file is not imported twice', async () => {
  const text = 'model,test,repeat,score\nm,b,0,1\nm,é,,0.5\nm,b,9,0\nn,b,10,\n';
  expect((await newStore().add(text)).runs).toEqual(['import-7a9e4c3cf17d']);
});

test.each([
  ['a bad value', 'm,z,high,1', 'line 5002: score'],
  ['a decimal comma, which makes the first row ambiguous', 'm,z,1,"0,5"', 'line 2: cost_usd'],
  ['an open quote', 'm,"z,1,1', 'Quote Not Closed'],
])('nothing is imported from a long file that ends with %s', async (_what, last, message) => {
  const { store, add } = newStore();
  await expect(add(`model,test,score,cost_usd\n${'m,a,1,1.500\n'.repeat(5000)}${last}\n`)).rejects.toThrow(message);
  expect(() => findRun(store)).toThrow(/no runs/i);
});
