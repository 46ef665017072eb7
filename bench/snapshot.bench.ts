// A one-line edit in a workspace of 100,000 files and 1 GB that comes from the image. docs/speed.md has the figures.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findTrial, Store } from '@evalfarm/results';
import { productPath } from '@evalfarm/shared';
import { runScenarios } from './timing.ts';

const REPEATS = 5;
const MAKE_FILES = `import os
for n in range(100_000):
    os.makedirs(f"src/{n // 2000}/{n // 20}", exist_ok=True)
    open(f"src/{n // 2000}/{n // 20}/{n}.txt", "w").write("old\\n" + os.urandom(5000).hex("\\n", 40))
`;
const EDITED = 'src/0/0/0.txt';

function median(figures: number[]): number {
  return figures.toSorted((a, b) => a - b)[Math.floor(figures.length / 2)] as number;
}

/** `owner` owns the image's files. The test's user is 1000. */
async function measure(owner: string): Promise<void> {
  const cwd = mkdtempSync(join(tmpdir(), 'evalfarm-bench-'));
  const evalfarm = (args: string): string =>
    execFileSync(process.execPath, [productPath('bin/evalfarm'), ...args.split(' ')], { cwd, encoding: 'utf8' });
  const test = {
    prompt: 'Edit one line.',
    image: { dockerfile: 'Dockerfile' },
    solutions: { reference: `sed -i 1s/old/new/ ${EDITED}; date +%s%3N > /tmp/ended` },
    checks: { edited: { file: EDITED, contains: 'new' } },
  };
  // Graded in place, `run` starts as soon as the agent's processes are stopped and the snapshot is taken.
  const timed = { ...test, name: 'timed', grading: 'in-place', run: 'echo $(($(date +%s%3N) - $(cat /tmp/ended)))' };
  const build = `RUN python3 /make.py && chown -R ${owner} .`;
  writeFileSync(join(cwd, 'make.py'), MAKE_FILES);
  writeFileSync(
    join(cwd, 'Dockerfile'),
    `ARG EVALFARM_SANDBOX\nFROM $EVALFARM_SANDBOX\nCOPY make.py /\nWORKDIR /workspace\n${build}\n`,
  );
  writeFileSync(join(cwd, 's.eval.json'), JSON.stringify({ tests: [timed, { ...test, name: 'fresh' }] }));
  const trialsOf = (name: string): { trial: string; durationMs: number; acts: { run: { stdout: string } }[] }[] => {
    evalfarm(`run s -a reference --test ${name} -n ${REPEATS} --concurrency 1 --min-score 1`);
    return Array.from({ length: REPEATS }, (_, index) => JSON.parse(evalfarm(`show ${index + 1} --json`)));
  };
  try {
    const snapshotMs = median(trialsOf('timed').map(({ acts }) => Number(acts[0]?.run.stdout)));
    const trials = trialsOf('fresh');
    using store = Store.open(join(cwd, '.evalfarm/store'));
    const bytes = median(trials.map(({ trial }) => findTrial(store, trial).result?.artifactBytes as number));
    const trialMs = median(trials.map(({ durationMs }) => durationMs));
    console.log(
      `owner ${owner}: the snapshot takes ${snapshotMs} ms, and a trial ${trialMs} ms. It stores ${bytes} bytes`,
    );
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

await runScenarios({ 'owned-by-user': () => measure('1000:1000'), 'owned-by-root': () => measure('0:0') });
