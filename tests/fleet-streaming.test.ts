// Runs whose files do not fit into Redis.

import { randomBytes } from 'node:crypto';
import { hashOf } from '@evalfarm/shared';
import { expect, test } from 'vitest';
import { containers, runProgram } from './services/engine.ts';
import { until } from './services/process.ts';
import { pick, startFleet } from './support/fleet.ts';
import { Project } from './support/project.ts';

const MAXMEMORY = 12_000_000;

/** A test that passes only if its file arrives whole. The file comes with the solution, once the agent's turn has begun. */
function testFolder(name, bytes, fields = {}) {
  const noise = randomBytes(bytes);
  const checks = { whole: { run: 'sha256sum noise', contains: hashOf(noise) } };
  return {
    [`${name}/eval.json`]: JSON.stringify({ prompt: 'p', checks, limits: { timeout: '2s' }, ...fields }),
    [`${name}/solutions/reference/noise`]: noise,
  };
}

async function smallFleet(project) {
  const fleet = await startFleet(project, ['--maxmemory', String(MAXMEMORY)]);
  await fleet.startScheduler();
  return fleet;
}

const jobVersion = async (fleet, run) =>
  JSON.parse(await until(() => fleet.redisCli('hget', `evalfarm:no-model:${run}.1-0`, 'data'))).version;
const waitingRequest = (fleet, run) =>
  until(() => fleet.redisCli('zrange', `evalfarm:piece-requests:${run}`, '0', '0'));

test('runs with files larger than Redis, and a regrade, share it with a run that fits', async () => {
  const project = new Project({
    ...testFolder('huge', MAXMEMORY + 1e6),
    ...testFolder('many/a', 1.8e6),
    ...testFolder('many/b', 1.8e6),
    ...testFolder('small', 1e6),
  });
  const fleet = await smallFleet(project);
  const runs = [];
  for (const suite of ['huge', 'many', 'small']) runs.push(await fleet.submit(`${suite} -a reference`));
  expect(await Promise.all(runs.map((run) => jobVersion(fleet, run)))).toEqual([3, 3, 1]);

  await fleet.startWorker();
  const scores = [];
  for (const run of runs) scores.push(pick(await fleet.trials(run), 'score').flat());
  expect(scores).toEqual([[1], [1, 1], [1]]);

  const regrade = await project.json(`regrade ${runs[1]} --server ${fleet.server} --detach`);
  expect(pick(await fleet.trials(regrade.run), 'score')).toEqual([[1], [1]]);
  expect(Number(/used_memory_peak:(\d+)/.exec(await fleet.redisCli('info', 'memory'))[1])).toBeLessThan(MAXMEMORY);
  await until(async () => (await fleet.redisCli('keys', 'evalfarm:piece*')) === '');
});

test('a trial waits for its files through a restart of the scheduler and a flush of Redis', async () => {
  const project = new Project(testFolder('big', 4e6));
  const fleet = await smallFleet(project);
  const run = await fleet.submit('big -a reference');
  await jobVersion(fleet, run);
  await fleet.scheduler.kill();
  const leaving = await fleet.startWorker();
  await waitingRequest(fleet, run);
  // The wait does not keep a worker from handing the trial back.
  for (const name of ['SIGTERM', 'SIGINT']) leaving.signal(name);
  await leaving.exited;
  await fleet.redisCli('del', `evalfarm:piece-requests:${run}`);
  await fleet.startWorker();
  await waitingRequest(fleet, run);
  await fleet.redisCli('flushall');
  await fleet.startScheduler();
  expect(pick(await fleet.trials(run), 'score', 'ended')).toEqual([[1, 'end_turn']]);
});

test("pieces that a dead worker never took are evicted, and the wait for that is not the agent's time", async () => {
  const project = new Project(testFolder('big', 4e6, { setup: 'until test -e /tmp/go; do sleep 0.1; done' }));
  const fleet = await smallFleet(project);
  const run = await fleet.submit('big -a reference');
  await fleet.startWorker();
  const agent = await until(
    async () => (await containers([`label=evalfarm.run=${run}`, 'label=evalfarm.role=agent', 'status=running']))[0],
  );
  // These fill the run's window for longer than the agent's timeout.
  await fleet.redisCli('hset', `evalfarm:pieces:${run}`, ...['a', 'b', 'c', 'd'].flatMap((name) => [name, 'piece']));
  await runProgram('docker', ['exec', agent, 'touch', '/tmp/go']);
  const [trial] = await fleet.trials(run);
  expect(trial).toMatchObject({ score: 1, ended: 'end_turn' });
  expect(trial.durationMs).toBeGreaterThan(2000);
});
