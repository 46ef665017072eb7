// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are Compose's variables.
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { BlobSet } from '@evalfarm/shared';
import { afterAll, expect, test } from 'vitest';
import { type Composed, loadCompose } from './load.ts';

const root = mkdtempSync(join(tmpdir(), 'evalfarm-compose-'));
afterAll(() => rmSync(root, { recursive: true }));
writeFileSync(join(root, 'outside'), 'A=1');

const GIVEN: Record<string, string> = { SET: 'set', EMPTY: '' };

function load(compose: string, files: Record<string, string> = {}, environment = {}): Promise<Composed> {
  const task = mkdtempSync(join(root, 'task-'));
  const folder = join(task, 'environment');
  for (const [path, text] of Object.entries({ Dockerfile: 'FROM x', 'docker-compose.yaml': compose, ...files })) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  symlinkSync(root, join(task, 'link'));
  const source = { folder: task, blobs: new BlobSet(), variables: (name: string) => GIVEN[name] };
  return loadCompose(folder, { env: {}, ...environment }, source) as Promise<Composed>;
}

const withService = (fields: string): string => `services: { s: { image: x, ${fields} } }`;

test.each([
  ['privileged: true', 'privileged'],
  ['privileged: "${NO:-true}"', 'privileged'],
  ['network_mode: host', 'network_mode'],
  ['network_mode: bridge', 'network_mode'],
  ['network_mode: "container:other"', 'network_mode'],
  ['pid: host', 'pid'],
  ['ipc: host', 'ipc'],
  ['uts: host', 'uts'],
  ['userns_mode: host', 'userns_mode'],
  ['cgroup: host', 'cgroup'],
  ['cap_add: [NET_ADMIN]', 'cap_add'],
  ['devices: [/dev/kvm]', 'devices'],
  ['use_api_socket: true', 'use_api_socket'],
  ['security_opt: ["seccomp:unconfined"]', 'security_opt.0'],
  ['extra_hosts: ["host.docker.internal:host-gateway"]', 'extra_hosts.host.docker.internal'],
  ['volumes: ["/var/run/docker.sock:/var/run/docker.sock"]', 'volumes'],
  ['volumes: ["~/data:/data"]', 'volumes'],
  ['volumes: ["C:\\\\data:/data"]', 'volumes'],
  ['volumes: ["../../outside:/data"]', 'volumes'],
  ['volumes: ["../link/missing:/data"]', 'volumes'],
  ['volumes: [{ type: bind, source: /logs/agent/../../etc, target: /data }]', 'volumes'],
  ['env_file: ../link/outside', 'env_file'],
  ['build: ../..', 'build.context'],
  ['build: { dockerfile: ../../outside }', 'build.dockerfile'],
  ['build: { ssh: [default] }', 'build.ssh'],
])('%s is refused', async (fields, field) => {
  const { message } = await load(withService(fields)).catch((error) => error);
  expect(message).toContain(`docker-compose.yaml: services.s.${field}: `);
  expect(message).toContain('is refused, since it would reach the host');
});

test.each([
  ['volumes: { v: { external: true } }', 'volumes.v.external: is refused'],
  ['volumes: { v: { driver_opts: { o: bind, device: /etc } } }', 'volumes.v.driver_opts: is refused'],
  ['networks: { n: { external: { name: host } } }', 'networks.n.external: is refused'],
  ['networks: { n: { driver: macvlan } }', 'networks.n.driver: is refused'],
  ['include: [other.yaml]', 'include: is not supported'],
  ['services: { main: { privileged: true } }', 'services.main.privileged: is refused'],
  ['services: { main: { read_only: true } }', "services.main.read_only: is not supported for the agent's container"],
  ['services: { s: { command: x } }', 'services.s: needs an image or a build'],
  [withService('imgae: x'), 'services.s: unknown field "imgae"'],
  [withService('network_mode: "service:main"'), 'services.s.network_mode: is not supported'],
  [withService('volumes: ["v:/data"]'), 'services.s.volumes: Unknown volume "v"'],
  [withService('volumes: [".:/.evalfarm"]'), 'is a place that the container needs'],
  [withService('networks: [n]'), 'services.s.networks: Unknown network "n". Known: default'],
  [withService('depends_on: [t]'), 'services.s: Unknown service "t". Known: main, s'],
  [withService('depends_on: [s]'), 'services wait for each other: s → s'],
  [withService('build: nowhere'), 'services.s.build: there is no file ./environment/nowhere/Dockerfile'],
  [withService(`command: "echo 'open"`), 'services.s.command: expected a list, or a command whose quotes are closed'],
  [withService('command: "${NEEDED:?say it}"'), 'needs the variable NEEDED. Pass --env NEEDED'],
  [withService('command: "${OPEN"'), 'services.s.command: a variable is not written as ${NAME}'],
  [withService('healthcheck: { interval: 5 }'), 'services.s.healthcheck.interval: expected a duration'],
])('%s gives an error that names its place', async (compose, message) => {
  await expect(load(compose)).rejects.toThrow(message);
});

