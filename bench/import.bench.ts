// The time and peak memory of `import`, on files of the largest size that a CSV may have. docs/speed.md has the figures.
import { spawnSync } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, rmSync, statSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { formatBytes, MAX, productPath } from '@evalfarm/shared';
import { runScenarios } from './timing.ts';

const PRINTS_PEAK = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';
const HEADER = 'model,test,score,turns,duration_ms,cost_usd\n';
/** Long names take the file to its limit with nearly as many rows as a run may have. */
const LONG = 'é'.padEnd(94, 'x');

/** Writes as many lines as fit. */
function writeLines(path: string, header: string, lineOf: (index: number) => string): void {
  const file = openSync(path, 'w');
  let [bytes, batch] = [header.length, header];
  for (let index = 0; index < MAX.trialsPerRun; index++) {
    const line = `${lineOf(index)}\n`;
    bytes += Buffer.byteLength(line);
    if (bytes > MAX.suiteFileBytes) break;
    batch += line;
    if (index % 1000 > 0) continue;
    writeSync(file, batch);
    batch = '';
  }
  writeSync(file, batch);
  closeSync(file);
}

async function measure(name: string, header: string, lineOf: (index: number) => string): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'evalfarm-bench-'));
  try {
    const path = join(folder, name);
    writeLines(path, header, lineOf);
    const launchedAt = performance.now();
    const args = ['--import', PRINTS_PEAK, productPath('bin/evalfarm'), 'import', path, '--store', folder, '--json'];
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
    if (status !== 0) throw new Error(stderr);
    const seconds = ((performance.now() - launchedAt) / 1000).toFixed(0);
    const { trials, tests } = JSON.parse(stdout);
    const peakMb = Math.round((Number(stderr) * 1024) / 1e6);
    console.log(
      `${name}: ${formatBytes(statSync(path).size)}, ${trials} trials of ${tests} tests: ${seconds} s, ${peakMb} MB`,
    );
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const csvLine = (index: number, tests: number): string =>
  `lab/model-${index % 7},${LONG}${index % tests},${(index % 5) / 4},${index % 9},${10_000 + (index % 977)},0.012`;

await runScenarios({
  csv: () => measure('repeats.csv', HEADER, (index) => csvLine(index, 5000)),
  wide: () => measure('wide.csv', HEADER, (index) => csvLine(index, MAX.trialsPerRun)),
  jsonl: () =>
    measure('wide.jsonl', '', (index) => {
      const trial = { run: 'r', test: `test-${index}`, agent: 'a', model: `lab/model-${index % 7}`, repeat: 1 };
      return JSON.stringify({ ...trial, status: 'scored', score: index % 2, passed: index % 2 === 1, turns: 3 });
    }),
});
