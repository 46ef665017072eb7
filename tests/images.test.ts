import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { expect, test } from 'vitest';
import { until } from './services/process.ts';
import { docker } from './support/docker.ts';
import { startFleet } from './support/fleet.ts';
import { Project } from './support/project.ts';

test('install, setup, users and images', async () => {
  const stamp = `RUN date +%N > /built # ${Date.now()}`;
  const bare = [
    'FROM scratch',
    'COPY --from=0 /usr/bin/dash /bin/sh',
    'COPY --from=0 /bare/ /',
    'COPY --from=0 /accounts/ /etc/',
    'ENV NODE_OPTIONS=--broken GREETING=hi',
  ];
  const copyLibraries = 'RUN mkdir /bare && cp -L --parents $(ldd /usr/bin/dash | grep -o "/[^ ]*") /bare';
  // A user with a supplementary group is started in another way, which must not need the image's programs either.
  const accounts =
    'RUN mkdir /accounts && echo a:x:1000:1000::/home/a: > /accounts/passwd && echo b:x:70:a > /accounts/group';
  const project = new Project({
    'own/Dockerfile': `ARG EVALFARM_SANDBOX\nFROM $EVALFARM_SANDBOX\n${stamp}\nCOPY . /context\n`,
    'own/hidden/answer': '',
    'bare/Dockerfile': ['ARG EVALFARM_SANDBOX', 'FROM $EVALFARM_SANDBOX', copyLibraries, accounts, ...bare].join('\n'),
  });
  const one = (name, more, check, reference = 'true') => ({
    name,
    prompt: 'p',
    checks: { check },
    solutions: { reference },
    ...more,
  });
  project.suite(
    one(
      'built',
      { image: { dockerfile: 'own/Dockerfile' } },
      async ({ exec }) => (await exec('ls /context')).stdout === 'Dockerfile\n',
    ),
    one(
      'bare',
      { image: { dockerfile: 'bare/Dockerfile' } },
      async ({ read }) => (await read('f')) === 'hi --broken\n',
      'echo $GREETING $NODE_OPTIONS > f',
    ),
    one(
      'installed',
      { install: `id -u > /opt/by; echo > gone # ${Date.now()}`, setup: 'cp /opt/by . ; id -u >> by' },
      async ({ exec }) => (await exec('cat by /opt/by; ls gone')).stdout === '0\n1000\n0\n',
      'rm gone',
    ),
    one(
      'service',
      { setup: 'python3 -m http.server 8124 &', grading: 'in-place' },
      async ({ exec }) => (await exec('pgrep -c -x python3; pgrep -c -x sleep')).stdout === '1\n0\n',
      'setsid sleep 1000 &',
    ),
    one(
      'kept',
      { grading: 'in-place', keepProcesses: true, user: 'root' },
      async ({ exec }) => (await exec('cat /etc/mine; pgrep -c -x sleep')).stdout === '0\n1\n',
      'id -u > /etc/mine; sleep 1000 &',
    ),
    one('bad-install', { install: 'echo no such package >&2; false; true' }, () => true),
    one('bad-mcp', { mcpServers: { lost: { command: 'python3 missing.py' } } }, () => true),
    one('no-image', { image: 'evalfarm-none:none' }, () => true),
  );
  const { stderr } = await project.shortenTimers('trialRetry').output('run s -a reference -n 2', { exitCode: 3 });
  const trials = Object.fromEntries((await project.trials()).map((trial) => [trial.test, trial]));
  expect(['built', 'bare', 'installed', 'service', 'kept'].map((name) => [name, trials[name].score])).toEqual(
    ['built', 'bare', 'installed', 'service', 'kept'].map((name) => [name, 1]),
  );
  expect(trials['bad-install'].error).toEqual({
    kind: 'sandbox',
    message: expect.stringContaining('exited with 1: no such package'),
  });
  expect(trials['bad-mcp'].error.message).toMatch(/MCP server "lost" did not start.*missing.py/);
  expect(trials['no-image'].error.message).toContain('no image "evalfarm-none:none"');
  const made = stderr.match(/the image \S+; this happens once/g);
  expect(made).toHaveLength(new Set(made).size);
});

const FROM_DEFAULT = 'ARG EVALFARM_SANDBOX\nFROM $EVALFARM_SANDBOX';
const withImage = (name, more) => ({ name, prompt: 'p', checks: { check: () => true }, ...more });

