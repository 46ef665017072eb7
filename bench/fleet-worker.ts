// One worker process of a benchmark's fleet.
import { createLogger, loadConfig } from '@evalfarm/shared';
import { startWorker, WorkerHost } from '@evalfarm/worker';

const { farm, folder, slots } = JSON.parse(process.argv[2] ?? '');
const host = await WorkerHost.open(createLogger('warn'));
await host.prepare();
const worker = startWorker({ farm, host, config: loadConfig(folder), env: {}, slots });
process.on('disconnect', async () => {
  await worker.stop();
  await host.close();
  process.exit();
});
process.send?.('ready');
