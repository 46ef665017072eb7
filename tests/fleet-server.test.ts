import { expect, test } from 'vitest';
import { freePort, until } from './services/process.ts';
import { containersOf } from './support/docker.ts';
import { projectWithAnswers, startFleet } from './support/fleet.ts';
import { Project, runIdIn } from './support/project.ts';

const PRICES = { models: { 'o/m': { price: { input: 1, output: 10 } } } };

/** A suggested command names the store or the server that was asked. */
const withoutSource = ({ stdout, stderr }) => ({ stdout: stdout.replace(/ --(store|server) '.*'/g, ''), stderr });

test('a detached run is watched, cancelled across the fleet, resumed and read through the server', async () => {
  const { project, heldCalls, callsFor } = await projectWithAnswers(
    ['t1', 't2', 't3', 't4'],
    ['t2', 't3', 't4'],
    PRICES,
  );
  const fleet = await startFleet(project);
  await fleet.startScheduler(['--store', 'theirs']);
  const env = { EVALFARM_SERVER: fleet.server, MOCK_KEY: '' };
  const ports = [await freePort(), await freePort()];
  const workers = await Promise.all(ports.map((port) => fleet.startWorker(['--slots', '1', '--listen', String(port)])));
  await until(async () => (await fleet.status()).workers.length === 2);
  expect((await project.output('status', { env })).stdout).toMatch(/^There are no runs yet\.\n\nworker +state/);

  const detached = await project.cli('run s -m o/m --detach', env);
  expect(detached).toMatchObject({ code: 0, stdout: expect.stringContaining('To stop it: evalfarm cancel') });
  const run = runIdIn(detached.stdout);
  await until(
    async () => callsFor('t3') === 1 && (await fleet.status()).etaMs > 0 && (await fleet.status()).running === 2,
  );
  await until(async () => (await fleet.status()).workers.every(({ running }) => running === 1));
  const { stdout } = await project.output('status', { env });
  expect(stdout).toMatch(/is running: 1\/4 done, 2 running, cost \$0\.0+3\d*, [\d.]+ trials a minute, ETA \d/);
  expect(stdout).toMatch(/queue +waiting +running\no\/m +1 +2\n/);
  for (const { id } of workers) expect(stdout).toMatch(new RegExp(`${id} +ready +1 +1`));
  expect((await fleet.get('/metrics')).split('\n')).toEqual(
    expect.arrayContaining([
      'evalfarm_queue_depth{model="o/m"} 1',
      'evalfarm_trials_running{model="o/m"} 2',
      'evalfarm_trials_unfinished 3',
      'evalfarm_trials_total{model="o/m",status="scored"} 1',
      'evalfarm_workers{state="ready"} 2',
      'evalfarm_slots 2',
      'evalfarm_spend_usd_total 0.0003',
    ]),
  );

  expect(await project.json('cancel', { env })).toEqual({ run, cancelled: 3 });
  await until(async () => containersOf(run).length === 0 && (await fleet.status()).state === 'cancelled');
  expect(await project.cli('report', env)).toMatchObject({
    code: 3,
    stdout: expect.stringContaining('3 trials cancelled'),
  });
  expect(callsFor('t4')).toBe(0);
  const metrics = async () => (await fetch(`http://127.0.0.1:${ports[0]}/metrics`)).text();
  await until(async () => (await metrics()).includes('attempts_total{status="cut-off"} 1'));
  expect(await metrics()).toContain('attempts_total{status="error"} 0');

  heldCalls.open();
  expect(await project.json(`resume ${run}`, { env })).toMatchObject({ passed: 4, cancelled: 0 });
  // As on the scheduler's own machine, where the farm is taken.
  expect((await project.cli(`cancel --redis ${fleet.redisUrl()} --store theirs`)).code).toBe(0);
  expect(callsFor('t1')).toBe(1);
  for (const [command, exitCode] of [
    ['report', 0],
    ['report --k 1 --json', 0],
    ['show 2', 0],
    ['show 2 --attempt 1 --json', 0],
    ['export', 0],
    ['show 9', 2],
    ['report x', 2],
  ])
    expect(withoutSource(await project.output(command, { exitCode, env }))).toEqual(
      withoutSource(await project.output(`${command} --store theirs`, { exitCode })),
    );
  expect((await project.output('show 2', { env })).stdout).toContain('cut off, since the run was stopped');
  expect(fleet.scheduler.logs).toContainEqual(
    expect.objectContaining({ run, trial: `${run}.1`, worker: expect.any(String), msg: 'settled' }),
  );
});

test('a later run shares the workers with an earlier one', async () => {
  const { project, heldCalls, callsFor } = await projectWithAnswers(['quick', 'held', 'late'], ['held']);
  const fleet = await startFleet(project);
  await fleet.startScheduler();
  // Though it is under way, the first run is neither starved by a newcomer nor starves it.
  const first = await fleet.submit('s --test quick --test held -m o/m -n 4');
  await fleet.startWorker(['--slots', '1']);
  await until(() => callsFor('held') === 1);
  const second = await fleet.submit('s --test late -m o/m -n 6');
  await until(async () => (await fleet.redisCli('zcard', 'evalfarm:o%2Fm:prioritized')) === '12');
  heldCalls.open();
  await Promise.all([fleet.trials(first), fleet.trials(second)]);
  expect(project.requests.slice(2).map(({ prompt }) => prompt === 'late')).toEqual(Array(6).fill([false, true]).flat());
});

test('a budget that is raised at the server lets the run go on', async () => {
  const { project } = await projectWithAnswers(['t'], [], PRICES);
  const fleet = await startFleet(project);
  await Promise.all([fleet.startScheduler(), fleet.startWorker(['--slots', '1'])]);
  const env = { EVALFARM_SERVER: fleet.server };
  expect(await project.json('run s -m o/m -n 5 --budget 0.0005', { exitCode: 3, env })).toMatchObject({
    passed: 2,
    pending: 3,
  });
  expect(await project.json('resume --budget 1', { env })).toMatchObject({ passed: 5, budgetUsd: 1 });
});

test('Ctrl-C leaves a run going at the server', async () => {
  const { project } = await projectWithAnswers(['t']);
  const fleet = await startFleet(project);
  await fleet.startScheduler();
  const following = fleet.cli(['run', 's', '-m', 'o/m', '--server', fleet.server]);
  await following.waitForOutput('o/m is waiting for a worker. None has joined');
  expect(await following.kill('SIGINT')).toBe(3);
  expect(following.stderr).toContain('The run goes on at the server');
  expect(await fleet.status()).toMatchObject({ state: 'running' });
});

test.each([
  ['run s --detach', '--detach needs --server'],
  ['run s --redis /x --server http://127.0.0.1:1', 'either --redis or --server'],
  ['run s --redis /x --concurrency 2', 'each worker has its --slots'],
  ['status --server localhost', 'expected a URL such as'],
  ['worker', "required option '--redis <url>'"],
  ['worker --redis /x --lock 1s', 'at least "3s"'],
  ['worker --redis /x --prefix a:b', 'Expected letters'],
  ['scheduler --redis /x --listen here', '--listen: expected HOST:PORT'],
  ['gc --older-than 30', 'expected an age with its unit'],
])('%s is refused', async (args, message) => {
  expect(await new Project().cli(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
