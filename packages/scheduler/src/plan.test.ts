import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { blobJson, PUBLIC_HOSTS } from '@evalfarm/shared';
import { loadSuites } from '@evalfarm/suites';
import { expect, onTestFinished, test } from 'vitest';
import { planRun } from './plan.ts';

const INSTANCE = {
  instance_id: 'a__b-1',
  problem_statement: 'It fails.',
  FAIL_TO_PASS: ['new'],
  PASS_TO_PASS: [],
  image: 'a/b:1',
  eval_script: ": '>>>>> Start Test Output'\n: '>>>>> End Test Output'",
  log_parser: 'parse_log_pytest',
  eval_type: 'pass_and_fail',
};
const NOP = { agent: 'nop', model: null, modelSpec: null, spec: { kind: 'nop' } };

test("--allow-network opens an instance's grading, and neither its agent nor another test", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'plan-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'rows.jsonl'), JSON.stringify(INSTANCE));
  writeFileSync(join(folder, 'cases.jsonl'), JSON.stringify({ question: 'q', expected: 'e' }));
  const suites = await loadSuites(['rows.jsonl', 'cases.jsonl'], folder);
  const [closed, open] = [false, true].map((allowNetwork) => {
    const { tests, blobs } = planRun(suites, [NOP], { repeats: 1, allowNetwork });
    return tests.map(({ spec, definition }) => ({ network: blobJson(blobs.get(spec)).network, ...definition }));
  });
  expect(closed[0].network).toEqual({ agent: [], grading: [] });
  expect(open[0].network).toEqual({ agent: [], grading: [PUBLIC_HOSTS] });
  expect(open[0].task).toBe(closed[0].task);
  expect(open[0].checks).not.toBe(closed[0].checks);
  expect(open[1]).toEqual(closed[1]);
});
