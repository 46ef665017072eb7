import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createRun, loadSuites, planRun, RunDriver, resolveTargets, Store } from '@evalfarm/scheduler';
import { bundlePath, CONFIG_FILE, createLogger, DEFAULT_PREFIX, loadConfig } from '@evalfarm/shared';
import { WorkerHost } from '@evalfarm/worker';
import { startPrivateRedis } from '../packages/cli/src/local-farm/redis.ts';

export interface Sweep {
  workers: number;
  slots: number;
  config: object;
  models: string[];
  repeats: number;
}

const SUITE = { tests: [{ name: 'answer', prompt: 'Go.', checks: { answers: { equals: 'Done.' } } }] };

/** Runs one small test on worker processes of its own, until the first model is through. Gives the seconds from enqueueing. */
export async function timeSweep({ workers, slots, config, models, repeats }: Sweep): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), 'evalfarm-bench-'));
  writeFileSync(join(folder, CONFIG_FILE), JSON.stringify(config));
  writeFileSync(join(folder, 'bench.eval.json'), JSON.stringify(SUITE));
  const redis = await startPrivateRedis(await WorkerHost.open(createLogger('warn')));
  const farm = { url: redis.socket, prefix: DEFAULT_PREFIX };
  const children = Array.from({ length: workers }, () =>
    fork(bundlePath('fleet-worker.js'), [JSON.stringify({ farm, folder, slots })]),
  );
  try {
    await Promise.all(children.map((child) => once(child, 'message')));
    const suites = await loadSuites(['bench'], folder);
    const { targets } = await resolveTargets({ agents: [], models }, loadConfig(folder), {}, suites.blobs);
    using store = Store.create(join(folder, 'store'));
    const run = createRun(store, planRun(suites, targets, { repeats }));

    const through = new AbortController();
    let passed = 0;
    using driver = new RunDriver(
      store,
      run,
      farm,
      {
        onRecorded({ trial, result: { outcome } }) {
          if (outcome.status !== 'scored' || !outcome.passed)
            throw new Error(`a trial did not pass: ${JSON.stringify(outcome)}`);
          if (trial.target === 0 && ++passed === repeats) through.abort();
        },
        onActivity() {},
        say: console.error,
      },
      60_000,
    );
    const startedAt = performance.now();
    await driver.drive(through.signal);
    return (performance.now() - startedAt) / 1000;
  } finally {
    for (const child of children) child.disconnect();
    await Promise.all(children.map((child) => once(child, 'exit')));
    await redis.stop();
    rmSync(folder, { recursive: true });
  }
}
