import { type PruneResult, pruneStore, Store } from '@evalfarm/results';
import { ageMs, createLogger, messageOf, newWorkerId, parseInput } from '@evalfarm/shared';
import { checkOptions } from './check-options.ts';
import { type FolderOptions, type MessageOptions, storeFolderOf } from './options.ts';

export interface GcOptions extends FolderOptions, MessageOptions {
  /** Also removes the runs, cached images and cached agents that are older than this, such as "30d". */
  olderThan?: string;
  dryRun?: boolean;
}

export interface GcReport extends PruneResult {
  containers: string[];
  networks: string[];
  volumes: string[];
  images: string[];
}

/**
 * Removes unused data from the store and the Docker engine. It skips whichever of the two is missing, since a
 * scheduler's machine may have no engine, and a worker's no store.
 */
export async function gc(options: GcOptions = {}): Promise<GcReport> {
  checkOptions('gc', options);
  const { olderThan, dryRun, onMessage } = options;
  const rules = { ageMs: parseInput(ageMs.optional(), olderThan, '--older-than'), dryRun };
  const folder = storeFolderOf(options);
  using store = Store.exists(folder) ? Store.open(folder) : undefined;
  const inStore = store ? pruneStore(store, rules) : { runs: [], artifacts: 0, bytes: 0 };

  const { Engine, pruneEngine } = await import('@evalfarm/worker');
  const engine = await Engine.connect(newWorkerId(), createLogger('warn', onMessage, 'message')).catch((error) => {
    onMessage?.(`Containers, volumes and images are left alone. ${messageOf(error)}`);
  });
  const onEngine = engine
    ? await pruneEngine(engine, rules)
    : { containers: [], networks: [], volumes: [], images: [] };
  return { ...inStore, ...onEngine };
}
