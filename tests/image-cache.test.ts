// Pulls, the disk budget and the choice of trials by image, on a second engine with a registry on its loopback.

import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { MiB } from '@evalfarm/shared';
import Docker from 'dockerode';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { SecondEngine } from './services/engine.ts';
import { until } from './services/process.ts';
import { Registry } from './services/registry.ts';
import { startFleet } from './support/fleet.ts';
import { latch, Project } from './support/project.ts';
import { searchableStore } from './support/search.ts';

let engine: SecondEngine;
let registry: Registry;
beforeAll(async () => {
  [engine, registry] = await Promise.all([SecondEngine.create(), Registry.start()]);
  await registry.serve(engine);
});
afterEach(async () => {
  registry.script = () => undefined;
  registry.pulls.length = 0;
  // The engine may keep the connection of a manifest that it has stopped waiting for.
  registry.stalled.clear();
  registry.accepted = undefined;
  // A cancelled trial's container may still be running, and holds its image until it ends.
  await until(async () => {
    const ids = await engine.docker('images', '--quiet', registry.nameOf('*'));
    if (ids) await engine.docker('rmi', '--force', ...new Set(ids.split('\n'))).catch(() => {});
    return !ids;
  });
});
afterAll(async () => {
  registry?.close();
  await engine?.remove();
});

/** A test for each name, in an image of that name with 1 MiB of its own. The model answers once `answering` resolves. */
async function projectOf(names, answering = (_name: string): unknown => undefined) {
  const tests = [];
  for (const name of names) {
    const image = await registry.add(name, MiB);
    tests.push({ name, image, prompt: name, checks: { answers: { equals: 'done' } } });
  }
  const project = new Project({ 's.eval.json': JSON.stringify({ tests }) });
  Object.assign(project.env, { DOCKER_HOST: engine.host, EVALFARM_OFFLINE: '0' });
  return project.provider(async ({ prompt }) => {
    await answering(prompt);
    return { text: 'done' };
  });
}

async function imagesOnEngine() {
  const names = await engine.docker('images', '--format', '{{.Repository}}', registry.nameOf('*'));
  return names.replaceAll(registry.nameOf(''), '').split('\n').filter(Boolean).sort();
}

test("a worker pulls each image once within its budget, and leaves the user's images alone", async () => {
  const project = await projectOf(['users', 'a', 'b', 'c', 'd']);
  await engine.docker('pull', registry.nameOf('users'));
  // Two images fit only if the layer that they share with the user's is not counted.
  await project.output('run s -m o/x -m o/y -n 2 --concurrency 2 --image-cache 2.5m');
  expect(registry.pulls).toEqual(['users', 'a', 'b', 'c', 'd']);
  expect(await imagesOnEngine()).toEqual(['c', 'd', 'users']);
  expect(await engine.docker('images', '--quiet', 'evalfarm-in-use')).toBe('');

  // A new worker starts with the images that the engine has, and knows which it may remove.
  await engine.docker('tag', registry.nameOf('c'), registry.nameOf('kept'));
  await project.provider(() => ({ text: 'done' }), { imageCache: '1k' });
  project.requests.length = 0;
  await project.output('run s -m o/x --test a --test d --concurrency 1');
  expect(project.requests.map(({ prompt }) => prompt).filter((name) => name.length === 1)).toEqual(['d', 'a']);
  expect(await imagesOnEngine()).toEqual(['c', 'kept', 'users']);
});

test("a private image is pulled with the user's login for its registry, and with no other", async () => {
  const project = await projectOf(['by-file', 'by-token']);
  const host = registry.nameOf('').slice(0, -1);
  const others = { 'https://index.docker.io/v1/': { auth: btoa('u:hub') }, '127.0.0.1:1': { auth: btoa('u:other') } };
  const base = await registry.add('base', MiB);
  project.write({
    'bin/docker-credential-own': `#!/bin/sh\n[ "$(cat)" = ${host} ] && echo '{"Username":"u","Secret":"secret-of-helper"}'`,
    'image/Dockerfile': `ARG BASE=${base}\nFROM $BASE\nCOPY . /context`,
    'built.eval.json': JSON.stringify({
      tests: [
        { name: 't', image: { dockerfile: 'image/Dockerfile' }, prompt: 'p', checks: { answers: { equals: 'done' } } },
      ],
    }),
  });
  chmodSync(join(project.dir, 'bin/docker-credential-own'), 0o755);
  Object.assign(project.env, {
    DOCKER_CONFIG: join(project.dir, 'docker'),
    PATH: `${project.dir}/bin:${process.env.PATH}`,
  });
  const runWith = async (config, args, exitCode = 0) => {
    project.write({ 'docker/config.json': JSON.stringify({ ...config, auths: { ...others, ...config.auths } }) });
    const { stdout, stderr } = await project.output(`run ${args} -m o/x`, { exitCode });
    expect(stdout + stderr + searchableStore(project)).not.toContain('secret-of');
    return (await project.trials())[0];
  };
  registry.accepted = ['secret-of-file', 'secret-of-token', 'secret-of-helper'];

  expect((await runWith({}, 's --test by-file', 3)).error.message).toContain(`run "docker login ${host}"`);
  expect((await runWith({ credsStore: 'lost' }, 's --test by-file', 3)).error.message).toContain(
    'docker-credential-lost is not on',
  );
  await runWith({ auths: { [host]: { auth: btoa('u:secret-of-file') } } }, 's --test by-file');
  await runWith({ auths: { [host]: { auth: btoa('u:'), identitytoken: 'secret-of-token' } } }, 's --test by-token');
  await runWith({ credHelpers: { [host]: 'own' } }, 'built');
  expect(registry.pulls).toEqual(['by-file', 'by-token', 'base']);
  expect([...registry.offered]).toEqual(registry.accepted);
  await engine.docker('rmi', ...(await engine.docker('images', '--quiet', 'evalfarm-built')).split('\n'));
});

