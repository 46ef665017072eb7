// The real queue, scheduler and store, with a stand-in for the trial. docs/fleet.md has the figures.
import { setTimeout as sleep } from 'node:timers/promises';
import { bundlePath, formatBytes } from '@evalfarm/shared';
import { withRig } from '../tests/rig/workplace.ts';
import { ANSWERS_DONE, runScenarios } from './timing.ts';

const TESTS = Array.from({ length: 100 }, (_, index) => ({ ...ANSWERS_DONE, name: `t${index}` }));

function measure(trials: number): Promise<void> {
  return withRig({ tests: TESTS }, async (rig) => {
    const seconds = (since: number): number => (performance.now() - since) / 1000;
    await rig.start(process.execPath, [bundlePath('stand-in-worker.js'), rig.redisUrl()]).says('joined');
    const launchedAt = performance.now();
    const run = await rig.submit(`s -m mock/a -m mock/b -n ${trials / TESTS.length / 2}`);
    const planned = seconds(launchedAt);
    const plannedAt = performance.now();
    // Emptied as it is read, since searching a log of 20 MB takes the CPU that is being measured.
    while (!rig.scheduler.stderr.includes('run ended')) {
      rig.scheduler.stderr = rig.scheduler.stderr.slice(-100);
      await sleep(200);
    }
    const collected = seconds(plannedAt);
    const { passed } = await rig.status(run);
    if (passed !== trials) throw new Error(`only ${passed} trials passed`);
    console.log(
      `${trials} trials: planned in ${planned.toFixed(1)} s, enqueued, run and collected in ${collected.toFixed(1)} s ` +
        `(${Math.round(trials / collected)} a second); the scheduler's peak memory was ${formatBytes(rig.scheduler.peakBytes)}`,
    );
  });
}

await runScenarios({ 10000: () => measure(10_000), 100000: () => measure(100_000) });
