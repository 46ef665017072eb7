// A real worker that takes jobs in the order of their queue, whatever their image.
import { createLogger, DEFAULT_PREFIX, loadConfig } from '@evalfarm/shared';
import { FarmWorker, WorkerHost } from '@evalfarm/worker';

const [url = '', slots, imageCacheBytes] = process.argv.slice(2);
const host = await WorkerHost.open(createLogger('warn'), { imageCacheBytes: Number(imageCacheBytes) });
await host.prepare();
const worker = await FarmWorker.join({
  farm: { url, prefix: DEFAULT_PREFIX },
  host,
  config: loadConfig(process.cwd()),
  env: {},
  slots: Number(slots),
  prefersImages: false,
});
process.on('SIGINT', () => {});
process.on('SIGTERM', async () => {
  await worker.stop();
  await host.close();
  process.exit();
});
console.log('joined');
