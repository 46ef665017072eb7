import { once } from 'node:events';
import { createServer } from 'node:http';
import { networkInterfaces } from 'node:os';
import { describe, expect, onTestFinished, test } from 'vitest';
import { until } from './services/process.ts';
import { containersOf, docker, partsOf } from './support/docker.ts';
import { startFleet } from './support/fleet.ts';
import { commands, latch, obeysPrompt, onCleanUp, Project } from './support/project.ts';

/** Serves /srv, which the agent's container has too. */
const web = {
  command: 'cd /srv && exec python3 -m http.server 80',
  healthcheck: { command: 'curl -sf localhost', interval: '200ms', retries: 1000 },
  volumes: { site: '/srv' },
  limits: { memory: '128m' },
};
const withWeb = { services: { web }, volumes: { site: '/site' }, user: 'root' };
const reportsStdout = { seen: ({ stdout }) => ({ score: 1, reason: stdout.trim().replaceAll('\n', ' ') }) };

/** The model holds its first reply to each trial until `opened`. */
async function holdingProject(...tests) {
  const held = latch();
  onTestFinished(held.open);
  const project = new Project().suite(...tests);
  await project.provider(async (request) => {
    await held.opened;
    return obeysPrompt(request);
  });
  return { project, held };
}

function runOf(project) {
  return project.readStore(async (store) => (await store.run()).id);
}

describe('a test with services', () => {
  const project = new Project().shortenTimers('trialRetry');
  let trials = {};
  const hits = [];

  test('runs', async () => {
    const outside = createServer((request, response) => response.end(`outside${hits.push(request.url) && '\n'}`));
    await once(outside.listen(0, '127.0.0.1'), 'listening');
    onCleanUp(() => outside.close());
    const { port } = outside.address();
    const fetchOutside = (path) => `curl -s --noproxy '' http://127.0.0.1:${port}/${path} | cut -c 1-8`;
    const failing = (name, service) => ({
      name,
      prompt: commands('true'),
      services: { bad: service },
      checks: reportsStdout,
    });

    project.suite(
      {
        name: 'fresh',
        ...withWeb,
        services: {
          seed: {
            command: 'cp /given/text /srv/seeded',
            files: { '/given/text': 'seed\n' },
            runsOnce: true,
            volumes: web.volumes,
          },
          web: { ...web, dependsOn: ['seed'], aliases: ['www.test'] },
        },
        setup: 'curl -sf web/seeded > from-setup',
        prompt: commands('echo written > /site/page; ls /given > seen'),
        run: 'cat from-setup seen /site/page; curl -sf www.test/page',
        checks: {
          ...reportsStdout,
          fetched: async ({ fetch }) => (await (await fetch('http://web/page')).text()) === 'written\n',
        },
      },
      {
        name: 'proxy',
        ...withWeb,
        services: {
          // With these flags, curl ignores no_proxy as BusyBox's wget does.
          web: {
            ...web,
            command: `${fetchOutside('service')} > /srv/got; ${web.command}`,
            healthcheck: { ...web.healthcheck, command: "curl -sf --noproxy '' localhost" },
          },
          peer: { command: "curl -sf --noproxy '' web/got", runsOnce: true, dependsOn: ['web'] },
        },
        network: [`127.0.0.1:${port}`],
        prompt: commands(`{ curl -sf web/got; curl -sf --noproxy '' web/got; } > seen`),
        run: 'cat seen',
        checks: reportsStdout,
      },
      {
        name: 'volume emptied',
        ...withWeb,
        volumes: { skeleton: '/etc/skel' },
        prompt: commands('ls -A /etc/skel | grep -q . && echo filled > seen; rm /etc/skel/.??*'),
        run: 'cat seen; ls -A /etc/skel',
        checks: reportsStdout,
      },
      {
        name: 'broken by the agent',
        ...withWeb,
        services: {
          web: {
            ...web,
            command: `(${web.command}) & until [ -e /srv/stop ]; do sleep 0.1; done; echo told to stop; exit 9`,
          },
        },
        prompt: commands('touch /site/stop; while curl -sf -m 1 web > /dev/null; do sleep 0.1; done'),
        limits: { checkTimeout: '5s' },
        checks: { up: async ({ fetch }) => (await fetch('http://web/')).ok },
      },
      {
        name: 'volume filled',
        ...withWeb,
        limits: { disk: '4m' },
        prompt: commands('for n in 1 2 3; do head -c 2000000 /dev/urandom > /site/$n; done; sleep 600'),
        checks: { never: () => false },
      },
      failing('exits', { command: 'echo no config >&2; exit 3', healthcheck: 'false' }),
      failing('unhealthy', {
        command: 'echo waiting; sleep 600',
        healthcheck: { command: 'echo not yet; false', retries: 1 },
      }),
      failing('no program', { command: ['/no/such/program'] }),
    );
    await project.provider();
    trials = await project.sweep('s -m o/m', { exitCode: 3 });
    expect(partsOf(trials.fresh.worker)).toEqual([]);
  });

  test('setup, the agent and fresh grading reach the same services and volumes', () => {
    expect(trials.fresh).toMatchObject({ score: 1, checks: [{ reason: 'seed written written' }, {}] });
  });

  test("services use the test's proxy, which captures no service's name", () => {
    expect(trials.proxy.checks[0].reason).toBe('outside outside');
    expect(hits).toEqual(['/service']);
  });

  test('a service that the agent breaks gives a 0, with its log', () => {
    expect(trials['broken by the agent']).toMatchObject({
      score: 0,
      attempts: 1,
      notes: [expect.stringMatching(/^the service "web" exited with 9\. Its log ends:\n.*told to stop$/s)],
    });
  });

  test('a volume that the agent emptied is empty for the checks', () => {
    expect(trials['volume emptied'].checks[0].reason).toBe('filled');
  });

  test('volumes have a disk limit', () => {
    expect(trials['volume filled']).toMatchObject({ score: 0, ended: 'crash', attempts: 1 });
    expect(trials['volume filled'].notes).toContain('the services and volumes reached the disk limit of 4 MiB');
  });

  test.each([
    ['exits', /it exited with 3\. Its log ends:\nno config$/],
    ['unhealthy', /its health check failed 1 time: not yet\. Its log ends:\nwaiting$/],
    ['no program', /\/no\/such\/program/],
  ])('a service that does not start is an error: %s', (name, reason) => {
    expect(trials[name]).toMatchObject({
      status: 'error',
      error: { kind: 'sandbox', message: expect.stringMatching(reason) },
    });
    expect(trials[name].error.message).toMatch(/^the service "bad" did not start: /);
  });

  test('cannot be regraded', async () => {
    expect((await project.output(`regrade ${await runOf(project)}`, { exitCode: 2 })).stderr).toContain(
      'fresh: its checks can reach services',
    );
  });
});

