// These need a second Docker engine, which they start as root.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { runChaos } from './services/chaos.ts';
import { containers, defaultImage, SecondEngine } from './services/engine.ts';
import { asRoot, until } from './services/process.ts';
import { containersOf } from './support/docker.ts';
import { pick, startFleet } from './support/fleet.ts';
import { commands, latch, obeysPrompt, Project } from './support/project.ts';

let engine: SecondEngine;
beforeAll(async () => {
  engine = await SecondEngine.create();
});
afterAll(() => engine?.remove());

test('a worker with an engine of its own needs neither the store nor the suites', async () => {
  const checks = { sum: async ({ exec }) => (await exec('sh sum.sh hidden')).stdout === '6\n' };
  const prompt = commands('cp given.sh sum.sh');
  const files = { 'given.sh': 'echo $(( $(cat $1) ))' };
  const project = new Project().suite({ name: 't', prompt, files, hidden: { hidden: '1+2+3' }, checks });
  const go = latch();
  await project.provider((request) => go.opened.then(() => obeysPrompt(request)));
  const fleet = await startFleet(project);
  await fleet.startScheduler();
  // In its own view of the files, an empty disk lies over the project. It keeps only its working folder, with the config.
  const hide =
    'mount -t tmpfs tmpfs "$1" && mkdir "$PWD" && cp evalfarm.yaml "$PWD" && cd "$PWD" && shift && exec "$@"';
  const variables = Object.entries({ ...project.env, DOCKER_HOST: engine.host }).map(
    ([name, value]) => `${name}=${value ?? ''}`,
  );
  const through = asRoot('env', ...variables, 'unshare', '--mount', 'sh', '-c', hide, 'sh', project.dir).flat();
  const worker = await fleet.startWorker(['--redis', fleet.redisUrl()], {}, through);

  const run = await fleet.submit('s -m o/m -n 2');
  await until(() => project.requests.length === 2);
  expect(
    await containers([`label=evalfarm.run=${run}`, 'label=evalfarm.role=agent', 'status=running'], engine.host),
  ).toHaveLength(2);
  expect(containersOf(run)).toEqual([]);
  go.open();
  expect(pick(await fleet.trials(), 'score', 'worker')).toEqual(Array(2).fill([1, worker.id]));
});

test('gc removes old runs, unused artifacts, and orphaned containers and volumes, and nothing else', async () => {
  const project = new Project().suite({ name: 't', prompt: 'p', install: 'true', checks: { any: () => true } });
  project.env.DOCKER_HOST = engine.host;
  const make = (name, ...args) =>
    engine.docker('create', '--name', name, '--label', 'evalfarm.worker=w', ...args, defaultImage(), 'sleep', '1000');
  await engine.docker(
    'start',
    await make('evalfarm-w-running', '--init', '--network', 'none', '-v', 'evalfarm-agent-used-0123456789ab:/v'),
  );
  await make('evalfarm-w-stopped');
  await make('of-another-program');
  await engine.docker('volume', 'create', 'evalfarm_store');
  const { run } = await project.json('run s -a nop');
  const replaced = 'evalfarm-runtime-0123456789abcdef';
  const [current] = (await engine.docker('volume', 'ls', '-q', '--filter', 'name=evalfarm-runtime-')).split('\n');

  expect(await project.json('gc')).toEqual({
    runs: [],
    artifacts: 0,
    bytes: 0,
    containers: [],
    networks: [],
    volumes: [],
    images: [],
  });
  // The engine's times are in whole seconds.
  const madeAt = Date.now();
  await until(() => Date.now() - madeAt > 1000);
  for (const name of [replaced, `${replaced}-ready`]) await engine.docker('volume', 'create', name);
  expect(await project.json('gc')).toMatchObject({ runs: [], volumes: [current] });

  const everything = {
    runs: [run],
    containers: ['evalfarm-w-stopped'],
    volumes: [replaced],
    images: [expect.stringMatching(/^evalfarm-installed:/)],
  };
  expect(await project.json('gc --older-than 0s --dry-run')).toMatchObject(everything);
  expect(await project.json('gc --older-than 1h')).toMatchObject({ runs: [], artifacts: 0 });
  expect(await project.json('show 1')).toMatchObject({ score: 1, acts: [{ prompt: 'p' }] });
  expect(await project.json('gc --older-than 0s')).toMatchObject(everything);

  expect((await project.output('report', { exitCode: 2 })).stderr).toContain('There are no runs');
  expect(readdirSync(join(project.dir, '.evalfarm/store/locks'))).toEqual([]);
  expect((await engine.docker('ps', '-a', '--format', '{{.Names}}')).split('\n').sort()).toEqual([
    'evalfarm-w-running',
    'of-another-program',
  ]);
  expect((await engine.docker('volume', 'ls', '-q')).split('\n').sort()).toEqual([
    'evalfarm-agent-used-0123456789ab',
    'evalfarm_store',
  ]);
  await engine.docker('rm', '-f', 'evalfarm-w-running', 'of-another-program');
  // What it needs is made again.
  expect(await project.json('run s -a nop')).toMatchObject({ passed: 1 });
});

// The two faults that no other test here has. tests/long has them all, in a longer run.
test('a short run of chaos, with a cut link and a restarted engine, scores each trial once', async () => {
  const lines = [];
  const { trials, faults, problems } = await runChaos({
    seed: 1,
    repeats: 2,
    engine,
    faults: ['cut a worker off', 'restart an engine'],
    trialsPerFault: 4,
    log: (line) => lines.push(line),
  });
  expect(problems, lines.join('\n')).toEqual([]);
  expect(trials).toBe(40);
  expect(Math.min(...Object.values(faults)), lines.join('\n')).toBeGreaterThan(0);
});
