// Drives evalfarm as a user does. Nothing in this folder may import evalfarm's source or the other tests' support.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { realpath, symlink, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { KEY, startModel } from './model.mjs';

export const HERE = dirname(fileURLToPath(import.meta.url));
export const REPOSITORY = join(HERE, '../..');
export const RELEASES = readdirSync(HERE).filter((name) => /^\d+\.\d+\.\d+$/.test(name));
export const STORE_FILE = '.evalfarm/store/evalfarm.db';

const PASSED_ON = ['PATH', 'HOME', 'DOCKER_HOST', 'DOCKER_CONFIG', 'NODE_EXTRA_CA_CERTS'];
const POLL_MS = 50;
/** It only catches a hang. */
const GIVE_UP_MS = 120_000;

/** A file that record.mjs wrote. */
export function recorded(release, name) {
  const bytes = readFileSync(join(HERE, release, 'recorded', name));
  const plain = name.endsWith('.gz') ? gunzipSync(bytes) : bytes;
  return name.includes('.json') ? JSON.parse(plain) : plain;
}

/** Gives the first truthy value of `look`. */
export async function until(what, look) {
  for (const start = performance.now(); performance.now() - start < GIVE_UP_MS; await sleep(POLL_MS)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

export function jsonLines(text) {
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/** Calls `work` with a copy of a release's project that uses the evalfarm in `checkout`, and cleans up afterwards. */
export async function inProject({ release, checkout = REPOSITORY, folder }, work) {
  const model = await startModel();
  const dir = folder ?? (await realpath(mkdtempSync(join(tmpdir(), 'release-'))));
  const project = new Project(release, checkout, dir, model);
  try {
    cpSync(join(HERE, release, 'project'), dir, { recursive: true });
    await project.write('evalfarm.yaml', project.read('evalfarm.yaml').replaceAll('MODEL_URL', model.url));
    mkdirSync(join(dir, 'node_modules'));
    await symlink(checkout, join(dir, 'node_modules/evalfarm'));
    const result = await work(project);
    if (model.badRequests.length > 0) throw new Error(`The model got bad requests:\n${model.badRequests.join('\n')}`);
    return result;
  } finally {
    await project.close();
  }
}

class Project {
  env = { ...Object.fromEntries(PASSED_ON.map((name) => [name, process.env[name]])), EVALFARM_OFFLINE: '1' };
  #running = new Set();

  constructor(release, checkout, dir, model) {
    Object.assign(this, { release, checkout, dir, model });
    this.env.LAB_KEY = KEY;
  }

  path(name) {
    return join(this.dir, name);
  }

  has(name) {
    return existsSync(this.path(name));
  }

  read(name) {
    return readFileSync(this.path(name), 'utf8');
  }

  async write(name, content) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    await writeFile(this.path(name), content);
  }

  /** Puts in the store that the release wrote, and gives the ids of its runs by name. */
  async restoreStore() {
    await this.write(STORE_FILE, recorded(this.release, 'store.db.gz'));
    return recorded(this.release, 'runs.json');
  }

  /** `stdout` and `stderr` grow as it prints, and `ended` gives them with the exit code. */
  spawn(program, args, env = {}) {
    const child = spawn(program, args, {
      cwd: this.dir,
      env: { ...this.env, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const started = { stdout: '', stderr: '', kill: (signal) => child.kill(signal) };
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => {
        started[name] += text;
      });
    started.ended = once(child, 'close')
      .then(([exit]) => ({ exit, stdout: started.stdout, stderr: started.stderr }))
      .finally(() => this.#running.delete(started));
    this.#running.add(started);
    return started;
  }

  /** The arguments are a list, or text with a space between them. */
  start(args, env) {
    const words = Array.isArray(args) ? args : args.split(' ');
    return this.spawn(process.execPath, [join(this.checkout, 'bin/evalfarm'), ...words], env);
  }

  run(args, env) {
    return this.start(args, env).ended;
  }

  /** Runs a command with --json. */
  async json(args, env) {
    const { exit, stdout, stderr } = await this.run(Array.isArray(args) ? [...args, '--json'] : `${args} --json`, env);
    if (!stdout) throw new Error(`evalfarm ${args} exited with ${exit}, and printed no JSON:\n${stderr}`);
    return { exit, json: JSON.parse(stdout) };
  }

  /** Starts a command that takes --listen, and waits until it is healthy. */
  async serve(args, env) {
    const address = `127.0.0.1:${await freePort()}`;
    const server = Object.assign(this.start(`${args} --listen ${address}`, env), { url: `http://${address}` });
    await until(`evalfarm ${args}`, () => {
      if (!this.#running.has(server)) throw new Error(`evalfarm ${args} exited:\n${server.stderr}`);
      return fetch(`${server.url}/healthz`).then(
        ({ ok }) => ok,
        () => false,
      );
    });
    return server;
  }

  /** Gives its URL. */
  async startRedis() {
    const port = await freePort();
    const redis = this.spawn('redis-server', ['--bind', '127.0.0.1', '--port', String(port), '--save', '']);
    await until('Redis', () => redis.stdout.includes('Ready to accept connections'));
    return `redis://127.0.0.1:${port}`;
  }

  /** The text of each file in a .tar.gz, by its path. */
  async unpack(archive) {
    const folder = mkdtempSync(this.path('unpacked-'));
    await writeFile(`${folder}.tgz`, archive);
    const { exit, stderr } = await this.spawn('tar', ['-xzf', `${folder}.tgz`, '-C', folder]).ended;
    if (exit !== 0) throw new Error(stderr);
    const paths = readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name));
    return Object.fromEntries(paths.map((path) => [path.slice(folder.length + 1), readFileSync(path, 'utf8')]));
  }

  async close() {
    const running = [...this.#running];
    for (const one of running) one.kill('SIGKILL');
    await Promise.allSettled(running.map(({ ended }) => ended));
    this.model.close();
    rmSync(this.dir, { recursive: true, force: true });
  }
}
