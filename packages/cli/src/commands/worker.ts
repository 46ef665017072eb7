import { setTimeout as sleep } from 'node:timers/promises';
import {
  createLogger,
  DEFAULT_PREFIX,
  describeRedis,
  durationMs,
  type Logger,
  loadConfig,
  loadPrices,
  messageOf,
  parseInput,
} from '@evalfarm/shared';
import { parseEndpoint, serveHttp } from '@evalfarm/shared/http';
import { FarmWorker, WorkerHost } from '@evalfarm/worker';
import { workerMetrics } from '@evalfarm/worker/metrics';
import { EXIT } from '../exit-codes.ts';
import { keepHeapSmall } from '../heap.ts';
import { onStopSignals } from '../signals.ts';

interface Options {
  redis: string;
  prefix?: string;
  slots?: number;
  listen?: string;
  lock?: string;
}

/** Handing trials back needs Redis. Without it, their locks run out. */
const HAND_BACK_MS = 10_000;
const lockInput = durationMs.refine((ms) => ms >= 3000, 'expected at least "3s"').optional();

export default async function work({
  redis: url,
  prefix = DEFAULT_PREFIX,
  slots,
  listen,
  lock,
}: Options): Promise<number> {
  keepHeapSmall();
  const endpoint = listen === undefined ? undefined : parseEndpoint(listen, process.env.EVALFARM_TOKEN);
  const [redis, lockMs, config] = [
    describeRedis(url),
    parseInput(lockInput, lock, '--lock'),
    loadConfig(process.cwd()),
  ];
  const host = await WorkerHost.open(createLogger('info'));
  const { log } = host;
  try {
    await Promise.all([host.prepare(), loadPrices()]);
    const worker = await FarmWorker.join({ farm: { url, prefix }, host, config, env: process.env, slots, lockMs });
    const left = untilToldToLeave(worker, log);
    try {
      using _server =
        endpoint &&
        (await serveHttp(endpoint, { log, metrics: workerMetrics(worker), trouble: () => worker.trouble() }));
      log.info({ redis, prefix, slots: worker.slots }, 'joined');
      await left;
    } catch (error) {
      await worker.stop();
      throw error;
    }
  } finally {
    await host.close().catch((error) => log.warn(`containers may be left on the engine: ${messageOf(error)}`));
  }
  log.info('left');
  return EXIT.ok;
}

function untilToldToLeave(worker: FarmWorker, log: Logger): Promise<void> {
  return new Promise((resolve, reject) => {
    onStopSignals((count) => {
      log.info(count === 1 ? 'draining; signal again to hand the trials back' : 'handing the trials back');
      const leaving = count === 1 ? worker.drain() : Promise.race([worker.stop(), sleep(HAND_BACK_MS)]);
      leaving.then(resolve, reject);
    });
  });
}
