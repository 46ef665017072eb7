// The real queue, scheduler and store, with a stand-in for the trial. docs/speed.md has the figures.
import { setTimeout as sleep } from 'node:timers/promises';
import { bundlePath, formatBytes } from '@evalfarm/shared';
import { withFleet } from '../tests/services/fleet.ts';
import { ANSWERS_DONE, runScenarios } from './timing.ts';

const TESTS = Array.from({ length: 100 }, (_, index) => ({ ...ANSWERS_DONE, name: `t${index}` }));

const ONE_WORKER = { models: 2, workers: 1, slots: 128 };
const LARGE_FLEET = { models: 100, workers: 500, slots: 1 };

function measure(trials: number, { models, workers, slots }: typeof ONE_WORKER): Promise<void> {
  return withFleet({ tests: TESTS }, async (fleet) => {
    const seconds = (since: number): number => (performance.now() - since) / 1000;
    const args = [bundlePath('stand-in-worker.js'), fleet.redisUrl(), String(workers), String(slots)];
    await fleet.start(process.execPath, args).waitForOutput('joined');
    const targets = Array.from({ length: models }, (_, index) => `-m mock/m${index}`).join(' ');
    const launchedAt = performance.now();
    const run = await fleet.submit(`s ${targets} -n ${trials / TESTS.length / models}`);
    const planned = seconds(launchedAt);
    const plannedAt = performance.now();
    // Emptied as it is read, since searching a log of 20 MB takes the CPU that is being measured.
    while (!fleet.scheduler.stderr.includes('run ended')) {
      fleet.scheduler.stderr = fleet.scheduler.stderr.slice(-100);
      await sleep(200);
    }
    const collected = seconds(plannedAt);
    const { passed } = await fleet.status(run);
    if (passed !== trials) throw new Error(`only ${passed} trials passed`);
    console.log(
      `${trials} trials: planned in ${planned.toFixed(1)} s, enqueued, run and collected in ${collected.toFixed(1)} s ` +
        `(${Math.round(trials / collected)} a second); the scheduler's peak memory was ${formatBytes(fleet.scheduler.peakBytes)}`,
    );
  });
}

await runScenarios({
  10000: () => measure(10_000, ONE_WORKER),
  100000: () => measure(100_000, ONE_WORKER),
  'fleet-100000': () => measure(100_000, LARGE_FLEET),
  'fleet-1000000': () => measure(1_000_000, LARGE_FLEET),
});
