// The chart as Helm renders it. tests/cluster runs it.
import { loadConfig, parseYaml } from '@evalfarm/shared';
import { expect, test } from 'vitest';
import { CHART, helmWithValues } from '../support/helm.ts';
import { Project } from '../support/project.ts';

const TOKEN = 'a token: with "quotes"';

/** The objects by their kind and name, such as "Secret auth". */
async function render(values, release = 'evalfarm') {
  const text = await helmWithValues(['template', release, CHART, '--namespace', 'evals'], values);
  const objects = text.split(/^---$/m).flatMap((document) => parseYaml(document, 'the chart') ?? []);
  return Object.fromEntries(objects.map((one) => [`${one.kind} ${one.metadata.name.replace('evalfarm-', '')}`, one]));
}

const podOf = (objects, component) => objects[`StatefulSet ${component}`].spec.template;
const namesOf = (objects, kind) => Object.keys(objects).filter((key) => key.startsWith(`${kind} `));

function envOf(objects, component) {
  const { env } = podOf(objects, component).spec.containers[0];
  return Object.fromEntries(env.map(({ name, value, valueFrom }) => [name, value ?? valueFrom.secretKeyRef]));
}

test('with no values it is a scheduler, Redis and workers, and only the engines are privileged', async () => {
  const objects = await render({});
  expect(Object.keys(objects).sort()).toEqual([
    'ConfigMap config',
    'PersistentVolumeClaim redis',
    'PersistentVolumeClaim store',
    'Secret auth',
    'Secret redis',
    'Service redis',
    'Service scheduler',
    'Service worker',
    'StatefulSet redis',
    'StatefulSet scheduler',
    'StatefulSet worker',
  ]);
  expect(objects['StatefulSet scheduler'].spec.replicas).toBe(1);
  expect(objects['PersistentVolumeClaim store'].metadata.annotations).toEqual({ 'helm.sh/resource-policy': 'keep' });
  for (const component of ['scheduler', 'worker', 'redis']) {
    expect(podOf(objects, component).spec.containers).toMatchObject([
      { securityContext: { runAsNonRoot: true, allowPrivilegeEscalation: false } },
    ]);
  }
  const [engine] = podOf(objects, 'worker').spec.initContainers;
  expect(engine).toMatchObject({ restartPolicy: 'Always', securityContext: { privileged: true } });
  expect(engine.args.slice(0, 2)).toEqual(['dockerd', `--host=${envOf(objects, 'worker').DOCKER_HOST}`]);
  expect(atob(objects['Secret auth'].data.token)).toMatch(/^\w{48}$/);
  expect(objects['Secret auth'].data.token).not.toBe(objects['Secret redis'].data.password);
});

test.each([0, 7])('worker.replicas=%i needs no other value', async (replicas) => {
  expect((await render({ worker: { replicas } }))['StatefulSet worker'].spec.replicas).toBe(replicas);
});

test('the command line takes the arguments of the scheduler and the workers', async () => {
  const objects = await render({});
  for (const component of ['scheduler', 'worker']) {
    const { args } = podOf(objects, component).spec.containers[0];
    // The token is the first thing that each asks for once it has read its flags.
    const { stderr } = await new Project().output(args, { exitCode: 2, env: { EVALFARM_REDIS: '/none' } });
    expect(stderr).toContain('Set EVALFARM_TOKEN');
  }
});

test('a worker reads the config as it was given', async () => {
  const model = 'openai/{{ odd }}: name';
  const objects = await render({ config: { models: { [model]: { tpm: 20_000_000 } } } });
  const { dir } = new Project(objects['ConfigMap config'].data);
  expect([...loadConfig(dir).models]).toEqual([[model, { tpm: 20_000_000 }]]);
});

test('given secrets are only in Secrets', async () => {
  const [url, key] = ['rediss://:hunter2@own:6380', 'sk-own: #1'];
  const objects = await render({ auth: { token: TOKEN }, keys: { OWN_KEY: key }, redis: { external: { url } } });
  expect(namesOf(objects, 'Secret').map((name) => objects[name].data)).toEqual([
    { token: btoa(TOKEN) },
    { url: btoa(url) },
    { OWN_KEY: btoa(key) },
  ]);
  expect(JSON.stringify(objects)).not.toMatch(/hunter2|sk-own|a token/);
  expect(Object.keys(objects).filter((name) => name.endsWith(' redis'))).toEqual(['Secret redis']);
  expect(envOf(objects, 'scheduler').EVALFARM_REDIS).toEqual({ name: 'evalfarm-redis', key: 'url' });
  expect(podOf(objects, 'worker').spec.containers[0].envFrom).toEqual([{ secretRef: { name: 'evalfarm-keys' } }]);
  expect(podOf(objects, 'scheduler').spec.containers[0].envFrom).toBeUndefined();
});

