// BuildKit's cache also holds the layers of what it has built and built on, so removing such an image frees nothing by
// itself. The cache is the user's too, so only what is known to be evalfarm's is pruned.
import type Docker from 'dockerode';
import { call, type Messages } from './grpc.ts';

type Records = Messages['DiskUsageResponse']['records'];

const TIMEOUT_MS = 60_000;

/**
 * BuildKit keeps a copy of each context, for a later build that evalfarm never makes. The returned function prunes the
 * copies that have been made since this call, and that no build uses.
 */
export async function watchContextCopies(docker: Docker): Promise<() => Promise<void>> {
  const listCopies = async (): Promise<string[] | undefined> =>
    (await listRecords(docker, ['type==source.local']))?.map(({ id }) => id);
  const before = await listCopies();
  return async () => {
    if (before) await prune(docker, (await listCopies())?.filter((id) => !before.includes(id)) ?? []);
  };
}

/** Calls `removeImages`, and then prunes the layers that only those images had, with what was built on them. */
export async function withCachePruned(docker: Docker, removeImages: () => Promise<void>): Promise<void> {
  const wasShared = new Set((await listRecords(docker))?.filter(({ isShared }) => isShared).map(({ id }) => id));
  await removeImages();
  if (wasShared.size === 0) return;
  const unshared = (await listRecords(docker))?.filter(({ isShared }) => !isShared) ?? [];
  const freed = new Set(unshared.map(({ id }) => id).filter((id) => wasShared.has(id)));
  for (const id of freed)
    for (const record of unshared) if (record.parent === id || record.parents.includes(id)) freed.add(record.id);
  await prune(docker, [...freed]);
}

/** A record is shared while an image has its layer. Undefined if the engine does not tell, as one without BuildKit. */
async function listRecords(docker: Docker, filters: string[] = []): Promise<Records | undefined> {
  let all: Records | undefined;
  await call(docker, 'DiskUsage', { filters }, AbortSignal.timeout(TIMEOUT_MS), ({ records }) => {
    all = records;
  }).catch(() => {});
  return all;
}

/** What this fails to remove is left to the engine's own pruning. */
async function prune(docker: Docker, ids: string[]): Promise<void> {
  // With no filter, all of the cache would go.
  if (ids.length === 0) return;
  const request = { filters: ids.map((id) => `id==${id}`), all: true };
  await call(docker, 'Prune', request, AbortSignal.timeout(TIMEOUT_MS)).catch(() => {});
}
