// What empty queues cost, and that a worker which waits on them misses no job.

import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { until } from './services/process.ts';
import { pick, projectWithAnswers, startFleet } from './support/fleet.ts';
import { latch, Project } from './support/project.ts';

/** A worker beside 40 queues that are listed as an older scheduler would. It takes any job, and gives it back as too new. */
async function workerBesideQueues() {
  const project = new Project();
  await project.provider(() => ({ text: 'done' }));
  const fleet = await startFleet(project);
  const redis = new Redis(fleet.redisUrl()).on('error', () => {});
  onTestFinished(() => redis.disconnect());
  const queues = Array.from({ length: 40 }, (_, index) =>
    new Queue(`o%2Fm${index}`, { connection: redis, prefix: 'evalfarm' }).on('error', () => {}),
  );
  await redis.sadd('evalfarm:queues', ...queues.map(({ name }) => name));
  const worker = await fleet.startWorker();
  const calls = async (command) =>
    Number(new RegExp(`cmdstat_${command}:calls=(\\d+)`).exec(await redis.info('commandstats'))?.[1] ?? 0);
  const untilWaited = async (times) => {
    const before = await calls('xread');
    await until(async () => (await calls('xread')) >= before + times);
  };
  const untilTaken = (index) => worker.waitForOutput(`leaving o/m${index} to other workers: it is too old`);
  return { fleet, redis, queues, worker, calls, untilWaited, untilTaken };
}

const TOO_NEW = { version: 99 };

test('an idle worker asks no empty queue for a job, and takes one however it arrives', async () => {
  const { redis, queues, calls, untilWaited, untilTaken } = await workerBesideQueues();
  // BullMQ's script for taking a job starts with this command.
  const takes = () => calls('rpoplpush');
  await untilWaited(3);
  expect(await takes()).toBe(0);

  await queues[1].add('trial', TOO_NEW, { priority: 1 });
  await untilTaken(1);
  await queues[2].add('trial', TOO_NEW);
  await untilTaken(2);
  await queues[3].add('trial', TOO_NEW, { delay: 1500 });
  await untilTaken(3);
  expect(await takes()).toBe(3);

  // This test's connection, and the worker's three.
  expect(await redis.info('clients')).toMatch(/^connected_clients:4\r$/m);
});

test('an idle worker finds the jobs of a Redis that comes back from a dump', async () => {
  const { fleet, redis, queues, worker, untilWaited, untilTaken } = await workerBesideQueues();
  await untilWaited(1);
  worker.signal('SIGSTOP');
  const job = await queues[5].add('trial', TOO_NEW, { priority: 1 });
  await redis.save();
  await job.remove();
  worker.signal('SIGCONT');
  await untilWaited(3);
  expect(worker.stderr).not.toContain('too old');

  await fleet.redis.kill();
  await fleet.startRedis();
  await untilTaken(5);
  expect(worker.stderr).toContain('too old');
});

test("a finished model's queue is closed while its run goes on, and opens again for a rerun", async () => {
  const { project } = await projectWithAnswers(['t']);
  const slow = latch();
  onTestFinished(slow.open);
  await project.provider(async ({ model, prompt }) => {
    if (model === 'slow' && prompt === 't') await slow.opened;
    return { text: 'done' };
  });
  const fleet = await startFleet(project);
  await Promise.all([fleet.startScheduler(), fleet.startWorker()]);
  const run = await fleet.submit('s -m o/quick -m o/slow');
  const isClosed = async () =>
    (await fleet.status(run)).passed === 1 && (await fleet.redisCli('smembers', 'evalfarm:queues')) === 'o%2Fslow';
  await until(isClosed);

  await project.output(`rerun ${run}.1 --server ${fleet.server} --detach`);
  await until(() => project.requests.filter(({ model, prompt }) => model === 'quick' && prompt === 't').length === 2);
  await until(isClosed);
  slow.open();
  expect(pick(await fleet.trials(run), 'score')).toEqual([[1], [1]]);
  await until(async () => (await fleet.redisCli('smembers', 'evalfarm:queues')) === '');
});
