// The Docker CLI makes the contexts. Each leads to the machine's engine in another way.
import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createServer } from 'node:tls';
import { expect, test } from 'vitest';
import { runProgram } from './services/engine.ts';
import { onCleanUp, Project } from './support/project.ts';

const ENGINE = process.env.DOCKER_HOST;

/** With no DOCKER_HOST. Its one test builds an image, so that every kind of connection is used. */
function projectWithContexts() {
  const project = new Project();
  project.write({
    'image/Dockerfile': `ARG EVALFARM_SANDBOX\nFROM $EVALFARM_SANDBOX\nCOPY . /context\n# ${project.dir}`,
  });
  const checks = { built: async ({ exec }) => (await exec('ls /context')).stdout === 'Dockerfile\n' };
  project.suite({ name: 't', prompt: 'p', image: { dockerfile: 'image/Dockerfile' }, checks });
  Object.assign(project.env, { DOCKER_HOST: undefined, DOCKER_CONFIG: join(project.dir, 'docker') });
  const run = (program, words) => runProgram(program, words.split(' '), { env: project.env, cwd: project.dir });
  const refusal = async (env) => (await project.output('run s -a nop', { exitCode: 2, env })).stderr;
  return { project, run, refusal };
}

test('DOCKER_HOST comes before DOCKER_CONTEXT, and that before the current context', async () => {
  const { project, run, refusal } = projectWithContexts();
  for (const name of ['current', 'named'])
    await run('docker', `context create ${name} --docker host=unix://${project.dir}/${name}`);
  await run('docker', 'context use current');
  expect(await refusal()).toContain(`at unix://${project.dir}/current (the context "current")`);
  expect(await refusal({ DOCKER_CONTEXT: 'named' })).toContain(`${project.dir}/named (the context "named")`);
  expect(await refusal({ DOCKER_CONTEXT: 'named', DOCKER_HOST: `unix://${project.dir}/host` })).toContain(
    `${project.dir}/host (`,
  );
  expect(await refusal({ DOCKER_CONTEXT: 'lost' })).toContain('There is no Docker context "lost"');
});

test("a context's TLS certificates are used, and the engine's is checked", async () => {
  const { project, run, refusal } = projectWithContexts();
  const subject = '-subj /CN=engine -addext subjectAltName=IP:127.0.0.1';
  await run('openssl', `req -x509 -newkey rsa:2048 -nodes -days 1 ${subject} -keyout key.pem -out cert.pem`);
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => readFileSync(join(project.dir, name)));
  const server = createServer({ cert, key, ca: cert, requestCert: true, allowHalfOpen: true }, (client) => {
    const engine = connect({ path: ENGINE.replace('unix://', ''), allowHalfOpen: true });
    client.on('error', () => engine.destroy()).pipe(engine);
    engine.on('error', () => client.destroy()).pipe(client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanUp(() => server.close());
  const endpoint = `host=tcp://127.0.0.1:${server.address().port},cert=cert.pem,key=key.pem`;
  await run('docker', `context create trusting --docker ${endpoint},ca=cert.pem`);
  await run('docker', `context create wary --docker ${endpoint}`);
  expect((await project.sweep('s -a nop', { env: { DOCKER_CONTEXT: 'trusting' } })).t.score).toBe(1);
  expect(await refusal({ DOCKER_CONTEXT: 'wary' })).toMatch(/self.signed certificate/);
});

test('an ssh address is reached through the ssh program', async () => {
  const { project, run, refusal } = projectWithContexts();
  const ssh = [
    '#!/bin/sh',
    'case "$*" in *"-l ann -p 2222 -- far.invalid docker system dial-stdio") ;; *) echo Permission denied >&2; exit 255 ;; esac',
    `exec docker --host ${ENGINE} system dial-stdio`,
  ];
  project.write({ 'bin/ssh': ssh.join('\n') });
  chmodSync(join(project.dir, 'bin/ssh'), 0o755);
  project.env.PATH = `${project.dir}/bin:${project.env.PATH}`;
  await run('docker', 'context create far --docker host=ssh://ann@far.invalid:2222');
  expect((await project.sweep('s -a nop', { env: { DOCKER_CONTEXT: 'far' } })).t.score).toBe(1);
  expect(await refusal({ DOCKER_HOST: 'ssh://bob@far.invalid' })).toContain(
    'ssh://bob@far.invalid (Permission denied)',
  );
});
