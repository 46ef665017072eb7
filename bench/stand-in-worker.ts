// Real workers, but for the trial: in its place a stand-in returns a score and 10 KB of artifacts.
// The arguments are the URL of Redis, the number of workers, the slots of each, and the milliseconds that a trial takes.
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { BlobSet, createLogger, DEFAULT_PREFIX, emptyResult, loadConfig } from '@evalfarm/shared';
import { FarmWorker, WorkerHost } from '@evalfarm/worker';

const [url = '', workers, slots, trialMs] = process.argv.slice(2);
const sharedHost = await WorkerHost.open(createLogger('warn'));
const config = loadConfig(process.cwd());
const checks = ['first', 'second', 'third', 'fourth'].map((name) => ({ name, weight: 1, score: 1, reason: null }));

for (let number = 1; number <= Number(workers); number++) {
  const host: WorkerHost = Object.create(sharedHost, { id: { value: `${sharedHost.id}-${number}` } });
  const worker = await FarmWorker.join({
    farm: { url, prefix: DEFAULT_PREFIX },
    host,
    config,
    env: {},
    slots: Number(slots),
    async runAttempt({ trial, limits }, { report }) {
      const result = emptyResult(host.id, limits, {
        status: 'scored',
        ended: 'end_turn',
        score: 1,
        passed: true,
        checks,
      });
      await report({ type: 'started', trial, attempt: result.attempt, worker: host.id, at: result.startedAt });
      if (Number(trialMs) > 0) await sleep(Number(trialMs));
      const artifacts = new BlobSet();
      const [trace, snapshot] = [artifacts.add(randomBytes(5000)), artifacts.add(randomBytes(5000))];
      return { result: { ...result, trace, snapshots: [snapshot], artifactBytes: artifacts.bytes }, artifacts };
    },
  });
  // A stand-in grades nothing, and hundreds of idle check threads would not fit in one process.
  await Reflect.get(worker, 'resources').threads.close();
}
console.log('joined');
