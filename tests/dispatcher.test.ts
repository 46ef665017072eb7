// How a worker shares out its slots, on a real queue.
import { RedisKeys } from '@evalfarm/shared';
import { Queue } from 'bullmq';
import { expect, test } from 'vitest';
import { Dispatcher } from '../packages/worker/src/fleet/dispatcher.ts';
import { until } from './services/process.ts';
import { privateRedis } from './support/gateway.ts';
import { latch } from './support/project.ts';

const connect = privateRedis();

test('a job that frees its slot makes room for one more, and is still waited for in a drain', async () => {
  const [redis, keys] = [connect(), new RedisKeys('farm')];
  const queue = new Queue('q', { connection: redis, prefix: keys.prefix });
  await queue.addBulk(Array(3).fill({ name: 'trial', data: { run: 'r' } }));
  await redis.sadd(keys.queues, queue.name);
  const [slots, mayEnd] = [[], latch()];
  const dispatcher = new Dispatcher({
    ...{ redis, keys, blockingRedis: connect(), lockMs: 600_000, log: console },
    slots: 1,
    usableSlots: () => 1,
    acceptsQueue: () => true,
    async process(_job, slot) {
      slots.push(slot);
      slot.markStarted();
      await mayEnd.opened;
      await slot.complete({});
    },
  });

  await until(() => slots.length > 0);
  slots[0].free();
  await until(() => slots.length > 1);
  const drained = dispatcher.drain();
  mayEnd.open();
  await drained;
  expect(await queue.getJobCounts('completed', 'waiting')).toMatchObject({ completed: 2, waiting: 1 });
});
