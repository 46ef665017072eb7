import { setTimeout as sleep } from 'node:timers/promises';
import { isStoreFailure, type Run, type Store } from '@evalfarm/results';
import { type FarmAddress, logOutages, messageOf, UserError } from '@evalfarm/shared';
import { BlobServer } from './blob-server.ts';
import { collect } from './collect.ts';
import { EMPTY_FARM_STATS, type FarmStats, readFarmStats } from './farm-stats.ts';
import { Lease } from './lease.ts';
import { LostJobDetector } from './lost-jobs.ts';
import { type MemoryBudget, releaseAbandonedReservations, splitRedisMemory } from './memory-budget.ts';
import { unpublishRun } from './publish.ts';
import { Queues } from './queues.ts';
import { reconcile } from './reconcile.ts';
import { recordResults, type TrialUpdate } from './record.ts';
import { RunDriver, type RunObserver } from './run-driver.ts';

/** The sleep between steps. */
const POLL_MS = { nearEnd: 40, midRun: 200, idle: 100, afterFailure: 1000 };
/** After a step with this many results the scheduler polls less often, since fewer, larger commits are cheaper. */
const LARGE_BATCH = 10;
const STATS_INTERVAL_MS = 100;
const LOST_JOBS_INTERVAL_MS = 1000;
const UNUSED_QUEUES_INTERVAL_MS = 1000;
const RESERVATIONS_INTERVAL_MS = 5000;
/** The scheduler also reconciles whenever it has lost the connection or the lease, and when a run begins or ends. */
const RECONCILE_INTERVAL_MS = 60_000;
const STOP_TIMEOUT_MS = 10_000;
const LEASE_RELEASE_TIMEOUT_MS = 1000;

/** Keeps one store's runs going on one farm: enqueues what is pending, and stores what comes back. */
export class Scheduler {
  stats: FarmStats = EMPTY_FARM_STATS;
  /** The cost of all the model calls that this scheduler has collected. */
  spentUsd = 0;
  private readonly drivers = new Map<string, RunDriver>();
  private readonly dueAt = { reconcile: 0, stats: 0, lostJobs: 0, reservations: 0, unusedQueues: 0 };
  private readonly lostJobs: LostJobDetector;
  private readonly blobServer: BlobServer;
  private lastStepAt = performance.now();
  private lastBatchSize = 0;
  private lastFailure = '';
  private isClosed = false;

  private constructor(
    private readonly store: Store,
    private readonly queues: Queues,
    private readonly lease: Lease,
    private memoryBudget: MemoryBudget,
    private readonly onMessage: (message: string) => void,
  ) {
    this.lostJobs = new LostJobDetector(queues);
    this.blobServer = new BlobServer(store, queues, (message) =>
      onMessage(`Sending a file to a worker failed, and is tried again: ${message}`),
    );
    logOutages(queues.redis, onMessage);
    // After a reconnect, Redis may have lost its latest writes.
    queues.redis.on('ready', () => this.reconcileSoon());
  }

  /** Throws if Redis cannot be used, or another store is using the farm. */
  static async open(store: Store, farm: FarmAddress, onMessage: (message: string) => void): Promise<Scheduler> {
    const queues = await Queues.connect(farm);
    try {
      const lease = new Lease(store, queues);
      await lease.renew();
      for (const name of await queues.redis.smembers(queues.keys.queues)) queues.named(name);
      return new Scheduler(store, queues, lease, await splitRedisMemory(queues), onMessage);
    } catch (error) {
      queues[Symbol.dispose]();
      throw error;
    }
  }

  /** The time since the last step that succeeded. */
  get msSinceLastStep(): number {
    return performance.now() - this.lastStepAt;
  }

  /** Starts to schedule a run, or reloads it from the store if it was added before. Call it only between steps. */
  add(run: Run, observer: RunObserver, patienceMs: number): void {
    this.drivers.set(run.id, new RunDriver(this.store, this.queues, run, observer, patienceMs));
    this.reconcileSoon();
  }

  drives(run: string): boolean {
    return this.drivers.has(run);
  }

  /**
   * Does one pass of collecting and enqueueing, then sleeps briefly if no work is left.
   * A Redis failure is reported, and the next step tries again. A store failure is thrown.
   */
  async step(maySleep = true): Promise<void> {
    try {
      const isBusy = await this.work();
      [this.lastStepAt, this.lastFailure] = [performance.now(), ''];
      if (!isBusy && maySleep) await sleep(this.pollIntervalMs());
    } catch (error) {
      if (isStoreFailure(error)) {
        throw new UserError(
          `The store ${this.store.folder} cannot be written: ${error.message}. Check the space on its disk. ` +
            'No result is taken out of Redis before it is stored.',
        );
      }
      if (error instanceof UserError || this.isClosed) throw error;
      if (messageOf(error) !== this.lastFailure)
        this.onMessage(`Scheduling failed, and is tried again: ${messageOf(error)}`);
      this.lastFailure = messageOf(error);
      this.reconcileSoon();
      await sleep(POLL_MS.afterFailure);
    }
  }

