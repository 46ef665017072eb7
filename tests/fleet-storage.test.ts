// What a fleet does when Redis's memory or the store's disk runs out.

import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { asRoot, until } from './services/process.ts';
import { pick, projectWithAnswers, startFleet } from './support/fleet.ts';
import { commands, latch, obeysPrompt, Project } from './support/project.ts';

/** Each trial writes this many random bytes, once `go` is opened. */
async function projectWithLargeWorkspace(bytes) {
  const prompt = commands(`head -c ${bytes} /dev/urandom > noise`);
  const checks = { whole: async ({ exec }) => (await exec('test -s noise')).exitCode === 0 };
  const project = new Project().suite({ name: 't', prompt, checks });
  const go = latch();
  onTestFinished(go.open);
  await project.provider(async (request) => go.opened.then(() => obeysPrompt(request)));
  return { project, go };
}

async function expectWorkspace(project, fleet, trial, bytes) {
  expect((await project.cli(`show ${trial} --workspace w.tgz --server ${fleet.server}`)).code).toBe(0);
  expect(execFileSync('tar', ['-xzOf', 'w.tgz'], { cwd: project.dir, maxBuffer: 2 * bytes })).toHaveLength(bytes);
}

test('a full disk under the store: a clear stop, and nothing is acknowledged that was not stored', async () => {
  const { project, go } = await projectWithLargeWorkspace(500_000);
  const disk = join(project.dir, 'disk');
  mkdirSync(disk);
  execFileSync(...asRoot('mount', '-t', 'tmpfs', '-o', 'size=16m', 'tmpfs', disk));
  onTestFinished(() => void execFileSync(...asRoot('umount', '--lazy', disk)));
  const fleet = await startFleet(project);
  const scheduler = await fleet.startScheduler(['--store', disk]);
  const worker = await fleet.startWorker(['--slots', '4']);
  await fleet.submit('s -m o/m -n 4');
  await until(() => project.requests.length === 4);

  expect(() => writeFileSync(join(disk, 'ballast'), Buffer.alloc(16 * 2 ** 20))).toThrow('ENOSPC');
  go.open();
  expect(await scheduler.exited).toBe(2);
  expect(scheduler.stderr).toMatch(
    /\nerror: The store \S+ cannot be written: database or disk is full\. Check the space/,
  );
  await until(() => worker.logs.filter(({ msg }) => msg === 'ended').length === 4);

  rmSync(join(disk, 'ballast'));
  await fleet.startScheduler(['--store', disk]);
  expect(pick(await fleet.trials(), 'score', 'attempts')).toEqual(Array(4).fill([1, 1]));
  expect(project.requests).toHaveLength(8);
  await expectWorkspace(project, fleet, 4, 500_000);
});

test('a Redis that is full is still emptied into the store', async () => {
  const { project, heldCalls } = await projectWithAnswers(['t'], ['t']);
  const fleet = await startFleet(project);
  await Promise.all([fleet.startScheduler(), fleet.startWorker()]);
  await fleet.submit('s -m o/m');
  await until(() => project.requests.length === 1);
  await fleet.scheduler.kill();
  heldCalls.open();
  await until(async () => (await fleet.redisCli('zcard', 'evalfarm:o%2Fm:completed')) === '1');
  await fleet.redisCli('config', 'set', 'maxmemory', '1');
  await fleet.startScheduler();
  await until(async () => (await fleet.status()).passed === 1);
  expect(await fleet.redisCli('keys', 'evalfarm:artifacts:*')).toBe('');
});

test('the scheduler is down while large results pile up: Redis stays within its budget, and no paid trial reruns', async () => {
  const [bytes, maxmemory] = [6_000_000, 60_000_000];
  const { project, go } = await projectWithLargeWorkspace(bytes);
  const fleet = await startFleet(project, ['--maxmemory', String(maxmemory)]);
  await fleet.startScheduler();
  const worker = await fleet.startWorker(['--slots', '4']);
  await fleet.submit('s -m o/m -n 12');
  await until(() => project.requests.length === 4);
  await fleet.scheduler.kill();
  go.open();

  // Two results fit into a quarter of Redis, and then each slot holds one.
  const files = () => readdirSync(`/proc/${worker.pid}/fd`).map((fd) => readlinkSync(`/proc/${worker.pid}/fd/${fd}`));
  await until(() => worker.logs.filter(({ msg }) => msg.includes('waits on disk')).length === 4);
  await vi.waitFor(() => expect(files().filter((path) => /evalfarm-.*\(deleted\)/.test(path))).toHaveLength(4), 60_000);
  expect((await fleet.redisCli('keys', 'evalfarm:artifacts:*')).split('\n')).toHaveLength(2);

  await fleet.startScheduler();
  expect(pick(await fleet.trials(), 'score', 'attempts')).toEqual(Array(12).fill([1, 1]));
  expect(project.requests).toHaveLength(24);
  expect(Number(/used_memory_peak:(\d+)/.exec(await fleet.redisCli('info', 'memory'))[1])).toBeLessThan(maxmemory);
  for (const trial of [1, 2, 3, 4, 5, 6]) await expectWorkspace(project, fleet, trial, bytes);
  expect(await fleet.redisCli('get', 'evalfarm:reserved-bytes')).toBe('0');
});

test('a workspace that could never fit into Redis is left out with a note, and the score and trace arrive', async () => {
  const { project, go } = await projectWithLargeWorkspace(6_000_000);
  go.open();
  const fleet = await startFleet(project, ['--maxmemory', '20mb']);
  await Promise.all([fleet.startScheduler(), fleet.startWorker()]);
  await fleet.trials(await fleet.submit('s -m o/m'));
  expect(await project.json(`show 1 --server ${fleet.server}`)).toMatchObject({
    score: 1,
    notes: ['the workspace was not kept: Redis has room for 5 MiB of results'],
    trace: [{}, {}],
  });
});

test('Redis memory that a dead worker had reserved is given back', async () => {
  const fleet = await startFleet(new Project());
  await fleet.startScheduler();
  for (const attempt of ['held', 'dead']) {
    await fleet.redisCli('set', `${attempt}:lock`, attempt === 'held' ? 'token' : "another worker's");
    await fleet.redisCli('hset', attempt, 'data', '{}');
    await fleet.redisCli('hset', `evalfarm:artifacts:${attempt}`, 'hash', 'bytes');
    await fleet.redisCli('incrby', 'evalfarm:reserved-bytes', '5');
    await fleet.redisCli('hset', 'evalfarm:reservations', attempt, `{"bytes":5,"job":"${attempt}","token":"token"}`);
  }
  await until(async () => (await fleet.redisCli('get', 'evalfarm:reserved-bytes')) === '5');
  expect(await fleet.redisCli('keys', 'evalfarm:artifacts:*')).toBe('evalfarm:artifacts:held');
});

test('a run waits until its files fit into the Redis memory budget', async () => {
  const files = (name, bytes) => ({
    [`${name}/eval.yaml`]: 'prompt: p\nchecks: { any: { succeeds: "true" } }',
    [`${name}/files/noise`]: randomBytes(bytes),
  });
  const project = new Project({ ...files('one', 3e6), ...files('two', 3e6) });
  const fleet = await startFleet(project, ['--maxmemory', '20mb']);
  await fleet.startScheduler();
  const runs = [await fleet.submit('one -a nop'), await fleet.submit('two -a nop')];
  await until(async () => (await fleet.status(runs[1])).waits[0]?.reason.startsWith('room in Redis'));
  await fleet.startWorker();
  for (const run of runs) expect(pick(await fleet.trials(run), 'score')).toEqual([[1]]);
});
