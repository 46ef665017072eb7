import { expect, onTestFinished, test } from 'vitest';
import { until } from '../services/process.ts';
import { containersOf, docker, partsOf } from '../support/docker.ts';
import { expireWorker, startFleet } from '../support/fleet.ts';
import { commands, fixture, latch, obeysPrompt, Project } from '../support/project.ts';

const AT_ONCE = 8;
const image = { dockerfile: 'postgres/Dockerfile' };

test('eight trials at once each have a PostgreSQL that no other reaches, and kill -9 leaves nothing of them', async () => {
  const project = new Project({ 'postgres/Dockerfile': fixture('postgres/Dockerfile') }).suite({
    name: 't',
    image,
    services: {
      db: { image, limits: { memory: '256m' } },
      schema: {
        image,
        command: 'psql -h db -c "create table visits (host text)"',
        dependsOn: ['db'],
        runsOnce: true,
        limits: { memory: '64m' },
      },
    },
    prompt: 'Leave your name in every database that you can reach.',
    checks: {
      onlyItsOwn: async ({ exec, read }) =>
        (await exec('psql -h db -Atc "select host from visits"')).stdout === (await read('name')),
      reachedOne: async ({ read }) => (await read('log')) === 'INSERT 0 1\n',
    },
  });
  const allStarted = latch();
  onTestFinished(allStarted.open);
  const addresses = [];
  await project.shortenTimers('lostJobGrace').provider(async (request) => {
    await allStarted.opened;
    const insert = `PGCONNECT_TIMEOUT=30 psql -h $to -c "insert into visits values ('$(hostname)')"`;
    const prompt = commands(`hostname > name; for to in ${addresses.join(' ')}; do ${insert}; done > log`);
    return obeysPrompt({ ...request, prompt });
  });
  const fleet = await startFleet(project);
  await fleet.startScheduler();
  const victim = await fleet.startWorker(['--slots', String(2 * AT_ONCE)]);
  const run = await fleet.submit(`s -m o/m -n ${AT_ONCE}`);
  await until(() => project.requests.length === AT_ONCE);
  // For each trial: four containers, a network, and the image's volume for each service.
  expect(partsOf(victim.id)).toHaveLength(7 * AT_ONCE);

  await victim.kill('SIGKILL');
  await expireWorker(fleet, victim);
  const next = await fleet.startWorker(['--slots', String(2 * AT_ONCE)]);
  await until(() => partsOf(victim.id).length === 0);

  await until(() => project.requests.length === 2 * AT_ONCE);
  const databases = JSON.parse(docker('inspect', ...containersOf(run, 'label=evalfarm.service=db', 'status=running')));
  addresses.push(...databases.map(({ NetworkSettings }) => Object.values(NetworkSettings.Networks)[0].IPAddress));
  expect(new Set(addresses).size).toBe(AT_ONCE);
  allStarted.open();
  expect((await fleet.trials()).map(({ score }) => score)).toEqual(Array(AT_ONCE).fill(1));
  await until(() => partsOf(next.id).length === 0);
});
