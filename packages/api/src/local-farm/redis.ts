import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { lastLine, messageOf, UserError } from '@evalfarm/shared';
import { splice, startDefaultSandbox, type WorkerHost } from '@evalfarm/worker';

/** A Redis on a Unix socket in a private folder. It keeps nothing on disk, and dies with this process. */
export interface PrivateRedis {
  socket: string;
  description: string;
  /** Resolves when Redis exits, with the last that it printed. */
  exited: Promise<string>;
  stop(): Promise<void>;
}

const REDIS_FLAGS = ['--save', '', '--appendonly', 'no', '--maxmemory-policy', 'noeviction'];
const DEFAULT_IMAGE = 'redis:7-bookworm';
const REDIS_PORT = 6379;

// Runs Redis, and kills it when the shell's stdin closes. That happens however this process dies, even by SIGKILL.
const SUPERVISOR_SCRIPT = `
folder=$1; shift
exec 3<&0
"$@" </dev/null & server=$!
{ read -r _ <&3; kill -9 $server; } >/dev/null 2>&1 &
wait $server
command -p rm -rf "$folder"`;

export async function startPrivateRedis(host: WorkerHost): Promise<PrivateRedis> {
  const program = ['redis-server', 'valkey-server'].find((name) => spawnSync(name, ['--version']).status === 0);
  const folder = mkdtempSync(join(tmpdir(), 'evalfarm-'));
  try {
    return await (program ? startOnHost(program, folder) : startInContainer(host, folder));
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    const cause = program
      ? `${program} did not start`
      : 'Neither redis-server nor valkey-server is on PATH, and Redis did not start in a container';
    throw new UserError(
      `${cause}: ${messageOf(error)}. Install Redis ("apt-get install redis-server", "brew install redis"), or run scripts/setup.`,
    );
  }
}

async function untilUp(isUp: () => boolean | Promise<boolean>, exited: Promise<string>): Promise<void> {
  const failed = exited.then((lastOutput) => Promise.reject(new Error(lastOutput)));
  while (!(await Promise.race([failed, isUp()]))) await sleep(5);
}

/** The socket's file appears a moment before Redis listens on it. */
async function acceptsConnections(socket: string): Promise<boolean> {
  const probe = connect(socket);
  return once(probe, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => probe.destroy());
}

async function startOnHost(program: string, folder: string): Promise<PrivateRedis> {
  const socket = join(folder, 'redis.sock');
  const args = [
    program,
    '--port',
    '0',
    '--unixsocket',
    socket,
    '--dir',
    folder,
    '--loglevel',
    'warning',
    ...REDIS_FLAGS,
  ];
  const shell = spawn('/bin/sh', ['-c', SUPERVISOR_SCRIPT, 'sh', folder, ...args], {
    stdio: ['pipe', 'pipe', 'ignore'],
    env: { PATH: process.env.PATH },
  });
  const exited = text(shell.stdout).then(lastLine);
  await untilUp(() => acceptsConnections(socket), exited);
  return {
    socket,
    exited,
    description: `${program} on PATH`,
    async stop() {
      shell.stdin.destroy();
      await exited;
    },
  };
}

/** Connections are tunnelled through the container's relay, so no port is published, and it works on any engine. */
async function startInContainer(host: WorkerHost, folder: string): Promise<PrivateRedis> {
  const image = process.env.EVALFARM_REDIS_IMAGE || DEFAULT_IMAGE;
  const sandbox = await startDefaultSandbox(host, await host.images.named(image));
  const command = `exec redis-server --bind 127.0.0.1 ${REDIS_FLAGS.map((word) => `'${word}'`).join(' ')}`;
  const exited = sandbox.exec({ command }).then(({ stdout, stderr }) => (stderr || stdout).trim(), messageOf);
  await untilUp(
    () =>
      sandbox.connect(REDIS_PORT).then(
        (probe) => Boolean(probe.destroy()),
        () => false,
      ),
    exited,
  );

  const socket = join(folder, 'redis.sock');
  const server = createServer((client) => {
    client.on('error', () => {});
    sandbox.connect(REDIS_PORT).then(
      (tunnel) => splice(client, tunnel),
      () => client.destroy(),
    );
  });
  await once(server.listen(socket), 'listening');
  return {
    socket,
    exited,
    description: `${image} in a container`,
    async stop() {
      server.close();
      sandbox.close();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
