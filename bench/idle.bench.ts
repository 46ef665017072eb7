// What finished models and a distant Redis cost. docs/speed.md has the figures.

import { setTimeout as sleep } from 'node:timers/promises';
import type { MockScript } from '@evalfarm/models/mock';
import { type Fleet, withFleet } from '../tests/services/fleet.ts';
import { linkTo } from '../tests/services/link.ts';
import { until } from '../tests/services/process.ts';
import { ANSWERS_DONE, percent, runScenarios, timeRun } from './timing.ts';

const FINISHED_MODELS = 80;
const COUNTED_SECONDS = 10;
const ROUND_TRIP_MS = 50;
const BUSY_TRIALS = 200;

/** Gives `work` a fleet with one worker, and an open run whose models are finished but for one, which never answers. */
function besideFinishedModels<T>(roundTripMs: number, work: (fleet: Fleet) => Promise<T>): Promise<T> {
  const script: MockScript = ({ model, prompt }) =>
    model === 'stuck' && prompt.includes(ANSWERS_DONE.prompt) ? new Promise(() => {}) : { text: 'Done.' };
  return withFleet({ tests: [ANSWERS_DONE], script }, async (fleet) => {
    const link = await linkTo(fleet.redisPort, roundTripMs / 2);
    try {
      const worker = await fleet.startWorker(['--slots', '9'], { EVALFARM_REDIS: fleet.redisUrl(link.port) });
      const models = Array.from({ length: FINISHED_MODELS }, (_, index) => `-m mock/m${index}`).join(' ');
      const run = await fleet.submit(`s -a direct ${models} -m mock/stuck`);
      await until(async () => (await fleet.status(run)).passed === FINISHED_MODELS);
      await sleep(3000);
      const result = await work(fleet);
      worker.signal('SIGINT');
      await worker.kill('SIGTERM');
      return result;
    } finally {
      link.close();
    }
  });
}

/** Redis's count includes the commands that scripts run. */
async function commandsPerSecond(fleet: Fleet): Promise<number> {
  const count = async (): Promise<number> =>
    Number(/total_commands_processed:(\d+)/.exec(await fleet.redisCli('info', 'stats'))?.[1]);
  const before = await count();
  await sleep(COUNTED_SECONDS * 1000);
  return Math.round(((await count()) - before) / COUNTED_SECONDS);
}

function commands(): Promise<void> {
  return besideFinishedModels(0, async (fleet) => {
    const all = await commandsPerSecond(fleet);
    fleet.scheduler.signal('SIGSTOP');
    console.log(`commands a second: ${await commandsPerSecond(fleet)} from the worker, ${all} with the scheduler's`);
  });
}

async function distance(): Promise<void> {
  const seconds = { near: 0, far: 0 };
  // In this order, a machine that gets steadily faster or slower favours neither.
  for (const place of ['near', 'far', 'far', 'near'] as const) {
    const taken = await besideFinishedModels(place === 'far' ? ROUND_TRIP_MS : 0, (fleet) =>
      timeRun(fleet, `s -m mock/busy -n ${BUSY_TRIALS}`),
    );
    console.log(`${place}: ${(BUSY_TRIALS / taken).toFixed(2)} trials a second`);
    seconds[place] += taken;
  }
  console.log(`a round trip of ${ROUND_TRIP_MS} ms costs ${percent(1 - seconds.near / seconds.far)} of the rate`);
}

await runScenarios({ commands, distance });