test.each([
  [{ existingSecret: 'own' }, { REDIS_PASSWORD: { name: 'own', key: 'password' } }],
  [{ external: { existingSecret: 'own' } }, { EVALFARM_REDIS: { name: 'own', key: 'url' } }],
])('existing Secrets take the place of its own, with redis: %j', async (redis, env) => {
  const objects = await render({ auth: { existingSecret: 'mine' }, existingKeySecrets: ['a', 'b'], redis });
  expect(namesOf(objects, 'Secret')).toEqual([]);
  for (const component of ['scheduler', 'worker'])
    expect(envOf(objects, component)).toMatchObject({ EVALFARM_TOKEN: { name: 'mine', key: 'token' }, ...env });
  expect(podOf(objects, 'worker').spec.containers[0].envFrom.map(({ secretRef }) => secretRef.name)).toEqual([
    'a',
    'b',
  ]);
});

test.each([
  [{ worker: { replicas: 9 } }, []],
  [{ keys: { OWN_KEY: 'new' } }, ['worker']],
  [{ config: { providers: { openai: { rpm: 5 } } } }, ['worker']],
  [{ auth: { token: TOKEN } }, ['scheduler', 'worker']],
  [{ image: { tag: 'next' } }, ['scheduler', 'worker']],
  [{ redis: { password: 'new' } }, ['scheduler', 'worker', 'redis']],
])('an upgrade to %j replaces the pods of %j', async (values, replaced) => {
  const keys = { OWN_KEY: 'old' };
  const both = await Promise.all([render({ keys }), render({ keys, ...values })]);
  const differs = (component) => new Set(both.map((objects) => JSON.stringify(podOf(objects, component)))).size > 1;
  expect(['scheduler', 'worker', 'redis'].filter(differs)).toEqual(replaced);
});

test('KEDA, Prometheus and an ingress reach the services that the chart makes', async () => {
  const objects = await render({
    worker: { slots: 6 },
    scheduler: { service: { port: 80 } },
    keda: { enabled: true },
    serviceMonitor: { enabled: true, labels: { release: 'monitoring' } },
    ingress: { enabled: true, host: 'evals.example', tlsSecret: 'tls' },
  });
  const token = { name: 'evalfarm-auth', key: 'token' };
  // An upgrade would otherwise undo the autoscaler's choice.
  expect(objects['StatefulSet worker'].spec).not.toHaveProperty('replicas');
  const url = 'http://evalfarm-scheduler.evals.svc:80/metrics';
  expect(objects['ScaledObject worker'].spec).toMatchObject({
    scaleTargetRef: { kind: 'StatefulSet', name: 'evalfarm-worker' },
    minReplicaCount: 0,
    triggers: [{ metadata: { url, valueLocation: 'evalfarm_trials_unfinished', targetValue: '6' } }],
  });
  expect(objects['TriggerAuthentication worker'].spec.secretTargetRef).toEqual([{ parameter: 'token', ...token }]);
  for (const component of ['scheduler', 'worker']) {
    const [service, { metadata, spec }] = ['Service', 'ServiceMonitor'].map((kind) => objects[`${kind} ${component}`]);
    expect(metadata.labels.release).toBe('monitoring');
    expect(service.metadata.labels).toMatchObject(spec.selector.matchLabels);
    expect(spec.endpoints).toMatchObject([{ port: service.spec.ports[0].name, authorization: { credentials: token } }]);
  }
  expect(objects['Ingress scheduler'].spec).toMatchObject({
    tls: [{ hosts: ['evals.example'], secretName: 'tls' }],
    rules: [{ http: { paths: [{ backend: { service: { name: 'evalfarm-scheduler', port: { name: 'http' } } } }] } }],
  });
});

test('without persistence it claims no volume', async () => {
  const objects = await render({
    scheduler: { persistence: { existingClaim: 'own' } },
    worker: { imageCache: { persistent: false } },
    redis: { persistence: { enabled: false } },
  });
  expect(namesOf(objects, 'PersistentVolumeClaim')).toEqual([]);
  expect(objects['StatefulSet worker'].spec).not.toHaveProperty('volumeClaimTemplates');
  expect(podOf(objects, 'worker').spec.volumes).toContainEqual({ name: 'images', emptyDir: { sizeLimit: '60Gi' } });
  expect(podOf(objects, 'scheduler').spec.volumes[0].persistentVolumeClaim).toEqual({ claimName: 'own' });
});

test.each(['a'.repeat(53), '2026.1'])('the release %s gets names that Kubernetes takes', async (release) => {
  for (const { metadata } of Object.values(await render({}, release)))
    expect(metadata.name).toMatch(/^[a-z][a-z\d-]{0,51}$/);
});

test.each([
  [{ worker: { replica: 3 } }, 'replica'],
  [{ worker: { replicas: -1 } }, 'replicas'],
  [{ scheduler: { replicas: 2 } }, 'replicas'],
  [{ auth: { token: 'short' } }, 'token'],
  [{ auth: { token: TOKEN, existingSecret: 'own' } }, 'not both'],
  [{ redis: { password: 'a/b' } }, 'password'],
  [{ redis: { password: 'a', external: { url: 'redis://own' } } }, 'only one of'],
  [{ config: { provider: {} } }, 'provider'],
  [{ config: { imageCache: '9g' } }, 'worker.imageCache.budget'],
  [{ keda: { enabled: true, minReplicas: 11 } }, 'keda.maxReplicas'],
  [{ ingress: { enabled: true } }, 'ingress.host'],
])('it refuses %j', async (values, words) => {
  await expect(render(values)).rejects.toMatchObject({ stderr: expect.stringContaining(words) });
});
