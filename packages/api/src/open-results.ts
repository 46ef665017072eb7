import { type Results, Store, StoreResults } from '@evalfarm/results';
import { SchedulerClient } from '@evalfarm/scheduler';
import { DEFAULT_STORE } from './defaults.ts';
import { type SourceOptions, storeFolderOf } from './options.ts';

export type OpenResults = Results & Disposable & { close(): void };

/** Opens a store to read its results. Call `close` when done. */
export function openStore(folder = DEFAULT_STORE): Results & { close(): void } {
  return openResults({ store: folder });
}

/** Reads the results that a scheduler serves. The default token is EVALFARM_TOKEN. */
export function connect(server: string, token?: string): Results {
  return new SchedulerClient(server, token);
}

/** Reads from the scheduler if the options have a `server`, and otherwise from the store. */
export function openResults(options: SourceOptions = {}): OpenResults {
  const closable = (results: Results, close: () => void): OpenResults =>
    Object.assign(results, { close, [Symbol.dispose]: close });
  if (options.server) return closable(connect(options.server, options.token), () => {});
  const store = Store.open(storeFolderOf(options));
  return closable(new StoreResults(store), () => store[Symbol.dispose]());
}
