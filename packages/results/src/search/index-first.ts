import { messageOf } from '@evalfarm/shared';
import type { Store } from '../store/store.ts';
import { updateIndex } from './indexer.ts';
import { runsToSearch, type SearchQuery } from './search.ts';

const MESSAGE_EVERY_MS = 10_000;

/** A search is right without the index, so a failure here, such as a full disk, only makes it slower. */
export async function indexForSearch(
  store: Store,
  query: SearchQuery,
  onMessage: (message: string) => void,
): Promise<void> {
  const runs = runsToSearch(store, query);
  let quietUntil = 0;
  const onProgress = (run: string, done: number, total: number): void => {
    if (Date.now() < quietUntil) return;
    quietUntil = Date.now() + MESSAGE_EVERY_MS;
    onMessage(`Adding run ${run} to the search index, which is needed once: ${done} of ${total} trials.`);
  };
  await updateIndex(store, runs, { onProgress }).catch((error) =>
    onMessage(`The search index was not updated: ${messageOf(error)}`),
  );
}
