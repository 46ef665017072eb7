import { setTimeout as sleep } from 'node:timers/promises';
import { loadPrices } from '@evalfarm/models';
import {
  createLogger,
  DEFAULT_PREFIX,
  describeRedis,
  durationMs,
  loadConfig,
  messageOf,
  parseInput,
} from '@evalfarm/shared';
import { checkOptions } from './check-options.ts';
import { cwdOf, type FolderOptions, type ImageCacheOption, imageCacheBytesOf, type LogOptions } from './options.ts';

export interface WorkerOptions extends Pick<FolderOptions, 'cwd'>, LogOptions, ImageCacheOption {
  redis: string;
  prefix?: string;
  /** How many trials run at once. Default: from the engine's cores and memory. */
  slots?: number;
  /** HOST:PORT for /metrics and /healthz. */
  listen?: string;
  /** The token that /metrics requires. Default: EVALFARM_TOKEN. */
  token?: string;
  /** How long the worker may be silent before its trials go to other workers. Default "30s". */
  lock?: string;
}

/** Both methods resolve once the worker's containers are gone. Calling `stop` during `drain` cuts the drain short. */
export interface RunningWorker {
  /** Finishes the trials under way, and leaves the farm. */
  drain(): Promise<void>;
  /** Hands the trials under way back to their queues, and leaves the farm. */
  stop(): Promise<void>;
}

/**
 * How long a worker waits to hand its trials back and to leave the farm. That needs Redis; if Redis is down, the jobs'
 * locks and the worker's heartbeat expire instead.
 */
const LEAVE_TIMEOUT_MS = 10_000;
const DRAIN_POLL_MS = 1000;
const lockSchema = durationMs.refine((ms) => ms >= 3000, 'expected at least "3s"').optional();

/** Joins a fleet, and runs its trials on this machine's engine. */
export async function startWorker(options: WorkerOptions): Promise<RunningWorker> {
  checkOptions('startWorker', options, 'redis');
  const { redis: url, prefix = DEFAULT_PREFIX, slots, listen, token = process.env.EVALFARM_TOKEN } = options;
  const [{ FarmWorker, WorkerHost }, { workerMetrics }, { parseEndpoint, serveHttp }] = await Promise.all([
    import('@evalfarm/worker'),
    import('@evalfarm/worker/metrics'),
    import('@evalfarm/shared/http'),
  ]);
  const endpoint = listen === undefined ? undefined : parseEndpoint(listen, token);
  const redis = describeRedis(url);
  const lockMs = parseInput(lockSchema, options.lock, '--lock');
  const config = loadConfig(cwdOf(options));
  const imageCacheBytes = imageCacheBytesOf(options) ?? config.imageCache;

  const host = await WorkerHost.open(createLogger('info', options.onLog), { imageCacheBytes });
  const { log } = host;
  const closeHost = (): Promise<void> =>
    host.close().catch((error) => log.warn(`containers may be left on the engine: ${messageOf(error)}`));
  try {
    await Promise.all([host.prepare(), loadPrices()]);
    const worker = await FarmWorker.join({ farm: { url, prefix }, host, config, env: process.env, slots, lockMs });
    const server =
      endpoint &&
      (await serveHttp(endpoint, {
        log,
        metrics: workerMetrics(worker),
        unhealthyReason: () => worker.unhealthyReason(),
      }).catch((error) => worker.stop().then(() => Promise.reject(error))));
    let closed: Promise<void> | undefined;
    const close = (): Promise<void> => {
      server?.[Symbol.dispose]();
      closed ??= closeHost().then(() => log.info('left'));
      return closed;
    };
    const leaveTimeout = (): Promise<void> => sleep(LEAVE_TIMEOUT_MS, undefined, { ref: false });
    const untilIdle = async (): Promise<void> => {
      while (worker.describe().running > 0) await sleep(DRAIN_POLL_MS, undefined, { ref: false });
    };
    log.info({ redis, prefix, slots: worker.slots }, 'joined');
    return {
      drain() {
        log.info('draining; signal again to hand the trials back');
        return Promise.race([worker.drain(), untilIdle().then(leaveTimeout)]).finally(close);
      },
      stop() {
        log.info('handing the trials back');
        return Promise.race([worker.stop(), leaveTimeout()]).finally(close);
      },
    };
  } catch (error) {
    await closeHost();
    throw error;
  }
}
