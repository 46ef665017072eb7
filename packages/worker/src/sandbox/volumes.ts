import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { bundlePath, type FileSet, hashOf, packFiles, productPath } from '@evalfarm/shared';
import { RUNTIME, RUNTIME_MOUNT } from '../guest/layout.ts';
import type { Image } from './container.ts';
import type { Engine } from './engine.ts';

export const MARKER_SUFFIX = '-ready';

/**
 * Calls `fill` to make the volume, unless it is already complete. A second, empty volume marks it as complete, because
 * looking inside would take a container at each start. Two workers may fill it at once.
 */
export async function ensureVolume({ docker }: Engine, volume: string, fill: () => Promise<void>): Promise<string> {
  const marker = volume + MARKER_SUFFIX;
  const { Volumes } = await docker.listVolumes({ filters: { name: [volume] } });
  if ([volume, marker].every((name) => Volumes?.some(({ Name }) => Name === name))) return volume;
  // Remove a marker whose volume is gone, or it would mark the new volume as complete while it is half filled.
  if (Volumes?.some(({ Name }) => Name === marker)) await docker.getVolume(marker).remove({ force: true });
  await fill();
  await docker.createVolume({ Name: marker });
  return volume;
}

const SCRIPTS = ['relay.cjs', 'bridge.cjs', 'http-bridge.cjs'];

/**
 * The read-only volume that brings the relay into any image. Its Node comes from the default
 * image, because the worker may run on a different OS or CPU than the engine.
 */
export async function ensureRuntimeVolume(engine: Engine, defaultImage: Image): Promise<string> {
  const fillScript = readFileSync(productPath('docker/fill-runtime.sh'), 'utf8');
  const scripts = SCRIPTS.map((name) => ({ name, bytes: readFileSync(bundlePath(name)) }));
  const contents = [defaultImage.id, fillScript, ...scripts.map(({ bytes }) => hashOf(bytes))];
  const volume = `evalfarm-runtime-${hashOf(contents.join()).slice(0, 16)}`;
  return ensureVolume(engine, volume, () => fillRuntimeVolume(engine, defaultImage, volume, fillScript, scripts));
}

async function fillRuntimeVolume(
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