  /** Stops a run's trials, and waits briefly to collect what they had recorded. Call it only between steps. */
  async stop(run: string): Promise<void> {
    await this.removeRun(run);
    const deadline = performance.now() + STOP_TIMEOUT_MS;
    for (;;) {
      this.dueAt.stats = 0;
      await this.step(false);
      if (!this.stats.running.has(run) || performance.now() > deadline) break;
      await sleep(POLL_MS.nearEnd);
    }
    while (!(await this.collect()));
  }

  /** The runs stay open in Redis, so the workers go on with the jobs that are already enqueued. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.isClosed = true;
    this.blobServer.stop();
    if (this.queues.redis.status === 'ready')
      await Promise.race([this.lease.release().catch(() => {}), sleep(LEASE_RELEASE_TIMEOUT_MS, null, { ref: false })]);
    this.queues[Symbol.dispose]();
  }

  /**
   * Polls quickly only near the end of a run, when the next result may be the last.
   * Each step takes CPU from the trials.
   */
  private pollIntervalMs(): number {
    if (this.drivers.size === 0) return POLL_MS.idle;
    const hasBacklog = this.stats.queues.some(({ waiting, running }) => waiting > 0 && running > 0);
    return hasBacklog || this.lastBatchSize >= LARGE_BATCH ? POLL_MS.midRun : POLL_MS.nearEnd;
  }

  /** Returns true if there is more to do right away. */
  private async work(): Promise<boolean> {
    const { queues, drivers } = this;
    if (!(await this.lease.renew())) this.reconcileSoon();
    // Collecting comes first because it frees memory. If something else has filled Redis, the writes below are refused.
    let isBusy = !(await this.collect());
    if (this.isDue('reconcile', RECONCILE_INTERVAL_MS)) await this.reconcile();
    if (this.isDue('reservations', RESERVATIONS_INTERVAL_MS)) await releaseAbandonedReservations(queues);
    if (this.isDue('unusedQueues', UNUSED_QUEUES_INTERVAL_MS)) await queues.closeEmptyExcept(this.unfinishedModels());
    if (this.isDue('lostJobs', LOST_JOBS_INTERVAL_MS)) {
      const lost = await this.lostJobs.removeLostJobs();
      if (lost.length > 0) await this.notifyDrivers(recordResults(this.store, [], lost));
    }

    for (const driver of drivers.values()) {
      const state = await driver.enqueueBatch(this.memoryBudget.jobs / drivers.size);
      if (state === 'over') await this.removeRun(driver.run.id);
      if (state === 'stale') this.reconcileSoon();
      isBusy ||= state !== 'waiting';
    }
    if (this.isDue('stats', STATS_INTERVAL_MS)) {
      const backlog = [...drivers.values()].flatMap(({ producer }) => producer.backlog());
      this.stats = await readFarmStats(queues, backlog);
      for (const driver of drivers.values()) await driver.reportActivity(this.stats);
    }
    return isBusy;
  }

  private async reconcile(): Promise<void> {
    const { store, queues } = this;
    const drivers = [...this.drivers.values()];
    this.memoryBudget = await splitRedisMemory(queues);
    const enqueued = await reconcile(
      store,
      queues,
      drivers.map(({ run }) => run),
    );
    for (const driver of drivers) await driver.syncWithRedis(enqueued.get(driver.run.id) ?? [], this.memoryBudget);
    await this.blobServer.syncWithRedis();
    await queues.announce(this.unfinishedModels().map((model) => queues.of(model)));
    this.dueAt.unusedQueues = 0;
  }

  private unfinishedModels(): (string | null)[] {
    const targets = [...this.drivers.values()].flatMap(({ producer }) => producer.backlog());
    return [...new Set(targets.filter(({ pending }) => pending > 0).map(({ model }) => model))];
  }

  /** Collects one batch. Returns true if nothing is left to collect. */
  private async collect(): Promise<boolean> {
    const { updates, spentUsd, isDrained } = await collect(this.store, this.queues);
    this.spentUsd += spentUsd;
    this.lastBatchSize = updates.length;
    await this.notifyDrivers(updates);
    return isDrained;
  }

  private async notifyDrivers(updates: TrialUpdate[]): Promise<void> {
    for (const [run, driver] of this.drivers)
      await driver.applyUpdates(updates.filter(({ trial }) => trial.run === run));
  }

  private async removeRun(run: string): Promise<void> {
    await unpublishRun(this.queues, run);
    this.drivers.delete(run);
    this.reconcileSoon();
  }

  private reconcileSoon(): void {
    this.dueAt.reconcile = 0;
  }

  private isDue(task: keyof Scheduler['dueAt'], everyMs: number): boolean {
    if (performance.now() < this.dueAt[task]) return false;
    this.dueAt[task] = performance.now() + everyMs;
    return true;
  }
}
