import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import { hashOf, packFiles, productPath } from '@evalfarm/shared';
import { defaultImage, type SecondEngine } from './engine.ts';
import { until } from './process.ts';

const PORT = 5000;
const MANIFEST_TYPE = 'application/vnd.docker.distribution.manifest.v2+json';
const TOKEN = 'token';
const UNAUTHORIZED = JSON.stringify({ errors: [{ code: 'UNAUTHORIZED', message: 'authentication required' }] });
const ERROR_CODES: Record<number, string> = { 404: 'MANIFEST_UNKNOWN', 429: 'TOOMANYREQUESTS' };

/** A status to answer with, a connection to break, or an answer that never ends. Undefined serves the request. */
type Mishap = number | 'drop' | 'stall' | undefined;

/**
 * An image registry, with the part of the protocol that a pull needs. Its images share a layer that holds /bin/sh, and
 * each has one of its own, with its name in /name.
 */
export class Registry {
  /** The image of each download of an image's own layer that has ended, which is to say each pull. */
  readonly pulls: string[] = [];
  /** The images with a request that has stalled and is still open. */
  readonly stalled = new Set<string>();
  /** With this, a pull needs a token, which is given only for these passwords and identity tokens. */
  accepted: string[] | undefined;
  /** Each password and identity token that a token was asked with. */
  readonly offered = new Set<string>();
  script: (image: string, part: 'manifest' | 'layer') => Mishap | Promise<Mishap> = () => undefined;
  private readonly folder = mkdtempSync(join(tmpdir(), 'registry-'));
  private readonly server = createServer((request, response) => void this.answer(request, response));
  private readonly blobs = new Map<string, Buffer>();
  private readonly images = new Map<string, { manifest: Buffer; ownLayer: string }>();
  private readonly shell = execFileSync(
    'docker',
    [
      'run',
      '--rm',
      '--network=none',
      defaultImage(),
      'sh',
      '-c',
      'tar -ch --hard-dereference /bin/sh $(ldd /bin/sh | grep -o "/[^ ]*")',
    ],
    { maxBuffer: Number.POSITIVE_INFINITY, stdio: ['ignore', 'pipe', 'ignore'] },
  );
  private readonly shellLayer = gzipSync(this.shell);

  static async start(): Promise<Registry> {
    const registry = new Registry();
    await once(registry.server.listen(join(registry.folder, 'sock')), 'listening');
    chmodSync(registry.folder, 0o755);
    return registry;
  }

  get sharedBytes(): number {
    return this.shell.length;
  }

  nameOf(image: string): string {
    return `127.0.0.1:${PORT}/${image}`;
  }

  /** Returns the name to pull it by. */
  async add(image: string, ownBytes: number): Promise<string> {
    const files = { name: Buffer.from(`${image}\n`), filling: randomBytes(ownBytes - image.length - 1) };
    const own = await packFiles(new Map(Object.entries(files).map(([path, bytes]) => [path, { bytes }])));
    const config = {
      architecture: process.arch === 'x64' ? 'amd64' : process.arch,
      os: 'linux',
      config: {},
      history: ['shell', image].map((step) => ({ created: '2020-01-01T00:00:00Z', created_by: step })),
      rootfs: { type: 'layers', diff_ids: [this.shell, gunzipSync(own)].map((tar) => `sha256:${hashOf(tar)}`) },
    };
    const manifest = {
      schemaVersion: 2,
      mediaType: MANIFEST_TYPE,
      config: this.put('container.image.v1+json', Buffer.from(JSON.stringify(config))),
      layers: [this.shellLayer, own].map((layer) => this.put('image.rootfs.diff.tar.gzip', layer)),
    };
    this.images.set(image, { manifest: Buffer.from(JSON.stringify(manifest)), ownLayer: `sha256:${hashOf(own)}` });
    return this.nameOf(image);
  }

  /** The engine has a loopback of its own. A container there forwards a port of it to this registry's socket. */
  async serve(engine: SecondEngine): Promise<void> {
    const forwarder = readFileSync(productPath('tests/fixtures/forward_port.py'), 'utf8');
    const flags = ['--detach', '--network=host', '--cap-add=NET_ADMIN', `--volume=${this.folder}:/registry`];
    const id = await engine.docker(
      'run',
      ...flags,
      defaultImage(),
      'python3',
      '-c',
      forwarder,
      `${PORT}`,
      '/registry/sock',
    );
    await until(async () => (await engine.docker('logs', id)).includes('listening'));
  }

  close(): void {
    this.server.close().closeAllConnections();
    rmSync(this.folder, { recursive: true, force: true });
  }

  private put(type: string, bytes: Buffer): object {
    const digest = `sha256:${hashOf(bytes)}`;
    this.blobs.set(digest, bytes);
    return { mediaType: `application/vnd.docker.${type}`, size: bytes.length, digest };
  }

  private async giveToken(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const basic = atob(request.headers.authorization?.replace('Basic ', '') ?? '');
    const form = new URLSearchParams(await text(request));
    const secret = form.get('refresh_token') ?? form.get('password') ?? basic.replace(/^.*?:/, '');
    if (secret) this.offered.add(secret);
    if (this.accepted?.includes(secret)) response.end(JSON.stringify({ token: TOKEN, access_token: TOKEN }));
    else response.writeHead(401, { 'content-type': 'application/json' }).end(UNAUTHORIZED);
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url = '', method, headers } = request;
    if (url.startsWith('/token')) return this.giveToken(request, response);
    if (this.accepted && headers.authorization !== `Bearer ${TOKEN}`) {
      const challenge = `Bearer realm="http://127.0.0.1:${PORT}/token",service="registry"`;
      return void response.writeHead(401, { 'www-authenticate': challenge }).end(UNAUTHORIZED);
    }
    if (url === '/v2/') return void response.end('{}');
    const [, name = '', kind, reference = ''] = /^\/v2\/(.+)\/(manifests|blobs)\/(.+)$/.exec(url) ?? [];
    const image = this.images.get(name);
    const part = kind === 'manifests' ? 'manifest' : reference === image?.ownLayer && 'layer';
    const body = kind === 'manifests' ? image?.manifest : this.blobs.get(reference);
    const mishap = (part ? await this.script(name, part) : undefined) ?? (body ? undefined : 404);
    if (mishap === 'drop') return void response.destroy();
    if (mishap === 'stall') {
      this.stalled.add(name);
      if (part === 'layer' && body) trickle(response, body);
      return void response.on('close', () => this.stalled.delete(name));
    }
    if (mishap || !body) {
      const code = ERROR_CODES[mishap ?? 404];
      response.writeHead(mishap ?? 404, { 'content-type': 'application/json' });
      return void response.end(
        code && JSON.stringify({ errors: [{ code, message: code.toLowerCase().replace('_', ' ') }] }),
      );
    }
    if (part === 'layer' && method === 'GET') this.pulls.push(name);
    response.writeHead(200, {
      'content-type': part === 'manifest' ? MANIFEST_TYPE : 'application/octet-stream',
      'content-length': body.length,
      'docker-content-digest': `sha256:${hashOf(body)}`,
    });
    response.end(body);
  }
}

/** Too slow to count as progress. Docker closes the connection of a download that it has stopped only once a byte arrives. */
function trickle(response: ServerResponse, body: Buffer): void {
  let sent = 0;
  response.writeHead(200, { 'content-length': body.length });
  const timer = setInterval(() => response.write(body.subarray(sent, ++sent)), 100);
  response.on('close', () => clearInterval(timer));
}