test("a built image's layers leave BuildKit's cache with it, and other layers stay", async () => {
  const client = new Docker({ socketPath: engine.host.replace('unix://', '') });
  const largeRecords = async () =>
    (await client.df()).BuildCache?.filter(({ Size }) => Size >= 2 * MiB && Size < 3 * MiB).length;
  const project = await projectOf([]);
  const tests = [
    { name: 't', image: { dockerfile: 'image/Dockerfile' }, prompt: 'p', checks: { answers: { equals: 'done' } } },
  ];
  project.write({
    's.eval.json': JSON.stringify({ tests }),
    'image/Dockerfile': 'ARG EVALFARM_SANDBOX\nFROM $EVALFARM_SANDBOX\nCOPY large /large',
  });
  const builtImages = () => engine.docker('images', '--quiet', 'evalfarm-built');

  await project.write({ 'image/large': 'x'.repeat(2 * MiB) }).output('run s -m o/x');
  // The layer, and no copy of the context.
  expect(await largeRecords()).toBe(1);
  // That layer is then like one of the user's own builds.
  await engine.docker('rmi', await builtImages());
  await project.write({ 'image/large': 'y'.repeat(2 * MiB) }).output('run s -m o/x');
  expect(await largeRecords()).toBe(2);
  await project.output('run s -m o/x --image-cache 1k');
  expect([await builtImages(), await largeRecords()]).toEqual(['', 1]);
});

test('a pull is tried again if its failure may pass, and outlasts the timeout of its trials', async () => {
  const mishaps = { limited: 429, failing: 503, dropped: 'drop', stalled: 'stall' };
  const project = await projectOf([...Object.keys(mishaps), 'missing', 'down']);
  const fleet = await startFleet(project.setTimers({ pullRetry: 20, pullStall: 5000, trialRetry: 100 }));
  // The engine asks for a manifest twice before it gives up, so a mishap lasts until the worker has seen it.
  registry.script = (image) => {
    if (image === 'missing' || image === 'down') return image === 'down' ? 500 : 404;
    return worker.stderr.includes(`${registry.nameOf(image)} again`) ? undefined : mishaps[image];
  };
  const worker = await fleet.startWorker();
  await fleet.startScheduler();
  const run = await fleet.submit('s -m o/x --timeout 4s');
  const trials = Object.fromEntries((await fleet.trials(run)).map((trial) => [trial.test, trial]));

  for (const name of Object.keys(mishaps)) {
    expect(trials[name], name).toMatchObject({ score: 1, attempts: 1 });
    expect(worker.stderr).toContain(`${registry.nameOf(name)} again`);
  }
  expect(trials.missing).toMatchObject({ score: null, attempts: 1, error: { kind: 'sandbox' } });
  expect(trials.missing.error.message).toContain('missing could not be prepared: its registry does not have it');
  expect(worker.stderr).not.toContain('missing again');
  expect(trials.down).toMatchObject({ score: null, attempts: 3 });
  expect(trials.down.error.message).toMatch(/its pull failed 6 times: .*500/);
});

test('a trial whose pull is rate limited leaves its slot to another', async () => {
  const project = await projectOf(['limited', 'free']);
  await engine.docker('pull', registry.nameOf('free'));
  registry.script = () => 429;
  const fleet = await startFleet(project);
  const [worker] = await Promise.all([fleet.startWorker(['--slots', '1']), fleet.startScheduler()]);
  const limited = await fleet.submit('s --test limited -m o/x');
  await until(() => worker.stderr.includes('limited again'));
  expect(await fleet.trials(await fleet.submit('s --test free -m o/y'))).toMatchObject([{ score: 1 }]);
  await project.output(`cancel ${limited} --server ${fleet.server}`);
  await until(async () => (await fleet.status(limited)).workers[0]?.imageTasks?.length === 0);
});