test("a trial reaches neither another's services nor the host", async () => {
  const bothStarted = latch();
  const addresses = [];
  const project = new Project().suite({
    name: 't',
    ...withWeb,
    prompt: 'go',
    run: 'cat seen; grep -c eth /proc/net/if_inet6',
    checks: reportsStdout,
  });
  await project.provider(async (request) => {
    await bothStarted.opened;
    const each = `for to in ${addresses.join(' ')}; do curl -sf -m 5 $to > /dev/null && echo reached; done > seen`;
    return obeysPrompt({ ...request, prompt: commands(each) });
  });
  const running = project.start('run s -m o/m -n 2');
  onTestFinished(bothStarted.open);
  await until(() => project.requests.length === 2);

  const run = await runOf(project);
  for (const service of JSON.parse(docker('inspect', ...containersOf(run, 'label=evalfarm.service=web')))) {
    const [{ IPAddress, NetworkID }] = Object.values(service.NetworkSettings.Networks);
    addresses.push(IPAddress);
    const onBridge = networkInterfaces()[`br-${NetworkID.slice(0, 12)}`] ?? [];
    expect(onBridge.filter(({ family }) => family === 'IPv4')).toEqual([]);
    expect(service.HostConfig).toMatchObject({ Dns: ['127.0.0.1'], Memory: 128 * 2 ** 20 });
  }
  bothStarted.open();
  await running.exitsWith(0);
  // Its own service, and no IPv6 address.
  expect((await project.trials()).map(({ checks }) => checks[0].reason)).toEqual(['reached 0', 'reached 0']);
});

test('a service that is stopped from outside makes the trial run again', async () => {
  const { project, held } = await holdingProject({
    name: 't',
    ...withWeb,
    prompt: commands('true'),
    checks: { up: async ({ exec }) => (await exec('curl -sf -m 1 web')).exitCode === 0 },
  });
  const running = project.shortenTimers('trialRetry').start('run s -m o/m');
  await until(() => project.requests.length === 1);
  const run = await runOf(project);
  docker('kill', ...containersOf(run, 'label=evalfarm.service=web'));
  held.open();
  await running.exitsWith(0);
  expect(await project.trials()).toMatchObject([{ score: 1, attempts: 2 }]);
});

test("trials whose services would not fit into the engine's memory together take turns", async () => {
  const memory = `${Math.ceil((0.6 * Number(docker('info', '-f', '{{.MemTotal}}'))) / 2 ** 20)}m`;
  const services = { large: { command: 'sleep 600', limits: { memory } } };
  const project = new Project().suite({ name: 't', prompt: 'go', services, checks: { any: () => true } });
  const calls = [];
  await project.provider(async () => {
    const [newest] = containersOf(await runOf(project), 'label=evalfarm.service=large');
    calls.push({ at: Date.now(), serviceMadeAt: Date.parse(docker('inspect', '-f', '{{.Created}}', newest)) });
    return { text: 'Done.' };
  });
  await project.output('run s -m o/m -n 2 --concurrency 8');
  expect(calls[1].serviceMadeAt).toBeGreaterThan(calls[0].at);
});

test('after kill -9 of a worker, the next one removes its services, networks and volumes, and no others', async () => {
  const { project, held } = await holdingProject({
    name: 't',
    ...withWeb,
    services: { web, job: { command: 'true', runsOnce: true } },
    prompt: commands('true'),
    checks: { any: () => true },
  });
  const fleet = await startFleet(project);
  await fleet.startScheduler();
  const [victim, survivor] = await Promise.all([1, 2].map(() => fleet.startWorker(['--slots', '1'])));
  await fleet.submit('s -m o/m -n 2');
  await until(() => project.requests.length === 2);
  const survivors = partsOf(survivor.id);
  // The keeper, the agent's container, two services, the network and the volume.
  expect(partsOf(victim.id)).toHaveLength(6);

  await victim.kill();
  await fleet.startWorker();
  await until(() => partsOf(victim.id).length === 0);
  const { containers } = await project.json('gc --dry-run --older-than 0s');
  expect(containers.filter((name) => survivors.includes(name))).toEqual([]);
  expect(partsOf(survivor.id)).toEqual(survivors);
  held.open();
});

test('a volume in the workspace is refused', async () => {
  const test = { name: 't', prompt: 'p', ...withWeb, volumes: { site: '/workspace/site' }, checks: reportsStdout };
  const { stderr } = await new Project().suite(test).output('run s -a nop', { exitCode: 2 });
  expect(stderr).toContain('volumes.site: must be outside /workspace');
});
