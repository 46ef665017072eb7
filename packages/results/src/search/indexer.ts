// Brings the search index up to date, away from the path that a result takes.
import { setImmediate } from 'node:timers/promises';
import { groupBy, messageOf } from '@evalfarm/shared';
import { isIndexWhole, removeOrphanedIndexes, runRevision } from '../store/search-index/files.ts';
import { stampOf, unindexedTrials } from '../store/search-index/queries.ts';
import { type IndexEntry, IndexWriter } from '../store/search-index/writer.ts';
import type { Store } from '../store/store.ts';
import { causesJson } from './causes.ts';
import { PLACES, passagesOf, textsOfFinished } from './passages.ts';
import { termsOf } from './terms.ts';

export interface IndexingOptions {
  /** Asked after each trial. What was indexed by then is kept. */
  isStopped?(): boolean;
  /** Called after each transaction that leaves some of the run's trials to do. */
  onProgress?(run: string, done: number, total: number): void;
}

/** About two million terms. Each transaction makes a segment, and merging small ones takes most of the time. */
const TERM_BYTES_PER_TRANSACTION = 16_000_000;
const TRIALS_PER_TRANSACTION = 5000;
const MESSAGE_EVERY_MS = 10_000;

function entryOf(store: Store, run: string, number: number): IndexEntry | undefined {
  const texts = textsOfFinished(store, run, number);
  if (!texts) return undefined;
  const byPlace = groupBy(passagesOf(texts), ({ place }) => [place]);
  const terms = PLACES.map((place) => termsOf(byPlace.get(place)?.map(({ text }) => text) ?? []));
  return { number, stamp: stampOf(store, run, number), causes: causesJson(texts), terms };
}

async function indexRun(store: Store, run: string, { isStopped, onProgress }: IndexingOptions): Promise<void> {
  const revision = runRevision(store, run);
  if (revision === undefined || isIndexWhole(store, run)) return;
  using writer = new IndexWriter(store, run);
  const trials = unindexedTrials(store, run);
  let done = 0;
  function* batch(): Generator<IndexEntry> {
    const end = Math.min(trials.length, done + TRIALS_PER_TRANSACTION);
    for (let bytes = 0; done < end && bytes < TERM_BYTES_PER_TRANSACTION && !isStopped?.(); ) {
      const number = trials[done++] as number;
      // The stamp must be of the result that was read, though the trial may be overridden meanwhile.
      const entry = store.readTransaction(() => entryOf(store, run, number));
      for (const terms of entry?.terms ?? []) bytes += terms.length;
      if (entry) yield entry;
    }
  }
  while (done < trials.length) {
    writer.write(batch());
    if (isStopped?.()) return;
    if (done < trials.length) onProgress?.(run, done, trials.length);
    await setImmediate();
  }
  writer.markWhole(revision);
}

/** Does nothing if the store is read-only or another process is indexing it. */
export async function updateIndex(store: Store, runs: string[], options: IndexingOptions = {}): Promise<void> {
  using lock = store.locks.tryLockIndexing();
  if (!lock) return;
  for (const run of runs) if (!options.isStopped?.()) await indexRun(store, run, options);
  removeOrphanedIndexes(store);
}

/** A search is right without the index, so a failure here, such as a full disk, only makes it slower. */
export async function indexForSearch(
  store: Store,
  runs: string[],
  onMessage: (message: string) => void,
): Promise<void> {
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
