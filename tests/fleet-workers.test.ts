import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { JOB_VERSION } from '@evalfarm/shared';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { PASSWORD } from './services/fleet.ts';
import { freePort, until } from './services/process.ts';
import { agentsOf } from './support/docker.ts';
import { proxyEngine } from './support/engine-proxy.ts';
import { expireWorker, pick, projectWithAnswers, startFleet } from './support/fleet.ts';
import { KEY, Project } from './support/project.ts';

test('SIGTERM drains a worker, and a second signal hands its trials back', async () => {
  const { project, heldCalls, callsFor } = await projectWithAnswers(['t1', 't2', 't3'], ['t1', 't2']);
  const fleet = await startFleet(project);
  await fleet.startScheduler();
  const patient = await fleet.startWorker(['--slots', '1']);
  const run = await fleet.submit('s -m o/m');
  await until(() => callsFor('t1') === 1);
  // With this lock, only handing back frees its trial in time.
  const hasty = await fleet.startWorker(['--slots', '1', '--lock', '1h']);
  await until(() => callsFor('t2') === 1);

  for (const worker of [patient, hasty]) worker.signal('SIGTERM');
  await until(async () => (await fleet.status()).workers.every(({ state }) => state === 'draining'));
  expect(await hasty.kill('SIGTERM')).toBe(0);
  await until(() => agentsOf(run).length === 1);
  heldCalls.open();
  expect(await patient.exited).toBe(0);
  await until(async () => (await fleet.status()).waits.some(({ reason }) => reason.includes('None has joined')));
  expect(await fleet.status()).toMatchObject({ passed: 1, pending: 2, workers: [] });

  const last = await fleet.startWorker();
  expect(pick(await fleet.trials(), 'score', 'attempts', 'worker')).toEqual([
    [1, 1, patient.id],
    [1, 2, last.id],
    [1, 1, last.id],
  ]);
});

test('without Redis a worker is unhealthy but alive, and if it has no trial, SIGTERM still ends it', async () => {
  const fleet = await startFleet(new Project());
  const port = await freePort();
  const worker = await fleet.startWorker(['--listen', String(port)], { EVALFARM_TOKEN: 'a-token-that-probes-lack' });
  const statusOf = async (path) => (await fetch(`http://127.0.0.1:${port}${path}`)).status;
  await fleet.redis.kill();
  await until(async () => (await statusOf('/healthz')) === 503);
  expect(await statusOf('/livez')).toBe(200);
  expect(await worker.kill('SIGTERM')).toBe(0);
});

test('a worker whose Docker engine fails stops taking jobs, fails none, and goes on when it recovers', async () => {
  const { project } = await projectWithAnswers(['t']);
  const fleet = await startFleet(project);
  await fleet.startScheduler();
  let isSick = false;
  await proxyEngine(project, (sent) => (isSick && sent.startsWith('POST /containers/create') ? 'fail' : undefined));
  const port = await freePort();
  await fleet.startWorker(['--slots', '2', '--listen', String(port)]);
  const health = async () => (await fetch(`http://127.0.0.1:${port}/healthz`)).status;
  expect(await health()).toBe(200);

  isSick = true;
  await fleet.submit('s -m o/m -n 8');
  await until(async () => (await fleet.status()).waits.some(({ reason }) => reason.includes('its engine is sick')));
  expect(await fleet.status()).toMatchObject({ pending: 8, errors: 0, workers: [{ state: 'sick' }] });
  expect(await health()).toBe(503);

  isSick = false;
  const trials = await fleet.trials();
  expect(pick(trials, 'score')).toEqual(Array(8).fill([1]));
  expect(trials.filter(({ attempts }) => attempts > 1).length).toBeLessThanOrEqual(2);
  expect(await (await fetch(`http://127.0.0.1:${port}/metrics`)).text()).toMatch(
    /^evalfarm_worker_attempts_total\{status="scored"\} 8$/m,
  );
});

test('on one machine, a run waits for a sick engine as long as --patience says, and keeps its trials pending', async () => {
  const { project } = await projectWithAnswers(['t']);
  let isSick = false;
  await proxyEngine(project, (sent) => {
    isSick ||= sent.includes('evalfarm.trial');
    return isSick && sent.startsWith('POST /containers/create') ? 'fail' : undefined;
  });
  const { code, stderr } = await project.cli('run s -m o/m -n 2 --patience 2s');
  expect([code, stderr]).toEqual([3, expect.stringContaining('the Docker engine has been sick for 2s')]);
  expect(pick(await project.trials(), 'status')).toEqual([['pending'], ['pending']]);
});

