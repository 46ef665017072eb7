import { expect, test } from 'vitest';
import { until } from '../services/process.ts';
import { Release } from '../support/cluster.ts';
import { Project, parseLines } from '../support/project.ts';

const WORKERS = ['worker-0', 'worker-1', 'worker-2'];
const [SLOTS, TRIALS] = [2, 36];
const AGENTS = 'docker ps --quiet --filter label=evalfarm.role=agent';

/** Small enough for one small node. */
function valuesFor(replicas, { key = 'first-key', note = 'first' } = {}) {
  const resources = { requests: { cpu: '10m', memory: '64Mi' } };
  const env = ['EVALFARM_OFFLINE', 'EVALFARM_TEST_ALL_SLOTS'].map((name) => ({ name, value: '1' }));
  return {
    keys: { OWN_KEY: key },
    config: { providers: { own: { baseUrl: 'http://127.0.0.1:1', protocols: ['openai-chat'], apiKeyEnv: 'OWN_KEY' } } },
    scheduler: { resources, persistence: { size: '1Gi' }, podAnnotations: { note } },
    worker: { resources, replicas, slots: SLOTS, env, imageCache: { size: '5Gi', budget: '2g' } },
    engine: { resources },
    redis: { resources, persistence: { size: '1Gi' } },
  };
}

/** Submits trials that each wait until `finishTrialsOf` lets them end. */
async function submitHeldTrials(release, count) {
  const solutions = { reference: 'until [ -e /tmp/go ]; do sleep 0.5; done; echo 7 > out' };
  const checks = { out: async ({ read }) => (await read('out')) === '7\n' };
  const project = new Project().suite({ name: 't', prompt: 'p', solutions, checks });
  const token = await release.secret('auth', 'token');
  Object.assign(project.env, { EVALFARM_SERVER: await release.connect(), EVALFARM_TOKEN: token });
  await project.output(`run s -a reference -n ${count} --timeout 1h --detach`);
  const get = async (path) =>
    fetch((await release.connect()) + path, { headers: { authorization: `Bearer ${token}` } });
  const status = async () => (await get('/api/runs/latest/status')).json();
  const trials = async () => parseLines((await project.output('export')).stdout);
  return { get, status, trials };
}

async function untilBusy(release, workers) {
  const isBusy = async (worker) => (await release.exec(worker, 'engine', AGENTS)).trim().split('\n').length === SLOTS;
  for (const worker of workers) await until(() => isBusy(worker), `${worker} to fill its slots`);
}

/** A container or the pod may be gone by now, so callers repeat this until they see its effect. */
function finishTrialsOf(release, worker) {
  return release.exec(worker, 'engine', `for id in $(${AGENTS}); do docker exec $id touch /tmp/go; done`).catch(String);
}

async function finishRun(release, status) {
  await until(async () => {
    const workers = Object.keys(await release.pods()).filter((name) => WORKERS.includes(name));
    await Promise.all(workers.map((worker) => finishTrialsOf(release, worker)));
    return (await status()).state !== 'running';
  }, 'the run to end');
}

/** Does `action`, and waits until these pods have ready successors. Only a worker that is leaving finishes its trials. */
async function replace(release, names, action) {
  const before = await release.pods();
  await action();
  await until(async () => {
    const pods = await release.pods();
    for (const worker of WORKERS) if (pods[worker]?.isDeleted) await finishTrialsOf(release, worker);
    return names.every((name) => pods[name]?.isReady && pods[name].uid !== before[name].uid);
  }, `${names} to be replaced`);
}

