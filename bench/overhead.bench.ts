// What a trial costs when the model takes no time. docs/speed.md has the method and the figures.

import { runsCommands, startMockProvider } from '@evalfarm/models/mock';
import { productPath } from '@evalfarm/shared';
import { runProgram } from '../tests/services/engine.ts';
import { type Contender, trialsPerSecond } from './overhead/contender.ts';
import { evalfarm, floor } from './overhead/own.ts';
import { harbor, inspect, installPeers } from './overhead/peers.ts';
import workload from './overhead/workload.json' with { type: 'json' };
import { medianOf, runScenarios } from './timing.ts';

const [TUNING_TRIALS, TRIALS] = [24, 200];
const mock = await startMockProvider(runsCommands(workload.commands));
const [inPlace, fresh] = [evalfarm('in-place', mock.baseUrl), evalfarm('fresh', mock.baseUrl)];

async function race(contenders: Contender[]): Promise<void> {
  for (const contender of contenders) {
    const tuned: { concurrency: number; rate: number }[] = [];
    for (const concurrency of contender.concurrencies)
      tuned.push({ concurrency, rate: await trialsPerSecond(contender, TUNING_TRIALS, concurrency) });
    const { concurrency } = tuned.reduce((best, one) => (one.rate > best.rate ? one : best));
    const rate = await trialsPerSecond(contender, TRIALS, concurrency);
    const tries = tuned.map((one) => `${one.rate.toFixed(2)} at ${one.concurrency}`).join(', ');
    console.log(`${contender.name}: ${rate.toFixed(2)} trials a second, ${concurrency} at once (tuning: ${tries})`);
  }
}

async function startUp(): Promise<void> {
  const help = await medianOf(9, async () => {
    const launchedAt = performance.now();
    await runProgram(process.execPath, [productPath('bin/evalfarm'), '--help']);
    return performance.now() - launchedAt;
  });
  const one = await medianOf(9, async () => 1 / (await trialsPerSecond(fresh, 1, 8)));
  console.log(`--help: ${help.toFixed(0)} ms; one trial, from launch to exit: ${one.toFixed(2)} s`);
}

await runScenarios({
  peers: () => installPeers().then(() => race([floor, inPlace, fresh, inspect, harbor])),
  own: () => race([floor, inPlace, fresh]),
  'start-up': startUp,
}).finally(() => mock.close());
