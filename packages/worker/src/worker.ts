import { randomUUID } from 'node:crypto';
import {
  type AttemptResult,
  type Config,
  connectRedis,
  type Env,
  type FarmAddress,
  GiB,
  jobSchema,
  messageOf,
  NO_USAGE,
  queueModel,
  RedisKeys,
  resolveModel,
  type TrialJob,
} from '@evalfarm/shared';
import type { Job } from 'bullmq';
import { EnvHttpProxyAgent } from 'undici';
import { Dispatcher } from './dispatcher.ts';
import { paceCall } from './gateway/pace.ts';
import { Upstream } from './gateway/upstream.ts';
import { CheckThreads } from './grading/threads.ts';
import type { WorkerHost } from './host.ts';
import type { EngineFacts } from './sandbox/engine.ts';
import { blobSource } from './trial/blobs.ts';
import { type AttemptServices, runAttempt } from './trial/run-attempt.ts';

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
export function startWorker({ farm, host, config, env, slots }: WorkerOptions): {
  slots: number;
  stop(): Promise<void>;
} {
  const { engine, images, log } = host;
  const redis = connectRedis(farm.url);
  const keys = new RedisKeys(farm.prefix);
  // The agent's clock bounds a call, so the client sets no limit of its own.
  const http = new EnvHttpProxyAgent({ headersTimeout: 0, bodyTimeout: 0 });
  const services: AttemptServices = {
    workerId: host.id,
    engine,
    images,
    log,
    threads: new CheckThreads(),
    blobsOf: blobSource(redis, keys),
    upstreamOf(model) {
      const route = resolveModel(model, config, env);
      return new Upstream(route, http, () => paceCall(redis, keys, route.provider));
    },
    // Redis keeps a connection's order, so each event arrives before its attempt's result.
    report: (event) =>
      void redis
        .xadd(keys.events, '*', 'json', JSON.stringify(event))
        .catch((error) => log.warn(event, messageOf(error))),
  };

  function canServe(queue: string): boolean {
    const model = queueModel(queue);
    try {
      return model === null || Boolean(resolveModel(model, config, env));
    } catch {
      return false;
    }
  }

  async function process(queued: Job, signal: AbortSignal): Promise<AttemptResult> {
    const job = jobSchema.parse(queued.data);
    if (queued.deferredFailure) return abandoned(job, host.id);
    const { result, artifacts } = await runAttempt(job, services, signal);
    if (!signal.aborted) await redis.hset(keys.artifacts(result.attempt), artifacts);
    return result;
  }

  const slotCount = slots ?? defaultSlots(engine.facts);
  const dispatcher = new Dispatcher({ redis, keys, slots: slotCount, log, canServe, process });
  return {
    slots: slotCount,
    async stop() {
      await dispatcher.stop();
      await Promise.all([services.threads.close(), http.destroy(), redis.quit()]);
    },
  };
}

function abandoned({ limits }: TrialJob, worker: string): AttemptResult {
  return {
    attempt: randomUUID(),
    worker,
    startedAt: Date.now(),
    durationMs: 0,
    outcome: { status: 'error', kind: 'worker', message: 'each worker that took this trial died', retryable: false },
    notes: [],
    turns: 0,
    usage: NO_USAGE,
    scripted: false,
    limits,
    snapshots: [],
    artifactBytes: 0,
  };
}
