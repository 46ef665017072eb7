// The memory of a plain `run` and of its worker, as the run goes on. docs/speed.md has the figures.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type MockScript, runsCommands } from '@evalfarm/models/mock';
import { formatBytes } from '@evalfarm/shared';
import { withFleet } from '../tests/services/fleet.ts';
import { memoryBytesOf } from '../tests/services/process.ts';
import { workloadTest } from './overhead/own.ts';
import workload from './overhead/workload.json' with { type: 'json' };
import { ANSWERS_DONE, runScenarios } from './timing.ts';

function workerOf(pid: number): number {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim().split(' ');
  return Number(children.find((child) => readFileSync(`/proc/${child}/cmdline`, 'utf8').includes('local-farm')));
}

function measure(trials: number, agent: string, test: object, script?: MockScript): Promise<void> {
  return withFleet({ tests: [test], script }, async (fleet) => {
    const run = fleet.cli(`run s -a ${agent} -m mock/m -n ${trials} --concurrency 8 --store own --json`.split(' '));
    const ended = (): number => Number(/\[(\d+)\/\d+\][^[]*$/.exec(run.stderr.slice(-1000))?.[1] ?? 0);
    const describe = (pid: number): string =>
      `${formatBytes(memoryBytesOf(pid, 'VmRSS'))} (peak ${formatBytes(memoryBytesOf(pid, 'VmHWM'))})`;
    for (let tenth = 1; tenth <= 10; tenth++) {
      // A little early, since the processes end with the last trial.
      while (ended() < (0.99 * tenth * trials) / 10 && run.isRunning) await sleep(200);
      if (!run.isRunning) throw new Error(run.stderr.slice(-1000));
      console.log(`${ended()} trials: the worker has ${describe(workerOf(run.pid))}, and run ${describe(run.pid)}`);
    }
    await run.exited;
    if (JSON.parse(run.stdout).passed !== trials) throw new Error('a trial did not pass');
  });
}

await runScenarios({
  containers: () => measure(4000, 'builtin', workloadTest('in-place'), runsCommands(workload.commands)),
  questions: () => measure(40_000, 'direct', ANSWERS_DONE),
});
