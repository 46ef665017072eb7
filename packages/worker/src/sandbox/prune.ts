import { removeImage, unusedImages } from '../images/cached-images.ts';
import type { Engine } from './engine.ts';
import { MARKER_SUFFIX } from './volumes.ts';

/** The names of what was removed. */
export type Pruned = Record<'containers' | 'networks' | 'volumes' | 'images', string[]>;

/** No install takes longer, so a volume that is incomplete at this age will stay so. */
const MAX_FILL_MS = 60 * 60_000;

/**
 * Removes orphaned containers, networks and volumes and, given an age, older cached volumes and images that no container uses.
 * A worker makes those again when it needs them.
 */
export async function pruneEngine(
  engine: Engine,
  { ageMs = Number.POSITIVE_INFINITY, dryRun }: { ageMs?: number; dryRun?: boolean },
): Promise<Pruned> {
  const { docker } = engine;
  /** Returns the names that were removed. */
  async function removeEach(names: string[], remove: (name: string) => Promise<unknown>): Promise<string[]> {
    const removed: string[] = [];
    for (const name of names) {
      try {
        if (!dryRun) await remove(name);
        removed.push(name);
      } catch {
        // The engine refuses to remove what is in use.
      }
    }
    return removed;
  }
  const ofGroups = await (dryRun ? engine.groups.orphans() : engine.groups.reap());
  const containers = await removeEach(await engine.orphans({ ageMs }), (name) =>
    docker.getContainer(name).remove({ force: true, v: true }),
  );
  const volumes = await removeEach(await unusedVolumes(engine, ageMs), async (name) => {
    await docker.getVolume(name).remove();
    await docker.getVolume(name + MARKER_SUFFIX).remove({ force: true });
  });
  return {
    containers: [...new Set([...ofGroups.containers, ...containers])],
    networks: ofGroups.networks,
    volumes: [...ofGroups.volumes, ...volumes],
    images: await removeOldImages(engine, ageMs, dryRun),
  };
}

/**
 * Unused volumes that are older than `ageMs`, were never completed, or hold a runtime that a newer one has replaced.
 */
async function unusedVolumes({ docker }: Engine, ageMs: number): Promise<string[]> {
  const list = async (filters: object): Promise<{ Name: string; CreatedAt?: string }[]> =>
    (await docker.listVolumes({ filters: { name: ['evalfarm-'], ...filters } })).Volumes ?? [];
  const all = await list({});
  const unused = new Set((await list({ dangling: ['true'] })).map(({ Name }) => Name));
  const volumes = all
    .filter(({ Name }) => /^evalfarm-(runtime|agent)-.*[\da-f]{12}$/.test(Name))
    .map(({ Name: name, CreatedAt = '' }) => {
      const marker = all.find(({ Name }) => Name === name + MARKER_SUFFIX);
      return { name, isComplete: Boolean(marker), ageMs: Date.now() - Date.parse(marker?.CreatedAt ?? CreatedAt) };
    })
    .sort((a, b) => a.ageMs - b.ageMs);
  const replaced = volumes
    .filter(({ name, isComplete }) => isComplete && name.startsWith('evalfarm-runtime-'))
    .slice(1);
  return volumes
    .filter(
      (one) =>
        unused.has(one.name) &&
        (one.ageMs > ageMs || (one.isComplete ? replaced.includes(one) : one.ageMs > MAX_FILL_MS)),
    )
    .map(({ name }) => name);
}

async function removeOldImages({ docker }: Engine, ageMs: number, dryRun: boolean | undefined): Promise<string[]> {
  if (ageMs === Number.POSITIVE_INFINITY) return [];
  const removed: string[] = [];
  const old = (await unusedImages(docker, await docker.listImages())).filter(
    ({ usedAt }) => Date.now() - usedAt > ageMs,
  );
  if (dryRun || old.length === 0) return old.map(({ name }) => name);
  const { withCachePruned } = await import('../images/buildkit/cache.ts');
  await withCachePruned(docker, async () => {
    for (const { id, name } of old) if (await removeImage(docker, id)) removed.push(name);
  });
  return removed;
}