test('a worker fetches the next image while it works, shows that, and stops when nothing waits for it', async () => {
  const answer = latch();
  const project = await projectOf(['first', 'next'], (name) => name === 'first' && answer.opened);
  registry.script = (image, part) => (image === 'next' && part === 'layer' ? 'stall' : undefined);
  const fleet = await startFleet(project);
  const [worker] = await Promise.all([fleet.startWorker(['--slots', '1']), fleet.startScheduler()]);
  const run = await fleet.submit('s -m o/x');
  await until(() => registry.stalled.has('next'));
  await until(async () => (await fleet.status(run)).workers[0]?.imageTasks?.[0]?.image.endsWith('next'));
  expect((await project.output(`status --server ${fleet.server}`)).stdout).toMatch(
    new RegExp(`${registry.nameOf('next')} +${worker.id} +pulling`),
  );
  await project.output(`cancel --server ${fleet.server}`);
  await until(() => registry.stalled.size === 0);
  answer.open();
});

test("a cancelled trial's pull goes on only while another trial waits for it", async () => {
  const project = await projectOf(['slow']);
  let downloads = 0;
  registry.script = (_image, part) => (part === 'layer' && ++downloads ? 'stall' : undefined);
  const fleet = await startFleet(project);
  await Promise.all([fleet.startWorker(['--slots', '8']), fleet.startScheduler()]);
  const runs = [await fleet.submit('s -m o/x'), await fleet.submit('s -m o/x')];
  const running = async () => (await fleet.status(runs[1])).workers[0]?.running;
  await until(async () => registry.stalled.has('slow') && (await running()) === 2);

  await project.output(`cancel ${runs[0]} --server ${fleet.server}`);
  await until(async () => (await running()) === 1);
  expect([downloads, [...registry.stalled]]).toEqual([1, ['slow']]);
  await project.output(`cancel ${runs[1]} --server ${fleet.server}`);
  await until(() => registry.stalled.size === 0);
});

test("workers share an engine's images, and one does the other's trials when that one dies", async () => {
  const answer = latch();
  const project = await projectOf(['a', 'b'], (name) => name === 'a' && answer.opened);
  const fleet = await startFleet(project);
  const calls = () => project.requests.filter(({ prompt }) => prompt === 'a').length;
  const flags = ['--slots', '1', '--image-cache', '1k'];
  const [doomed] = await Promise.all([fleet.startWorker(flags), fleet.startScheduler()]);
  const run = await fleet.submit('s -m o/x -n 3');
  await until(() => calls() === 1);
  await fleet.startWorker(flags);
  // Both images are over the budget, but one is in use and the other was fetched ahead.
  await until(async () => calls() === 2 && (await imagesOnEngine()).join() === 'a,b');

  const locks = (await fleet.redisCli('keys', `evalfarm:*${run}.1-*:lock`)).split('\n');
  await doomed.kill();
  await fleet.redisCli('del', `evalfarm:alive:${doomed.id}`, ...locks);
  answer.open();
  expect((await fleet.trials(run)).map(({ score }) => score)).toEqual([1, 1, 1, 1, 1, 1]);
  expect(registry.pulls.filter((image) => image === 'a')).toHaveLength(1);
  // The dead worker's lease on `a` has not expired yet.
  await until(async () => (await imagesOnEngine()).join() === 'a');
  await until(async () => (await fleet.redisCli('keys', '*image-claims*')) === '');
  await engine.docker('container', 'prune', '--force');
});

test('a run with no images of its own gets its turns beside one that has them', async () => {
  const go = latch();
  const project = await projectOf(['a', 'b'], () => go.opened);
  project.write({
    'plain.eval.json': JSON.stringify({ tests: [{ name: 'p', prompt: 'p', checks: { answers: { equals: 'done' } } }] }),
  });
  const fleet = await startFleet(project);
  await fleet.startScheduler();
  const runs = [await fleet.submit('s -m o/x -n 3'), await fleet.submit('plain -m o/x -n 3')];
  await until(async () => (await fleet.redisCli('zcard', 'evalfarm:o%2Fx:prioritized')) === '9');
  const worker = await fleet.startWorker(['--slots', '1']);
  go.open();
  await Promise.all(runs.map((run) => fleet.trials(run)));
  const order = worker.logs.filter(({ msg }) => msg === 'started').map(({ run }) => runs.indexOf(run as string));
  expect(order.join('')).toMatch(/^(010101|101010)000$/);
});