test('a worker that is too old for a job leaves it on the queue, and says why', async () => {
  const fleet = await startFleet(new Project());
  const connection = new Redis(fleet.redisUrl());
  onTestFinished(() => connection.disconnect());
  const queue = new Queue('no-model', { connection, prefix: 'evalfarm' });
  const job = await queue.add('trial', { version: 99 }, { priority: 1 });
  await connection.sadd('evalfarm:queues', queue.name);

  const worker = await fleet.startWorker();
  await worker.waitForOutput(`it is too old for a job of format 99, and reads formats up to ${JOB_VERSION}`);
  await until(async () => (await connection.hget('evalfarm:workers', worker.id)).includes('too old'));
  await until(async () => (await job.getState()) === 'prioritized');
  expect((await queue.getJob(job.id)).attemptsStarted).toBeGreaterThan(0);
});

test('a run that no worker can serve says so, and a worker with a wrong key leaves the model to one with the right one', async () => {
  const project = new Project().suite({ name: 't', prompt: 't', checks: { any: () => true } });
  let isRefused = false;
  await project.provider(async ({ headers }) => {
    isRefused ||= !headers.authorization.includes(KEY);
    if (!headers.authorization.includes(KEY)) return { status: 401 };
    await until(() => isRefused);
    return { text: 'done' };
  });
  const fleet = await startFleet(project);
  await fleet.startScheduler();
  const keyless = await fleet.startWorker([], { MOCK_KEY: '' });
  await fleet.submit('s -m o/m -n 4');
  await until(async () => (await fleet.status()).waits.some(({ reason }) => reason.includes('MOCK_KEY')));
  expect((await project.output(`status --server ${fleet.server}`)).stdout).toMatch(
    new RegExp(`o/m is waiting for a worker that can serve it \\(${keyless.id}: .*MOCK_KEY`),
  );

  const right = await fleet.startWorker(['--slots', '1']);
  await fleet.startWorker(['--slots', '2'], { MOCK_KEY: 'sk-wrong' });
  expect(pick(await fleet.trials(), 'score', 'worker')).toEqual(Array(4).fill([1, right.id]));
  expect(fleet.scheduler.stderr).not.toContain('is paused');
});

test('under a budget, a model that no worker serves does not hold up the others', async () => {
  const price = { price: { input: 1, output: 1 } };
  const config = { providers: { far: { apiKeyEnv: 'FAR_KEY' } }, models: { 'o/m': price, 'far/m': price } };
  const { project } = await projectWithAnswers(['t'], [], config);
  const fleet = await startFleet(project);
  await Promise.all([fleet.startScheduler(), fleet.startWorker(['--slots', '1'])]);
  await fleet.submit('s -m o/m -m far/m -n 6 --budget 1');
  await until(async () => (await fleet.status()).passed === 6);
  expect(pick((await fleet.status()).targets, 'pending')).toEqual([[0], [6]]);
});

test('the pause of an earlier run does not fail a later one, and the last worker to die leaves its trials waiting', async () => {
  const { project, callsFor } = await projectWithAnswers(['t'], ['t']);
  const fleet = await startFleet(project.shortenTimers('lostJobGrace'));
  await fleet.startScheduler();
  await fleet.redisCli(
    'hset',
    'evalfarm:pauses',
    'o/m',
    '{"kind":"outage","message":"old","since":0,"hasAnswered":false}',
  );
  await fleet.submit('s -m o/m --patience 1ms');
  const worker = await fleet.startWorker();
  await until(() => callsFor('t') === 1);
  await worker.kill();
  await expireWorker(fleet, worker);
  await until(
    async () =>
      (await fleet.get('/metrics')).includes('evalfarm_queue_depth{model="o/m"} 1') &&
      fleet.scheduler.stderr.includes('was lost'),
  );
  expect(await fleet.status()).toMatchObject({ pending: 1, errors: 0 });
});