// The values below are those that `docker compose config` gives.
test("variables are filled in as Compose does it, and never from the host's", async () => {
  const texts = {
    '$SET/${SET}': 'set/set',
    '$$SET $ 1$': '$SET $ 1$',
    '${EMPTY:-a}|${EMPTY-a}|${NO-a}': 'a||a',
    '${EMPTY:+a}|${EMPTY+a}|${NO+a}': '|a|',
    '${NO:-${NO:-{$SET}}}!': '{set}!',
    '${FROM_FILE}': 'file-set',
    '${PATH}': '',
  };
  const environment = { ...Object.keys(texts), SET: null, HOME: null };
  const { services, warnings } = await load(withService(`environment: ${JSON.stringify(environment)}`), {
    '.env': 'SET=loses\nFROM_FILE=file-$SET',
  });
  expect(services.containers[0]?.env).toEqual({ ...Object.values(texts), SET: 'set' });
  expect(warnings).toEqual([expect.stringContaining('uses ${PATH}, which is empty. To set it, pass --env PATH.')]);
});

test('env files, commands, times and sizes are read as Compose reads them', async () => {
  const env = `# note\n\nexport A = one two # note\nB='$A # kept'\nC="$A\\n\\"\\$A"\nD="two\nlines"\nE=a#b\nF=\nSET\nNO\n`;
  const fields = `env_file: [e, { path: none, required: false }], command: 'a "b c"d ''e\\f'' g\\ h "";dropped', mem_limit: 1.5gb,
    healthcheck: { test: "a | b", interval: 1m30s, timeout: 0s }, ports: ["80:80"], privileged: false, x-note: 1`;
  expect((await load(withService(fields), { e: env })).services.containers).toMatchObject([
    {
      env: { A: 'one two', B: '$A # kept', C: 'one two\n"$A', D: 'two\nlines', E: 'a#b', F: '', SET: 'set' },
      command: ['a', 'b cd', 'e\\f', 'g h', ''],
      limits: { memoryBytes: 1.5 * 2 ** 30 },
      healthcheck: { command: ['/bin/sh', '-c', 'a | b'], intervalMs: 90_000, timeoutMs: undefined },
    },
  ]);
});

test('main is merged with task.toml as Harbor merges it', async () => {
  const compose = `services:
    main: { environment: { A: compose, B: compose, C: $MEMORY }, mem_limit: 100m, networks: [inner] }
    twin: { image: $MAIN_IMAGE_NAME }
    unused: { image: x, profiles: [debug] }
networks: { inner: { internal: true } }`;
  const built = await load(compose, {}, { env: { B: 'task' }, memory_mb: 64 });
  expect(built).toMatchObject({
    env: { A: 'compose', B: 'task', C: '64M' },
    limits: { memoryBytes: 100 * 2 ** 20 },
    services: { offlineNetworks: ['inner'], containers: [{ name: 'twin', image: built.image }] },
  });
  expect((await load(compose, {}, { docker_image: 'prebuilt' })).image).toBe('prebuilt');
});

test('a task gives the same spec wherever its folder is', async () => {
  const compose = withService('volumes: ["./data:/a", "${CONTEXT_DIR}/data/file:/b"]');
  expect(await load(compose, { 'data/file': 'x' })).toEqual(await load(compose, { 'data/file': 'x' }));
});
