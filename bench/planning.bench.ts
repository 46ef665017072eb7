// The time and memory that large suites take until their trials are being enqueued. docs/speed.md has the figures.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { linkSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MAX, MiB, STORE_FILE } from '@evalfarm/shared';
import { Fleet, withFleet } from '../tests/services/fleet.ts';
import { type StartedProcess, until } from '../tests/services/process.ts';
import { medianOf, runScenarios } from './timing.ts';

const FOLDERS = 2000;

/** A test folder's text files in each format, and where its large file goes. No test has its folder's name. */
const LAYOUTS: Record<string, { data: string; files(name: string): Record<string, string> }> = {
  yaml: {
    data: 'files/data',
    files: (name) => ({ 'eval.yaml': `name: ${name}\nprompt: Go.\nchecks:\n  done: { file: out, equals: ${name} }\n` }),
  },
  typescript: {
    data: 'files/data',
    files: (name) => ({
      'eval.ts': `import { sameText, defineTest } from 'evalfarm';
export default defineTest({ name: '${name}', prompt: 'Go.', checks: { done: ({ answer }) => sameText(answer, '${name}') } });`,
    }),
  },
  harbor: {
    data: 'environment/data',
    files: (name) => ({
      'task.toml': `[task]\nname = "${name}"\n[environment]\nallow_internet = false\n`,
      'instruction.md': 'Go.',
      'environment/Dockerfile': 'FROM scratch\nCOPY data /\n',
      'tests/test.sh': '#!/bin/sh\necho 1 > /logs/verifier/reward.txt\n',
    }),
  },
};

/** A case in each syntax, with what comes before and after the cases, and between them. */
const SYNTAXES: Record<string, { around: [string, string, string]; of(question: string, expected: number): string }> = {
  jsonl: { around: ['', '\n', '\n'], of: (question, expected) => JSON.stringify({ question, expected }) },
  json: { around: ['[', ']', ',\n'], of: (question, expected) => JSON.stringify({ question, expected }) },
  csv: { around: ['question,expected\r\n', '', '\r\n'], of: (question, expected) => `"${question}",${expected}` },
  yaml: { around: ['', '\n', '\n'], of: (question, expected) => `- question: "${question}"\n  expected: ${expected}` },
};

/** Writes a suite for each format, and one that mixes them. They share files of 1 MiB, of which 3 in 4 are random. */
function writeFolders(root: string): void {
  const layouts = Object.entries(LAYOUTS);
  for (let index = 0; index < FOLDERS; index++) {
    const data = join(root, 'data', String(index));
    mkdirSync(dirname(data), { recursive: true });
    writeFileSync(data, index % 4 > 0 ? randomBytes(MiB) : Buffer.alloc(MiB, `line of test ${index}\n`));
    for (const [position, [format, layout]] of layouts.entries()) {
      for (const suite of index % layouts.length === position ? [format, 'mixed'] : [format]) {
        const pathOf = (file: string): string => {
          const path = join(root, suite, `folder-${index}`, file);
          mkdirSync(dirname(path), { recursive: true });
          return path;
        };
        for (const [file, text] of Object.entries(layout.files(`test-${index}`))) writeFileSync(pathOf(file), text);
        linkSync(data, pathOf(layout.data));
      }
    }
  }
}

/** Fills a file to its limit with `count` cases. Each has a character that doubles the size of a JavaScript string. */
function writeCases(folder: string, syntax: string, count: number): string {
  const { around, of } = SYNTAXES[syntax] as (typeof SYNTAXES)[string];
  const [before, after, between] = around;
  const room = Math.floor((MAX.suiteFileBytes - 100) / count) - Buffer.byteLength(of('→ ', count) + between);
  const question = (): string => `→ ${randomBytes(room).toString('base64url').slice(0, room).replace(/[A-H]/g, ' ')}`;
  const file = `cases.${syntax}`;
  const cases = Array.from({ length: count }, (_, index) => of(question(), index));
  writeFileSync(join(folder, file), before + cases.join(between) + after);
  return file;
}

/** Starts a run on a Redis with no workers, and measures it once the scheduler's loop has stopped adding jobs. */
async function measure(label: string, { folder, env }: Fleet, suite: string): Promise<void> {
  const fleet = new Fleet(folder, env);
  await fleet.startRedis();
  try {
    const launchedAt = performance.now();
    const store = `store-${fleet.redisPort}`;
    const run = fleet.cli(['run', suite, '-a', 'nop', '--redis', fleet.redisUrl(), '--store', store]);
    while (run.isRunning && !run.stderr.includes('None has joined')) await sleep(100);
    const seconds = ((performance.now() - launchedAt) / 1000).toFixed(0);
    if (!run.isRunning) return console.log(`${label}: ended after ${seconds} s: ${run.stderr.trim()}`);
    let keys = '';
    await until(async () => {
      const before = keys;
      keys = await fleet.redisCli('dbsize');
      return keys === before;
    });
    const stored = statSync(join(folder, store, STORE_FILE)).size;
    console.log(`${label}: ${seconds} s, ${megabytes(run.peakBytes)} MB of memory, a store of ${megabytes(stored)} MB`);
    await run.kill();
  } finally {
    await fleet.close();
  }
}

function megabytes(bytes: number): string {
  return (bytes / 1e6).toFixed(0);
}

async function secondsToStart(start: () => StartedProcess): Promise<number> {
  const launchedAt = performance.now();
  const run = start();
  await run.waitForOutput('1 test');
  const seconds = (performance.now() - launchedAt) / 1000;
  await run.kill('SIGINT');
  return seconds;
}

async function folders(fleet: Fleet, suites: string[]): Promise<void> {
  writeFolders(fleet.folder);
  // Otherwise the disk is still busy with those gigabytes.
  execFileSync('sync');
  for (const format of Object.keys(LAYOUTS)) {
    const args = ['run', format, '--test', 'test-1234', '-a', 'nop', '--store', 'one'];
    const seconds = await medianOf(3, () => secondsToStart(() => fleet.cli(args)));
    console.log(`--test ONE among ${FOLDERS} ${format} folders: started after ${seconds.toFixed(1)} s`);
  }
  for (const suite of suites) await measure(`${FOLDERS} ${suite} folders`, fleet, suite);
}

async function cases(fleet: Fleet, count: number, syntaxes = Object.keys(SYNTAXES)): Promise<void> {
  for (const syntax of syntaxes)
    await measure(`${count} cases in 128 MiB of ${syntax}`, fleet, writeCases(fleet.folder, syntax, count));
}

function scenario(work: (fleet: Fleet) => Promise<void>): () => Promise<void> {
  return () => withFleet({ tests: [] }, work);
}

await runScenarios({
  folders: scenario((fleet) => folders(fleet, ['mixed'])),
  'one-test': scenario((fleet) => folders(fleet, [])),
  'each-format': scenario((fleet) => folders(fleet, Object.keys(LAYOUTS))),
  long: scenario((fleet) => cases(fleet, 2000)),
  'too-many': scenario((fleet) => cases(fleet, 1_500_000)),
  ...Object.fromEntries(
    Object.keys(SYNTAXES).map((syntax) => [
      `short-${syntax}`,
      scenario((fleet) => cases(fleet, MAX.trialsPerRun, [syntax])),
    ]),
  ),
});
