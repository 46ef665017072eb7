import type { Engine } from './engine.ts';

export const MARKER_SUFFIX = '-ready';

/**
 * Has `fill` make the volume, unless it is already whole. A second, empty volume marks it as that, because looking
 * inside would cost a container at each start. Two workers may fill it at once.
 */
export async function ensureVolume({ docker }: Engine, volume: string, fill: () => Promise<void>): Promise<string> {
  const marker = volume + MARKER_SUFFIX;
  const { Volumes } = await docker.listVolumes({ filters: { name: [volume] } });
  if ([volume, marker].every((name) => Volumes?.some(({ Name }) => Name === name))) return volume;
  // A marker that outlived its volume must not vouch for one that is half filled.
  if (Volumes?.some(({ Name }) => Name === marker)) await docker.getVolume(marker).remove({ force: true });
  await fill();
  await docker.createVolume({ Name: marker });
  return volume;
}
