// The real queue, scheduler and store, with a stand-in for the trial. docs/speed.md has the figures.
import { setTimeout as sleep } from 'node:timers/promises';
import { bundlePath, formatBytes } from '@evalfarm/shared';
import { type Fleet, withFleet } from '../tests/services/fleet.ts';
import { ANSWERS_DONE, runScenarios } from './timing.ts';

const TESTS = Array.from({ length: 100 }, (_, index) => ({ ...ANSWERS_DONE, name: `t${index}` }));

/** The quick worker sets the rate. The slow ones are what a scheduler has to keep track of. */
const QUICK = { count: 1, slots: 128, trialMs: 0 };
const SLOW = { count: 499, slots: 1, trialMs: 10_000 };
const ONE_WORKER = { models: 2, workers: [QUICK] };
const LARGE_FLEET = { models: 100, workers: [SLOW, QUICK] };

/** Waits for the run to end, and gives the seconds that each tenth of its trials took. */
async function timeTenths({ scheduler }: Fleet, trials: number): Promise<number[]> {
  const seconds: number[] = [];
  let [settled, since] = [0, performance.now()];
  for (;;) {
    await sleep(100);
    // The log is emptied as it is read, since searching a long one takes the CPU that is being measured.
    const lines = scheduler.stderr.slice(0, scheduler.stderr.lastIndexOf('\n') + 1);
    scheduler.stderr = scheduler.stderr.slice(lines.length);
    settled += lines.split('"settled"').length - 1;
    if (settled >= ((seconds.length + 1) * trials) / 10) {
      seconds.push((performance.now() - since) / 1000);
      since = performance.now();
    }
    if (lines.includes('run ended')) return seconds;
  }
}

function measure(trials: number, { models, workers }: typeof ONE_WORKER): Promise<void> {
  return withFleet({ tests: TESTS }, async (fleet) => {
    const seconds = (since: number): number => (performance.now() - since) / 1000;
    for (const { count, slots, trialMs } of workers) {
      const args = [bundlePath('stand-in-worker.js'), fleet.redisUrl(), count, slots, trialMs].map(String);
      await fleet.start(process.execPath, args).waitForOutput('joined');
    }
    const targets = Array.from({ length: models }, (_, index) => `-m mock/m${index}`).join(' ');
    const launchedAt = performance.now();
    const run = await fleet.submit(`s ${targets} -n ${trials / TESTS.length / models}`);
    const planned = seconds(launchedAt);
    const plannedAt = performance.now();
    const tenths = await timeTenths(fleet, trials);
    const collected = seconds(plannedAt);
    const { passed } = await fleet.status(run);
    if (passed !== trials) throw new Error(`only ${passed} trials passed`);
    console.log(
      `${trials} trials: planned in ${planned.toFixed(1)} s, enqueued, run and collected in ${collected.toFixed(1)} s ` +
        `(${Math.round(trials / collected)} a second); the scheduler's peak memory was ${formatBytes(fleet.scheduler.peakBytes)}`,
    );
    const middle = tenths.slice(1, -1).reduce((sum, one) => sum + one, 0);
    const rates = tenths.map((one) => Math.round(trials / 10 / one)).join(', ');
    console.log(
      `  ${Math.round((0.8 * trials) / middle)} a second without the first and last tenth. By tenth: ${rates}`,
    );
  });
}

await runScenarios({
  10000: () => measure(10_000, ONE_WORKER),
  100000: () => measure(100_000, ONE_WORKER),
  'fleet-100000': () => measure(100_000, LARGE_FLEET),
  'fleet-1000000': () => measure(1_000_000, LARGE_FLEET),
});
