import { resolveModel } from '@evalfarm/models';
import { providerHttpClient, type RunState, Throttle } from '@evalfarm/models/gateway';
import {
  BULK_SOCKET_TIMEOUT_MS,
  type Config,
  connectRedis,
  type Env,
  type FarmAddress,
  listWorkers,
  logOutages,
  messageOf,
  openRedis,
  queueModel,
  RedisKeys,
  type TrialJob,
  type WorkerInfo,
} from '@evalfarm/shared';
import type { Redis } from 'ioredis';
import { Dispatcher, type Slot } from './fleet/dispatcher.ts';
import { Heartbeat } from './fleet/heartbeat.ts';
import { ImagePrefetcher } from './fleet/image-prefetcher.ts';
import { type JobResources, processJob } from './fleet/job.ts';
import { JobPicker } from './fleet/job-picker.ts';
import { type FinishedAttempt, ResultUploader } from './fleet/result-upload.ts';
import { SurveyResponder } from './fleet/survey-responder.ts';
import { CheckThreadPool } from './grading/thread-pool.ts';
import { EngineHealth } from './health.ts';
import type { WorkerHost } from './host.ts';
import { Images } from './images/images.ts';
import { imageFinder } from './images/on-engine.ts';
import type { EngineInfo } from './sandbox/engine-info.ts';
import { WarmContainers } from './sandbox/warm-containers.ts';
import { ASSUMED_BYTES, ServiceMemory } from './services/memory.ts';
import { blobCache } from './trial/blobs.ts';
import { type AttemptResources, runAttempt } from './trial/run-attempt.ts';

export interface WorkerOptions {
  farm: FarmAddress;
  host: WorkerHost;
  config: Config;
  /** Holds the providers' keys. */
  env: Env;
  /** Default: from the engine's cores and memory. */
  slots?: number;
  /** How long the worker keeps its jobs' locks after it stops responding. Default: 30 s. */
  lockMs?: number;
  /** False takes jobs in the order of their queue, so that a benchmark can show what the preference saves. */
  prefersImages?: boolean;
  /** Replaces the real `runAttempt`, so that a benchmark can measure the queue and the store alone. */
  runAttempt?: typeof runAttempt;
}

const DEFAULT_LOCK_MS = 30_000;

export function defaultSlots({ cpus, memoryBytes }: EngineInfo): number {
  return Math.max(1, Math.min(4 * cpus, Math.floor(memoryBytes / ASSUMED_BYTES)));
}

/** Takes trials from a farm's queues until it is drained. */
export class FarmWorker {
  readonly slots: number;
  /** Ended attempts, by their status. */
  readonly attempts = { scored: 0, error: 0, 'cut-off': 0 };
  /** A second connection, for blobs and artifacts. */
  private readonly bulkRedis: Redis;
  private readonly uploader: ResultUploader;
  private readonly resources: AttemptResources;
  private readonly heartbeat: Heartbeat;
  private readonly surveys: SurveyResponder;
  private readonly prefetcher: ImagePrefetcher;
  private readonly dispatcher: Dispatcher;
  private draining: Promise<void> | undefined;

  private constructor(
    private readonly options: WorkerOptions,
    private readonly redis: Redis,
  ) {
    const { farm, host, lockMs = DEFAULT_LOCK_MS } = options;
    const { id, log } = host;
    const keys = new RedisKeys(farm.prefix);
    this.slots = options.slots ?? defaultSlots(host.engine.info);
    this.bulkRedis = connectRedis(farm.url, BULK_SOCKET_TIMEOUT_MS);
    this.uploader = new ResultUploader(this.bulkRedis, keys);
    this.resources = this.createResources(keys);
    const shared = { redis, keys, lockMs, log };
    this.heartbeat = new Heartbeat({
      ...shared,
      id,
      describe: () => this.describe(),
      queues: () => this.dispatcher?.queues ?? [],
      assertCanCallModel: this.resources.routeOf,
    });
    this.surveys = new SurveyResponder(redis, keys, options);
    const { heartbeat, uploader } = this;
    const jobResources: JobResources = {
      ...shared,
      workerId: id,
      heartbeat,
      uploader,
      report: this.resources.report,
      attempt: (job, slot, runState) => this.attempt(job, slot, runState),
      onEnded: ({ status }) => void this.attempts[status]++,
    };
    this.prefetcher = new ImagePrefetcher(host.imageStore, redis, keys, this.resources.blobsOf);
    const { prefetcher, slots } = this;
    const findOnEngine = imageFinder(host.imageStore, host.images);
    this.dispatcher = new Dispatcher({
      ...shared,
      blockingRedis: connectRedis(farm.url),
      picker:
        options.prefersImages === false
          ? undefined
          : new JobPicker({ ...shared, workerId: id, slots, prefetcher, findOnEngine }),
      slots: this.slots,
      usableSlots: () => Math.min(host.engine.load.usableSlots(this.slots), this.resources.serviceMemory.usableSlots),
      acceptsQueue: (queue) => !this.resources.health.problem && !heartbeat.reasonToDecline(queueModel(queue)),
      process: (job, slot) => processJob(job, slot, jobResources),
    });
    logOutages(redis, (message) => log.warn(message));
    host.goneWorkers = async () =>
      redis.status === 'ready' ? (await listWorkers(redis, keys)).gone.map((worker) => worker.id) : [];
  }

