// Not imported from the API's index, so that a worker does not load the store's and the scheduler's code into memory.
import { startWorker, type WorkerOptions } from '@evalfarm/api/worker';
import type { Flags } from '../options.ts';
import { keepHeapSmall, onStopSignals, writeLog } from '../process.ts';

export default async function workerCommand(flags: Flags<WorkerOptions>): Promise<void> {
  keepHeapSmall();
  const worker = await startWorker({ ...flags, onLog: writeLog });
  await new Promise((resolve, reject) => {
    onStopSignals((count) => (count === 1 ? worker.drain() : worker.stop()).then(resolve, reject));
  });
}