test("a worker that lacks the judge's key, or has a wrong one, runs no agent whose work it could not have judged", async () => {
  const project = new Project().suite({ name: 't', prompt: 't', checks: { polite: { rubric: 'Is polite.' } } });
  const isRefused = () => project.rejections.length > 0;
  const script = async ({ model }) => {
    await until(isRefused);
    return { text: model === 'judge' ? '{"reason": "It is.", "met": true}' : 'Thank you.' };
  };
  await project.provider(script, { providers: { j: { apiKeyEnv: 'JUDGE_KEY' } } }, { keys: [KEY] });
  const fleet = await startFleet(project);
  await fleet.startScheduler();
  await fleet.startWorker();
  await fleet.submit('s -m o/m --judge j/judge -n 4');
  await until(async () => (await fleet.status()).waits.some(({ reason }) => /judge.*JUDGE_KEY/.test(reason)));

  const right = await fleet.startWorker(['--slots', '1'], { JUDGE_KEY: KEY });
  await fleet.startWorker(['--slots', '2'], { JUDGE_KEY: 'sk-wrong' });
  expect(pick(await fleet.trials(), 'score', 'worker')).toEqual(Array(4).fill([1, right.id]));
  expect(project.requests.filter(({ model }) => model === 'm')).toHaveLength(4);
});

test('when every worker has a wrong key the run gives up, and a retry with a right one gives scores', async () => {
  const project = new Project().suite({ name: 't', prompt: 't', checks: { any: () => true } });
  await project.provider(({ headers }) => (headers.authorization.includes(KEY) ? { text: 'done' } : { status: 401 }));
  const fleet = await startFleet(project);
  await fleet.startScheduler();
  const wrong = await Promise.all([1, 2].map(() => fleet.startWorker(['--slots', '1'], { MOCK_KEY: 'sk-wrong' })));
  expect(await project.json(`run s -m o/m -n 3 --server ${fleet.server}`, { exitCode: 3 })).toMatchObject({
    errors: 3,
  });

  expect(await Promise.all(wrong.map((worker) => worker.kill('SIGTERM')))).toEqual([0, 0]);
  await fleet.startWorker();
  expect(await project.json(`resume --retry-errors --server ${fleet.server}`)).toMatchObject({ passed: 3 });
});

test('Redis is reached over TLS, and its password is in no log or message', async () => {
  const { project } = await projectWithAnswers(['t']);
  const [key, cert, port] = [join(project.dir, 'key.pem'), join(project.dir, 'cert.pem'), await freePort()];
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost';
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'pipe' });
  const tls = ['--tls-port', String(port), '--tls-key-file', key, '--tls-cert-file', cert, '--tls-auth-clients', 'no'];
  const fleet = await startFleet(project, tls);
  const url = `rediss://:${PASSWORD}@localhost:${port}`;
  const env = { NODE_EXTRA_CA_CERTS: cert, EVALFARM_LOG: 'debug' };
  const worker = await fleet.startWorker(['--redis', url], env);
  const ran = await project.output(`run s -m o/m --redis ${url}`, { env: { ...env, MOCK_KEY: '' } });
  expect(ran.stdout).toContain('total=1 passed=1');
  const [{ run, trial }] = await project.trials();
  expect(worker.logs).toContainEqual(expect.objectContaining({ run, trial, worker: worker.id, status: 'scored' }));

  const refusals = [
    [url, 'self-signed certificate'],
    [`redis://:${PASSWORD}x@127.0.0.1:${fleet.redisPort}`, 'WRONGPASS'],
    [`redis://127.0.0.1:${fleet.redisPort}`, 'NOAUTH'],
    [`redis://:${PASSWORD}@127.0.0.1:${await freePort()}`, 'ECONNREFUSED'],
    [`redis://:${PASSWORD}/x@127.0.0.1`, 'Percent-encode'],
    [`redis://:${PASSWORD}%@127.0.0.1:${fleet.redisPort}`, 'cannot be used'],
    [`http://:${PASSWORD}@127.0.0.1`, 'expected redis://'],
  ];
  for (const [bad, cause] of refusals) {
    const { code, stderr } = await project.cli(`scheduler --listen 0 --redis ${bad}`);
    expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
    expect(stderr).not.toContain(PASSWORD);
  }
  expect((await project.output(`status --redis=${url}`, { exitCode: 2 })).stderr).toBe(
    "error: unknown option '--redis=rediss://…@localhost:PORT'\n".replace('PORT', port),
  );
  await fleet.redis.kill();
  await worker.waitForOutput('Redis does not answer');
  await fleet.startRedis();
  await worker.waitForOutput('Redis answers again');
  expect(worker.stderr + ran.stdout + ran.stderr).not.toContain(PASSWORD);
});

test.each(['worker', 'scheduler --listen 0', 'run s -m o/m'])('%s refuses a Redis that evicts', async (command) => {
  const { project } = await projectWithAnswers(['t']);
  const fleet = await startFleet(project, ['--maxmemory-policy', 'allkeys-lru']);
  expect(await project.cli(`${command} --redis ${fleet.redisUrl()}`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('maxmemory-policy allkeys-lru'),
  });
});
