import {
  type AttemptResult,
  type Config,
  connectRedis,
  type Env,
  emptyResult,
  type FarmAddress,
  GiB,
  jobSchema,
  messageOf,
  queueModel,
  RedisKeys,
  resolveModel,
} from '@evalfarm/shared';
import type { Job } from 'bullmq';
import type { Redis } from 'ioredis';
import { EnvHttpProxyAgent } from 'undici';
import { Dispatcher, type Slot } from './dispatcher.ts';
import { CheckThreads } from './grading/threads.ts';
import type { WorkerHost } from './host.ts';
import { RunGate } from './limits/run-gate.ts';
import { Throttle } from './limits/throttle.ts';
import type { EngineFacts } from './sandbox/engine.ts';
import { blobSource } from './trial/blobs.ts';
import { type AttemptServices, outcomeOf, runAttempt } from './trial/run-attempt.ts';

export interface WorkerOptions {
  farm: FarmAddress;
  host: WorkerHost;
  config: Config;
  /** Holds the providers' keys. */
  env: Env;
  /** Default: from the engine's cores and memory. */
  slots?: number;
}

export function defaultSlots({ cpus, memoryBytes }: EngineFacts): number {
  return Math.max(1, Math.min(4 * cpus, Math.floor(memoryBytes / GiB)));
}

/** Takes trials from the farm's queues until `stop` hands back those under way. */
export function startWorker(options: WorkerOptions): { stop(): Promise<void> } {
  const { farm, host, slots = defaultSlots(host.engine.facts) } = options;
  const redis = connectRedis(farm.url);
  const keys = new RedisKeys(farm.prefix);
  const services = createServices(options, redis, keys);

  function canServe(queue: string): boolean {
    const model = queueModel(queue);
    try {
      return model === null || Boolean(services.routeOf(model));
    } catch {
      return false;
    }
  }

  async function process(queued: Job, slot: Slot): Promise<AttemptResult> {
    const job = jobSchema.parse(queued.data);
    if (queued.deferredFailure) {
      const message = 'each worker that took this trial died';
      return emptyResult(host.id, job.limits, { status: 'error', kind: 'worker', message, retryable: false });
    }
    const gate = new RunGate(redis, keys, job.run, job.model?.id ?? '');
    const objection = job.model && (await gate.objection());
    if (objection) return emptyResult(host.id, job.limits, outcomeOf(objection, false));
    const { result, artifacts } = await runAttempt(job, services, slot, gate);
    if (!slot.signal.aborted) await redis.hset(keys.artifacts(result.attempt), artifacts);
    return result;
  }

  const dispatcher = new Dispatcher({ redis, keys, slots, log: host.log, canServe, process });
  return {
    async stop() {
      await dispatcher.stop();
      await Promise.all([services.threads.close(), services.http.destroy(), redis.quit()]);
    },
  };
}

function createServices({ host, config, env }: WorkerOptions, redis: Redis, keys: RedisKeys): AttemptServices {
  const { id: workerId, engine, images, log } = host;
  const throttles = new Map<string, Throttle>();
  return {
    workerId,
    engine,
    images,
    log,
    threads: new CheckThreads(),
    // The agent's clock bounds a call, so the client sets no limit of its own.
    http: new EnvHttpProxyAgent({ headersTimeout: 0, bodyTimeout: 0 }),
    blobsOf: blobSource(redis, keys),
    routeOf: (model) => resolveModel(model, config, env),
    throttleOf(model) {
      const throttle =
        throttles.get(model) ?? new Throttle(redis, keys, model, resolveModel(model, config, env).provider, config);
      throttles.set(model, throttle);
      return throttle;
    },
    // Redis keeps a connection's order, so each event arrives before its attempt's result.
    report: (event) =>
      void redis
        .xadd(keys.events, '*', 'json', JSON.stringify(event))
        .catch((error) => log.warn(event, messageOf(error))),
  };
}
