import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { productPath } from '@evalfarm/shared';
import { expect, onTestFinished, test } from 'vitest';
import { loadSuites } from '../../load.ts';
import { selectTests } from '../../select.ts';

const ROW = {
  instance_id: 'a__b-1',
  repo: 'a/b',
  problem_statement: 'It fails.\r\nAlways.',
  patch: 'diff',
  FAIL_TO_PASS: '["new"]',
  PASS_TO_PASS: ['old'],
  image: 'a/b:1',
  eval_script: ": '>>>>> Start Test Output'\n: '>>>>> End Test Output'",
  log_parser: 'parse_log_pytest',
  eval_type: 'pass_and_fail',
};
const ROWS = [1, 2, 3].map((number) => ({ ...ROW, instance_id: `a__b-${number}` }));
/** `ROWS` in two row groups, with columns in Snappy, gzip, Zstandard, Brotli, LZ4 and no compression. */
const PARQUET = readFileSync(new URL('instances.parquet', import.meta.url));
const DATA = productPath('../shared/data/swebench');

function folderWith(name, content) {
  const folder = mkdtempSync(join(tmpdir(), 'suite-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, name), content);
  return folder;
}

async function specsIn(name, content) {
  return (await loadSuites([name], folderWith(name, content))).tests.map(({ spec }) => spec);
}

test('Parquet, JSON and JSON Lines give the same tests', async () => {
  const specs = await specsIn('rows.parquet', PARQUET);
  expect(specs.map(({ name }) => name)).toEqual(['a__b-1', 'a__b-2', 'a__b-3']);
  expect(specs[0].steps[0]).toMatchObject({
    prompt: expect.stringContaining('It fails.\nAlways.'),
    data: { failToPass: ['new'], passToPass: ['old'] },
  });
  expect(await specsIn('rows.json', JSON.stringify(ROWS, null, 2))).toEqual(specs);
  expect(await specsIn('rows.jsonl', ROWS.map((row) => JSON.stringify(row)).join('\r\n'))).toEqual(specs);
});

test.for([
  ['question cases', { question: 'Two and two?', expected: '4' }],
  [
    'HumanEval',
    { task_id: 'H/0', prompt: 'def f():\n', entry_point: 'f', canonical_solution: '  pass', test: 'def check(f): f()' },
  ],
])('a file of %s is the same with columns of SWE-bench', async ([, row]) => {
  const plain = await specsIn('rows.jsonl', JSON.stringify(row));
  for (const more of [{ instance_id: 'x-1' }, { instance_id: 7, problem_statement: 'p', repo: 'a/b' }]) {
    expect(await specsIn('rows.jsonl', JSON.stringify({ ...row, ...more }))).toEqual(plain);
    expect(await specsIn('rows.json', JSON.stringify([{ ...row, ...more }]))).toEqual(plain);
  }
});

test('a row that is not selected is not compiled', async () => {
  const folder = folderWith('rows.json', JSON.stringify([ROW, { ...ROWS[1], log_parser: 'unknown' }]));
  const names = [];
  for await (const { test } of (await selectTests(['rows.json'], folder, { tests: ['a__b-1'] })).compile())
    names.push(test.spec.name);
  expect(names).toEqual(['a__b-1']);
});

test.for([
  [{ image: undefined, eval_script: null }, /has no image, eval_script, .* Download .*SWE-bench\/SWE-bench_Verified/],
  [{ model_patch: '' }, 'is a prediction'],
  [{ log_parser: 'parse_log_pytst' }, 'parse_log_pytest'],
  [{ log_parser: 'parse_log_jekyll' }, 'does not know this instance'],
  [{ eval_type: 'fail_only' }, 'Multimodal is not supported'],
  [{ FAIL_TO_PASS: "['new']" }, 'expected a list of test names'],
  [{ FAIL_TO_PASS: [], PASS_TO_PASS: '[]' }, 'any patch would resolve it'],
  [{ eval_script: 'pytest' }, 'expected a script that prints'],
])('a row with %j is refused', async ([change, message]) => {
  await expect(specsIn('rows.json', JSON.stringify([{ ...ROW, ...change }]))).rejects.toThrow(message);
});

test.for([
  ['cut short', PARQUET.subarray(0, 900), 'Is it a whole download?'],
  ['empty', '', 'cannot be read as Parquet'],
  ['a pointer', 'version https://git-lfs.github.com/spec/v1\n', 'git lfs pull'],
])('a Parquet file that is %s is refused', async ([, content, message]) => {
  await expect(specsIn('rows.parquet', content)).rejects.toThrow(message);
});

test.for([
  ['Verified', 500],
  ['Lite', 300],
  ['Multilingual', 300],
])('all of the published %s loads', async ([name, count], { skip }) => {
  skip(!existsSync(DATA), `the public data is not at ${DATA}`);
  const { tests } = await loadSuites([`${name}.parquet`], DATA);
  expect(tests.filter(({ spec }) => spec.solutions.length === 1)).toHaveLength(count);
});
