// What live traces cost, and how soon they show a turn. docs/speed.md has the method and the figures.

import { setTimeout as sleep } from 'node:timers/promises';
import { type MockScript, runsCommands } from '@evalfarm/models/mock';
import { withFleet } from '../tests/services/fleet.ts';
import { workloadTest } from './overhead/own.ts';
import workload from './overhead/workload.json' with { type: 'json' };
import { ANSWERS_DONE, percent, runScenarios, timeRun } from './timing.ts';

const TRIALS = 64;
/** In this order, a steady drift in the machine's speed cancels out. */
const WITH_LIVE_TRACES = [true, false, false, true, false, true, true, false];
const TURNS = 20;

async function cost(): Promise<void> {
  await withFleet({ tests: [workloadTest('in-place')], script: runsCommands(workload.commands) }, async (fleet) => {
    const seconds = { on: [] as number[], off: [] as number[] };
    // The first run warms up the scheduler and the engine, and does not count.
    for (const [index, isOn] of [true, ...WITH_LIVE_TRACES].entries()) {
      const worker = await fleet.startWorker(['--slots', '8'], isOn ? {} : { EVALFARM_TEST_TIMERS: 'liveTrace=never' });
      const taken = await timeRun(fleet, `s -m mock/m -n ${index === 0 ? 16 : TRIALS}`);
      if (index > 0) seconds[isOn ? 'on' : 'off'].push(taken);
      await worker.kill('SIGTERM');
    }
    const rateOf = (runs: number[]): number => (TRIALS * runs.length) / runs.reduce((sum, one) => sum + one);
    for (const [name, runs] of Object.entries(seconds)) {
      const each = runs.map((one) => rateOf([one]).toFixed(2)).join(', ');
      console.log(`live traces ${name}: ${rateOf(runs).toFixed(2)} trials a second (${each})`);
    }
    console.log(`they cost ${percent(1 - rateOf(seconds.on) / rateOf(seconds.off))} of the rate`);
  });
}

async function delay(): Promise<void> {
  const repliedAt: number[] = [];
  const replies = runsCommands(Array.from({ length: TURNS }, () => 'true'));
  const script: MockScript = async (request) => {
    // No multiple of any interval, so that the replies fall on every part of one.
    await sleep(1370);
    if (request.tools.length > 0) repliedAt[request.toolResults] = performance.now();
    return replies(request);
  };
  await withFleet({ tests: [ANSWERS_DONE], script }, async (fleet) => {
    await fleet.startWorker();
    const follower = fleet.cli([
      'show',
      `${await fleet.submit('s -m mock/m')}.1`,
      '--follow',
      '--server',
      fleet.server,
    ]);
    const delays: number[] = [];
    while (delays.length < TURNS) {
      if (follower.stdout.includes(`Turn ${delays.length + 1}`))
        delays.push((performance.now() - (repliedAt[delays.length] as number)) / 1000);
      else if (follower.isRunning) await sleep(10);
      else throw new Error(`show --follow ended early: ${follower.stderr}`);
    }
    delays.sort((a, b) => a - b);
    console.log(
      `a turn is printed after ${delays[TURNS / 2]?.toFixed(2)} s, and at most ${delays.at(-1)?.toFixed(2)} s`,
    );
  });
}

await runScenarios({ cost, delay });