  /** Throws if Redis cannot be used. */
  static async join(options: WorkerOptions): Promise<FarmWorker> {
    return new FarmWorker(options, await openRedis(options.farm.url));
  }

  /** How many results are waiting for memory in Redis. */
  get waitingResults(): number {
    return this.uploader.waitingCount;
  }

  describe(): Pick<WorkerInfo, 'state' | 'trouble' | 'slots' | 'running' | 'imageTasks'> {
    const { problem = null } = this.resources.health;
    const state = this.draining ? 'draining' : problem ? 'sick' : 'ready';
    // The first heartbeat goes out before there is a dispatcher.
    const running = this.dispatcher?.runningCount ?? 0;
    return { state, trouble: problem, slots: this.slots, running, imageTasks: this.options.host.imageStore.tasks };
  }

  /** Why the worker is unhealthy, or undefined if it is healthy. */
  unhealthyReason(): string | undefined {
    return this.redis.status === 'ready' ? this.resources.health.problem : 'Redis does not answer';
  }

  /** Finishes the trials under way, and leaves the farm. */
  drain(): Promise<void> {
    this.prefetcher.close();
    this.surveys.close();
    this.draining ??= this.dispatcher.drain().then(async () => {
      this.options.host.goneWorkers = undefined;
      await Promise.all([this.heartbeat.deregister(), this.resources.threads.close(), this.resources.http.destroy()]);
      for (const connection of [this.redis, this.bulkRedis]) connection.disconnect();
    });
    return this.draining;
  }

  /** Puts the running trials back on their queues, and leaves the farm. */
  stop(): Promise<void> {
    const left = this.drain();
    this.dispatcher.requeueAll();
    return left;
  }

  /** The attempt's images stay on the engine until it ends. A pull or build that only it waits for stops then. */
  private async attempt(job: TrialJob, slot: Slot, runState: RunState): Promise<FinishedAttempt> {
    const ended = new AbortController();
    const images = new Images(
      this.options.host.imageStore,
      AbortSignal.any([slot.signal, ended.signal]),
      slot.freeSlotDuring,
    );
    try {
      return await (this.options.runAttempt ?? runAttempt)(job, { ...this.resources, images }, slot, runState);
    } finally {
      ended.abort();
    }
  }

  private createResources(keys: RedisKeys): AttemptResources {
    const { redis } = this;
    const { host, config, env } = this.options;
    const { id: workerId, engine, images, log } = host;
    const throttles = new Map<string, Throttle>();
    return {
      workerId,
      redis,
      keys,
      engine,
      images,
      log,
      warmContainers: new WarmContainers(engine),
      serviceMemory: new ServiceMemory(engine.info.memoryBytes, this.slots),
      health: new EngineHealth(host),
      threads: new CheckThreadPool(),
      http: providerHttpClient(),
      blobsOf: blobCache(this.bulkRedis, keys),
      routeOf: (model) => resolveModel(model, config, env),
      declineModel: (model, reason) => this.heartbeat.declineModel(model, reason),
      throttleOf(model) {
        const throttle =
          throttles.get(model) ?? new Throttle(redis, keys, model, resolveModel(model, config, env).provider, config);
        throttles.set(model, throttle);
        return throttle;
      },
      // Redis runs a connection's commands in order, so each event arrives before its attempt's result.
      report: (event) =>
        redis.xadd(keys.events, '*', 'json', JSON.stringify(event)).catch((error) => log.warn(event, messageOf(error))),
    };
  }
}
