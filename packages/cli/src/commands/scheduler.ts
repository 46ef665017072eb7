import { Scheduler, Store } from '@evalfarm/scheduler';
import { Service, Site } from '@evalfarm/scheduler/service';
import { createLogger, DEFAULT_PREFIX, describeRedis } from '@evalfarm/shared';
import { parseEndpoint, serveHttp } from '@evalfarm/shared/http';
import { EXIT } from '../exit-codes.ts';
import { keepHeapSmall } from '../heap.ts';
import type { CommonOptions } from '../options.ts';
import { onStopSignals } from '../signals.ts';

interface Options extends CommonOptions {
  redis: string;
  prefix?: string;
  listen: string;
}

export default async function serve({
  store: folder,
  redis: url,
  prefix = DEFAULT_PREFIX,
  listen,
}: Options): Promise<number> {
  keepHeapSmall();
  const endpoint = parseEndpoint(listen, process.env.EVALFARM_TOKEN);
  const redis = describeRedis(url);
  const log = createLogger('info');
  using store = Store.create(folder);
  using _lock = store.locks.holdFarm();
  await using scheduler = await Scheduler.open(store, { url, prefix }, (message) => log.warn(message));
  const service = new Service(store, scheduler, log);
  const { metrics } = service;
  await using site = new Site(store, service);
  using _server = await serveHttp(endpoint, {
    log,
    metrics,
    routes: site.routes,
    trouble: () => service.trouble(),
  });
  log.info({ store: folder, redis, prefix }, 'scheduling');

  // It may stop at any point, as it may be killed at any. The next one goes on from the store.
  await Promise.race([service.serve(), new Promise((resolve) => onStopSignals(resolve))]);
  log.info('stopping; the workers go on with what is enqueued');
  return EXIT.ok;
}