const BUILDERS = [{ DOCKER_BUILDKIT: '1' }, { DOCKER_BUILDKIT: '0' }];

test.each(BUILDERS)(
  "a build gets the worker's certificates and registries, and the image keeps neither: %o",
  async (builder) => {
    const steps = [
      'SHELL ["/bin/bash", "-euxc"]',
      'ENV npm_config_registry=own',
      'USER 1000',
      // The file is larger than one variable can be.
      `RUN test "$(grep -c BEGIN "$PIP_CERT")" = "$(($(grep -c BEGIN /etc/ssl/certs/ca-certificates.crt) + ${rootCertificates.length}))" \\`,
      `  && printenv PIP_INDEX_URL npm_config_registry no_proxy | tr a-z A-Z > /tmp/seen # ${randomUUID()}`,
    ];
    const project = new Project({
      Dockerfile: [FROM_DEFAULT, ...steps].join('\n'),
      'ca.pem': rootCertificates.join('\n'),
    });
    const check = async ({ exec }) =>
      (await exec('cat /tmp/seen; ls /dev/shm')).stdout === "HTTP://U:IT'S-SECRET@INDEX.INVALID\nOWN\nSECRET.INVALID\n";
    project.suite(withImage('t', { image: { dockerfile: 'Dockerfile' }, checks: { check } }));
    const env = {
      ...builder,
      NODE_EXTRA_CA_CERTS: join(project.dir, 'ca.pem'),
      PIP_INDEX_URL: "http://u:it's-secret@index.invalid",
      npm_config_registry: 'http://secret.invalid',
      no_proxy: 'secret.invalid',
    };
    const { t } = await project.sweep('s -a nop', { env });
    expect(t.score).toBe(1);
    expect(docker('inspect', t.image) + docker('history', '--no-trunc', t.image)).not.toMatch(
      /secret|CERTIFICATE|ca\.pem/,
    );
  },
);

test.each(BUILDERS)(
  'the report shows a failed build once, with the lines of the step that failed: %o',
  async (builder) => {
    const fails = String.raw`RUN seq -f 'line %g' 100 && printf '\033[31mred\033[0m\n10%%\r99%%\n' >&2 && exit 7`;
    const project = new Project({ Dockerfile: `${FROM_DEFAULT}\nRUN echo earlier step\n${fails}\n` });
    project.suite(...['one', 'two'].map((name) => withImage(name, { image: { dockerfile: 'Dockerfile' } })));
    await project.provider();
    const env = { ...builder, PIP_INDEX_URL: 'http://index.invalid' };
    const { stdout } = await project.output('run s -a nop -a builtin -m o/x -n 2', { exitCode: 3, env });
    const markdown = (await project.output('export --format markdown')).stdout;
    for (const report of [stdout, markdown]) {
      expect(report.match(/its build exited with 7/g)).toHaveLength(1);
      expect(report).toMatch(/one, two\W+8 trials/);
      expect(report).toMatch(/(Step 4\/4 ?:|3\/3\]) RUN seq/i);
      for (const line of ['line 1', 'line 50', 'line 100', 'red', '99%'])
        expect(report.split('\n').map((one) => one.trim())).toContain(line);
      expect(report).not.toMatch(/earlier step|\[91m|ftp_proxy|evalfarm-settings|Running in/);
    }
  },
);

test("a cancelled run's build and install stop", async () => {
  const marker = randomUUID();
  const waits = (what) => `sh -c 'sleep 1000; :' ${marker}-${what}`;
  const project = new Project({ Dockerfile: `${FROM_DEFAULT}\nRUN ${waits('build')}\n` });
  project.suite(withImage('a', { image: { dockerfile: 'Dockerfile' } }), withImage('b', { install: waits('install') }));
  const fleet = await startFleet(project);
  await Promise.all([fleet.startWorker(['--slots', '8']), fleet.startScheduler()]);
  const running = () => {
    const processes = execFileSync('ps', ['-eww', '-o', 'args'], { encoding: 'utf8' });
    return ['build', 'install'].filter((what) => processes.includes(`${marker}-${what}`));
  };
  await fleet.submit('s -a nop');
  await until(() => running().length === 2);
  await project.output(`cancel --server ${fleet.server}`);
  await until(() => running().length === 0);
  await until(async () => (await fleet.status()).workers.every(({ imageTasks }) => imageTasks?.length === 0));
});
