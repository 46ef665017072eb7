// The entry point of the thread that background-indexer.ts starts. It ends when the index has caught up.
import { workerData } from 'node:worker_threads';
import { searchRuns } from '../store/run-names.ts';
import { Store } from '../store/store.ts';
import { updateIndex } from './indexer.ts';

const { folder, stop }: { folder: string; stop: Int32Array } = workerData;
using store = Store.open(folder);
await updateIndex(store, searchRuns(store, {}), { isStopped: () => Atomics.load(stop, 0) > 0 });
