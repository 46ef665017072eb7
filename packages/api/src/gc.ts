import { compactIfIdle, type PruneResult, pruneStore, Store } from '@evalfarm/results';
import { SchedulerClient } from '@evalfarm/scheduler';
import { ageMs, createLogger, messageOf, newWorkerId, parseInput } from '@evalfarm/shared';
import { checkOptions } from './check-options.ts';
import { type MessageOptions, type SourceOptions, storeFolderOf } from './options.ts';

export interface GcOptions extends SourceOptions, MessageOptions {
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

const NOTHING_ON_ENGINE = { containers: [], networks: [], volumes: [], images: [] };

/**
 * Removes unused data from the store and the Docker engine. It skips whichever of the two is missing, since a
 * scheduler's machine may have no engine, and a worker's no store. With `server`, it cleans only that one's store.
 */
export async function gc(options: GcOptions = {}): Promise<GcReport> {
  checkOptions('gc', options);
  const { olderThan, dryRun, onMessage, server, token } = options;
  const rules = { ageMs: parseInput(ageMs.optional(), olderThan, '--older-than'), dryRun };
  if (server) return { ...(await new SchedulerClient(server, token).gc(rules)), ...NOTHING_ON_ENGINE };
  const folder = storeFolderOf(options);
  using store = Store.exists(folder) ? Store.open(folder) : undefined;
  const inStore = store ? await pruneStore(store, rules) : { runs: [], artifacts: 0, bytes: 0 };
  if (store && !dryRun) compactIfIdle(store, inStore);

  const { Engine, pruneEngine } = await import('@evalfarm/worker');
  const engine = await Engine.connect(newWorkerId(), createLogger('warn', onMessage, 'message')).catch((error) => {
    onMessage?.(`Containers, volumes and images are left alone. ${messageOf(error)}`);
  });
  const onEngine = engine ? await pruneEngine(engine, rules) : NOTHING_ON_ENGINE;
  return { ...inStore, ...onEngine };
}
