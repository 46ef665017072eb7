// A real worker, but for the trial: in its place a stand-in at once returns a score and 10 KB of artifacts.
import { randomBytes } from 'node:crypto';
import { BlobSet, createLogger, DEFAULT_PREFIX, emptyResult, loadConfig } from '@evalfarm/shared';
import { FarmWorker, WorkerHost } from '@evalfarm/worker';

const host = await WorkerHost.open(createLogger('warn'));
const checks = ['first', 'second', 'third', 'fourth'].map((name) => ({ name, weight: 1, score: 1, reason: null }));

await FarmWorker.join({
  farm: { url: process.argv[2] ?? '', prefix: DEFAULT_PREFIX },
  host,
  config: loadConfig(process.cwd()),
  env: {},
  slots: 128,
  async runAttempt({ trial, limits }, { report }) {
    const result = emptyResult(host.id, limits, {
      status: 'scored',
      ended: 'end_turn',
      score: 1,
      passed: true,
      checks,
    });
    await report({ type: 'started', trial, attempt: result.attempt, worker: host.id, at: result.startedAt });
    const artifacts = new BlobSet();
    const [trace, snapshot] = [artifacts.add(randomBytes(5000)), artifacts.add(randomBytes(5000))];
    return { result: { ...result, trace, snapshots: [snapshot], artifactBytes: artifacts.bytes }, artifacts };
  },
});
console.log('joined');
