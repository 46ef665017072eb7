import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { bundlePath, type FileSet, hashOf, packFiles, productPath } from '@evalfarm/shared';
import { RUNTIME, RUNTIME_MOUNT } from '../guest/layout.ts';
import type { Image } from './container.ts';
import type { Engine } from './engine.ts';
import { ensureVolume } from './volume.ts';

const SCRIPTS = ['relay.cjs', 'agent.cjs', 'agent-mcp.cjs', 'bridge.cjs'];

/**
 * The read-only volume that brings the relay and the built-in agent into any image. Its Node comes from the
 * default image, because the worker's own may be for another system than the engine's.
 */
export async function ensureRuntimeVolume(engine: Engine, defaultImage: Image): Promise<string> {
  const fillScript = readFileSync(productPath('docker/fill-runtime.sh'), 'utf8');
  const scripts = SCRIPTS.map((name) => ({ name, bytes: readFileSync(bundlePath(name)) }));
  const contents = [defaultImage.id, fillScript, ...scripts.map(({ bytes }) => hashOf(bytes))];
  const volume = `evalfarm-runtime-${hashOf(contents.join()).slice(0, 16)}`;
  return ensureVolume(engine, volume, () => fill(engine, defaultImage, volume, fillScript, scripts));
}

async function fill(
  engine: Engine,
  defaultImage: Image,
  volume: string,
  fillScript: string,
  scripts: { name: string; bytes: Buffer }[],
): Promise<void> {
  const staging = randomUUID();
  const files: FileSet = new Map(scripts.map(({ name, bytes }) => [`${staging}/${name}`, { bytes }]));
  const container = await engine.create({
    Image: defaultImage.id,
    Entrypoint: ['sh', '-c', fillScript, 'fill', `${RUNTIME_MOUNT}/${staging}`, RUNTIME],
    User: '0:0',
    Tty: true,
    NetworkDisabled: true,
    HostConfig: { Mounts: [{ Type: 'volume', Source: volume, Target: RUNTIME_MOUNT }] },
  });
  try {
    await container.putArchive(await packFiles(files), { path: RUNTIME_MOUNT });
    await container.start();
    const { StatusCode } = await container.wait();
    if (StatusCode !== 0) {
      throw new Error(`filling the runtime volume failed: ${await container.logs({ stdout: true, stderr: true })}`);
    }
  } finally {
    engine.discard(container);
  }
}
