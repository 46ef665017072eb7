import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BlobSet, DEFAULT_LIMITS, emptyResult } from '@evalfarm/shared';
import { expect, onTestFinished, test, vi } from 'vitest';
import { importResults } from '../import/import.ts';
import { summarize } from '../reports/summary.ts';
import { recordsOf } from '../reports/trial-record.ts';
import { finishTrial, saveAttempt } from '../store/attempts.ts';
import { createRun, findRun } from '../store/runs.ts';
import { Store } from '../store/store.ts';
import { swebench } from './swebench.ts';

function newStore() {
  const folder = mkdtempSync(join(tmpdir(), 'store-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return Store.create(folder);
}

/** Two tests with the tag, which score 1 and 0.5. */
function taggedRun(gradesPatch, check) {
  const [store, blobs] = [newStore(), new BlobSet()];
  const tests = ['a', 'b'].map((name) => {
    const spec = {
      name,
      code: blobs.addText(''),
      steps: [{ prepare: [], prompt: 'p', reveal: [], checks: [{ name: check, weight: 1 }], maxIterations: 1 }],
      solutions: [],
      workdir: '/workspace',
      user: '1000',
      network: { agent: [], grading: [] },
      hostedTools: false,
      grading: 'fresh',
      keepProcesses: false,
      gradesPatch,
    };
    const stored = blobs.addText(JSON.stringify(spec));
    return { suite: 's', name, tags: ['swebench'], spec: stored, limits: DEFAULT_LIMITS, definition: null };
  });
  const run = createRun(store, {
    tests,
    targets: [{ agent: 'nop', model: null, modelSpec: null, spec: { kind: 'nop' } }],
    cells: [0, 1].map((test) => ({ test, target: 0, repeats: 1 })),
    repeats: 1,
    blobs,
  });
  for (const [index, score] of [1, 0.5].entries()) {
    const checks = [{ name: check, weight: 1, score, reason: null }];
    const result = emptyResult('w', DEFAULT_LIMITS, {
      status: 'scored',
      ended: 'end_turn',
      score,
      passed: score === 1,
      checks,
    });
    saveAttempt(store, `${run.id}.${index + 1}`, result);
    finishTrial(store, `${run.id}.${index + 1}`, result);
  }
  return store;
}

async function importedFrom(store) {
  const other = newStore();
  const file = join(other.folder, 'export.jsonl');
  writeFileSync(file, [...recordsOf(store, findRun(store))].map((record) => JSON.stringify(record)).join('\n'));
  await importResults(other, file);
  return other;
}

test("a user's own tag changes neither the ranking nor the export, also after an import", async () => {
  const own = taggedRun(undefined, 'works');
  for (const store of [own, await importedFrom(own)]) {
    const [target] = summarize(store, findRun(store)).targets;
    expect(target).not.toHaveProperty('resolved');
    expect(target.shared.score).toBe(0.75);
    expect(() => swebench(store, findRun(store), {})).toThrow('has no SWE-bench instance');
  }
});

test('instances are ranked by the share that is resolved, also after an import', async () => {
  const own = taggedRun(true, 'FAIL_TO_PASS');
  const imported = await importedFrom(own);
  for (const store of [own, imported])
    expect(summarize(store, findRun(store)).targets).toMatchObject([
      { resolved: { rate: 0.5 }, shared: { score: 0.5 } },
    ]);
  expect(() => swebench(imported, findRun(imported), {})).toThrow('was imported, without its patches');
});

test('a report reads the spec of only one test of a suite', () => {
  const store = taggedRun(true, 'FAIL_TO_PASS');
  const blob = vi.spyOn(store, 'blob');
  summarize(store, findRun(store));
  expect(blob).toHaveBeenCalledOnce();
});