test('three workers finish a sweep, while pods are deleted and the release is upgraded', async () => {
  const release = await Release.install(valuesFor(3));
  const secrets = () => Promise.all([release.secret('auth', 'token'), release.secret('redis', 'password')]);
  const generated = await secrets();
  const { get, status, trials } = await submitHeldTrials(release, TRIALS);
  const untilPending = (count) => until(async () => (await status()).pending === count, `${count} pending trials`);
  await untilBusy(release, WORKERS);
  expect(await (await get('/metrics')).text()).toContain(`\nevalfarm_trials_unfinished ${TRIALS}\n`);

  // A deleted worker drains, on an engine that is still there. Its successor is offline, so it needs the cached image.
  await replace(release, ['worker-0'], async () => {
    await release.deletePod('worker-0');
    await until(async () => (await status()).workers.some(({ state }) => state === 'draining'));
  });
  await untilPending(TRIALS - SLOTS);

  // This one gets no time to drain.
  await untilBusy(release, WORKERS);
  const killed = (await release.pods())['worker-1'];
  await release.deletePod('worker-1', '--grace-period=1');
  await until(async () => {
    const pod = (await release.pods())['worker-1'];
    return pod?.isReady && pod.uid !== killed.uid;
  });

  await replace(release, ['scheduler-0'], async () => {
    await release.deletePod('scheduler-0');
    await finishTrialsOf(release, 'worker-2');
  });
  await untilPending(TRIALS - 2 * SLOTS);

  await untilBusy(release, WORKERS);
  const redis = (await release.pods())['redis-0'];
  const upgraded = valuesFor(3, { key: 'second-key', note: 'second' });
  await replace(release, ['scheduler-0', ...WORKERS], () => release.upgrade(upgraded));
  await untilPending(TRIALS - 5 * SLOTS);
  expect(await secrets()).toEqual(generated);
  expect((await release.pods())['redis-0']).toEqual(redis);
  expect(await release.exec('worker-0', 'worker', 'echo $OWN_KEY; cat evalfarm.yaml')).toMatch(/^second-key\n.*own:/s);

  await finishRun(release, status);
  const finished = await trials();
  expect(finished.map(({ score }) => score)).toEqual(Array(TRIALS).fill(1));
  // Only the killed worker's trials ran again.
  expect(finished.map(({ attempts }) => attempts).filter((count) => count !== 1)).toEqual([2, 2]);
  const logs = await release.logs();
  expect(logs).toContain('"joined"');
  expect(logs).not.toMatch(new RegExp([...generated, 'second-key'].join('|')));
});

test('a run outlasts a stopped Redis and a hung worker, and its results outlast the release', async () => {
  const release = await Release.install(valuesFor(1));
  const { get, status, trials } = await submitHeldTrials(release, 4);
  await untilBusy(release, ['worker-0']);
  const own = async () => {
    const pods = await release.pods();
    return [pods['scheduler-0'], pods['worker-0']];
  };
  const before = await own();

  await release.kubectl('scale', 'statefulset/evalfarm-redis', '--replicas=0');
  await until(async () => (await own()).every(({ isReady }) => !isReady));
  expect([(await get('/healthz')).status, (await get('/livez')).status]).toEqual([503, 200]);
  await release.kubectl('scale', 'statefulset/evalfarm-redis', '--replicas=1');
  await until(async () => (await own()).every(({ isReady }) => isReady));
  expect(await own()).toEqual(before);

  // The pod's processes share a namespace, and only the worker runs Node.
  const freeze =
    'for p in /proc/[0-9]*; do [ "$(readlink $p/exe)" != "$(readlink -f "$(command -v node)")" ] || kill -STOP $(basename $p); done';
  await release.exec('worker-0', 'worker', freeze);
  await until(async () => (await own())[1].restarts.worker > before[1].restarts.worker);

  await finishRun(release, status);
  const finished = await trials();
  expect(finished.map(({ score }) => score)).toEqual([1, 1, 1, 1]);

  // An idle worker does not sit out its grace period, though Redis goes at the same time.
  const token = await release.secret('auth', 'token');
  await release.uninstall();
  await until(async () => Object.keys(await release.pods()).length === 0, 'the pods to go');
  await until(
    async () =>
      (await release.kubectl('get', 'pvc', '--output=name')).trim() === 'persistentvolumeclaim/evalfarm-store',
  );
  await release.kubectl('create', 'secret', 'generic', 'own', `--from-literal=token=${token}`);
  await release.upgrade({ ...valuesFor(0), auth: { existingSecret: 'own' } });
  await release.connect();
  expect(await trials()).toEqual(finished);
});
