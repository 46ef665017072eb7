import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

/** One way to run the workload. */
export interface Contender {
  name: string;
  /** Those to try. */
  concurrencies: number[];
  files: Record<string, string>;
  /** From launch to exit, in a new folder with its files. Gives how many trials passed. */
  sweep(folder: string, trials: number, concurrency: number): Promise<number>;
}

export async function trialsPerSecond(contender: Contender, trials: number, concurrency: number): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), 'evalfarm-bench-'));
  try {
    for (const [path, text] of Object.entries(contender.files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text, { mode: 0o755 });
    }
    const launchedAt = performance.now();
    const passed = await contender.sweep(folder, trials, concurrency);
    if (passed !== trials) throw new Error(`${contender.name} passed only ${passed} of ${trials} trials`);
    return trials / ((performance.now() - launchedAt) / 1000);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
