import { groupBy, imageOfJobName, type Logger, messageOf, type RedisKeys } from '@evalfarm/shared';
import { Job, type Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import { ImageClaims } from './image-claims.ts';
import { jobToFetchFor, preferredJobs, type StandingOf, type WaitingJob } from './image-preference.ts';
import type { ImagePrefetcher } from './image-prefetcher.ts';
import peekScript from './peek-jobs.lua?raw';
import { DELAYED_SCORE_PER_MS } from './queue-watcher.ts';
import takeScript from './take-job.lua?raw';

export interface JobPickerOptions {
  redis: Redis;
  keys: RedisKeys;
  workerId: string;
  slots: number;
  lockMs: number;
  log: Logger;
  prefetcher: ImagePrefetcher;
  /** Those of these image keys whose image the engine has. */
  findOnEngine(images: string[]): Promise<string[]>;
}

/** The queues that the worker may take from now, by name. */
type Consumers = Map<string, Worker>;

interface RunView {
  /** Each claimed image, with whether the claim is this worker's. */
  claims: Map<string, boolean>;
  /** The images that this worker has, or that its trials are fetching. */
  here: Set<string>;
  /** When the worker last took one of the run's jobs. */
  takenAt: number;
}

/** How many jobs are looked at: in all the queues together, and at least in each. */
const WINDOW = { total: 4000, perQueue: 250 };
const MAX_VIEW_AGE_MS = 1000;
const JOBS_PER_TRY = 50;
/** Other workers may get to a job or an image first. After this many tries, the head of the queue will do. */
const MAX_TRIES = 20;

/**
 * Picks jobs by their image, from among the first of each queue. It does nothing until the worker meets a job that names
 * an image, and then only for as long as there are such jobs.
 */
export class JobPicker {
  private readonly claims: ImageClaims;
  private jobs: WaitingJob[] = [];
  private runs = new Map<string, RunView>();
  private viewedAt = 0;
  private isLookingAhead = false;

  constructor(private readonly options: JobPickerOptions) {
    this.claims = new ImageClaims(options.redis, options.keys, options.workerId);
  }

  hasImageJobs(queue: string): boolean {
    return this.jobs.some((job) => job.queue === queue && job.image);
  }

  /**
   * Takes a job when it is the turn of the queue `turn`. That queue decides which run is served, so runs share the worker
   * as they would without images. The job may come from another of the run's queues.
   */
  async take(turn: string, consumers: Consumers, token: string, runningRuns: string[]): Promise<Job | undefined> {
    const own = consumers.get(turn) as Worker;
    if (!this.hasImageJobs(turn) || (await this.hasRetries(own))) {
      const head = await own.getNextJob(token, { block: false });
      if (!head?.priority || !imageOfJobName(head.name)) return head;
      await head.moveToWait(token);
      this.viewedAt = 0;
    }
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const isFresh = performance.now() - this.viewedAt > MAX_VIEW_AGE_MS || this.viewedAt === 0;
      if (isFresh) await this.view(consumers);
      const run = this.runToServe(turn, runningRuns);
      if (!run && isFresh) break;
      const job = run && (await this.takeOfRun(run, turn, consumers, token, isFresh));
      if (job) return job;
      this.viewedAt = 0;
    }
    return own.getNextJob(token, { block: false });
  }

  /** Call this for each job that the worker starts, and dispose of the result when it ends. */
  onStarted(job: Job, consumers: () => Consumers): Disposable | undefined {
    const image = imageOfJobName(job.name);
    if (image) this.runs.get(job.data.run)?.here.add(image);
    const prefetch = this.options.prefetcher.handOver(image);
    if (this.runs.has(job.data.run) && this.jobs.some((one) => one.image)) void this.lookAhead(job.data.run, consumers);
    return prefetch;
  }

  /** A retry has no priority, and goes before all the jobs that have one. */
  private async hasRetries(consumer: Worker): Promise<boolean> {
    const { redis } = this.options;
    const counts = await Promise.all([
      redis.llen(consumer.toKey('wait')),
      redis.zcount(consumer.toKey('delayed'), 0, Date.now() * DELAYED_SCORE_PER_MS),
    ]);
    return counts.some((count) => count > 0);
  }

  /** Of the runs in the queue, the one with the fewest trials on this worker, and then the one that has waited longest. */
  private runToServe(queue: string, runningRuns: string[]): string | undefined {
    const running = groupBy(runningRuns, (run) => [run]);
    const runs = new Set(this.jobs.filter((job) => job.queue === queue).map(({ run }) => run));
    return [...runs]
      .map((run) => ({ run, trials: running.get(run)?.length ?? 0, takenAt: this.runs.get(run)?.takenAt ?? 0 }))
      .sort((a, b) => a.trials - b.trials || a.takenAt - b.takenAt)[0]?.run;
  }

  private async takeOfRun(
    run: string,
    turn: string,
    consumers: Consumers,
    token: string,
    isFresh: boolean,
  ): Promise<Job | undefined> {
    const { redis, lockMs } = this.options;
    const view = this.runs.get(run) as RunView;
    const ofRun = this.jobs.filter((job) => job.run === run && consumers.has(job.queue));
    const choices = ofRun.some(({ image }) => image) ? ofRun : ofRun.filter(({ queue }) => queue === turn);
    const { standing, jobs } = preferredJobs(choices, this.standings(view));
    // A pull costs far more than another look at the queues.
    if (!isFresh && (standing === 'unclaimed' || standing === 'elsewhere')) return undefined;
    if (standing === 'unclaimed' && !(await this.claims.claim(run, jobs[0]?.image as string))) return undefined;

    const tried = jobs.slice(0, JOBS_PER_TRY);
    const pairs = tried.flatMap(({ queue, id }) => [(consumers.get(queue) as Worker).toKey(''), id]);
    const position = (await redis.eval(takeScript, 0, token, lockMs, Date.now(), ...pairs)) as number;
    const taken = tried[position - 1];
    if (!taken) return undefined;
    const gone = new Set(tried.slice(0, position));
    this.jobs = this.jobs.filter((job) => !gone.has(job));
    view.takenAt = performance.now();
    return Job.fromId(consumers.get(taken.queue) as Worker, taken.id);
  }

  private standings({ here, claims }: RunView): StandingOf {
    const { prefetcher } = this.options;
    return (image) => {
      if (image === undefined || here.has(image)) return 'here';
      if (image === prefetcher.next?.image || claims.get(image)) return 'coming';
      return claims.has(image) ? 'elsewhere' : 'unclaimed';
    };
  }

  /** Reads the first jobs of the queues, and who has their images. */
  private async view(consumers: Consumers): Promise<void> {
    const count = Math.max(WINDOW.perQueue, Math.floor(WINDOW.total / consumers.size));
    const jobs = (await Promise.all([...consumers.values()].map((consumer) => this.peek(consumer, count)))).flat();
    const runs = new Map<string, RunView>();
    for (const [run, ofRun] of groupBy(jobs, (job) => [job.run]))
      runs.set(run, await this.viewRun(run, [...new Set(ofRun.flatMap(({ image }) => image ?? []))]));
    [this.jobs, this.runs, this.viewedAt] = [jobs, runs, performance.now()];
  }

  private async peek(consumer: Worker, count: number): Promise<WaitingJob[]> {
    const found = await this.options.redis.eval(
      peekScript,
      1,
      consumer.toKey('prioritized'),
      consumer.toKey(''),
      count,
    );
    return (found as [string, string | null][]).map(([id, name]) => {
      const [, run = '', number] = /^(.*)\.(\d+)-\d+$/.exec(id) ?? [];
      return { queue: consumer.name, id, run, number: Number(number), image: imageOfJobName(name ?? '') };
    });
  }

  private async viewRun(run: string, images: string[]): Promise<RunView> {
    const view = this.runs.get(run) ?? { claims: new Map(), here: new Set(), takenAt: 0 };
    if (images.length === 0) return view;
    const [claims, onEngine] = await Promise.all([this.claims.read(run), this.options.findOnEngine(images)]);
    // An image that is fetched ahead stays `coming`, so that it does not count as work on hand before its turn.
    const had = onEngine.filter((image) => image !== this.options.prefetcher.next?.image);
    await Promise.all(had.filter((image) => !claims.has(image)).map((image) => this.claims.claim(run, image)));
    for (const image of had) view.here.add(image);
    return Object.assign(view, { claims });
  }

  /** Starts to fetch one image ahead, once the trials have theirs. */
  private async lookAhead(run: string, consumers: () => Consumers): Promise<void> {
    const { prefetcher, slots, log } = this.options;
    if (this.isLookingAhead) return;
    this.isLookingAhead = true;
    try {
      await prefetcher.untilIdle();
      // Other workers may have done all the trials of the image that was fetched.
      if (!this.jobs.some(({ image }) => image === prefetcher.next?.image)) prefetcher.cancel();
      for (let tries = 0; tries < MAX_TRIES && !prefetcher.next; tries++) {
        const [view, open] = [this.runs.get(run), consumers()];
        const jobs = this.jobs.filter((job) => job.run === run && open.has(job.queue));
        const next = view && jobToFetchFor(jobs, this.standings(view), slots);
        if (!next?.image || !view) return;
        const isClaimed = await this.claims.claim(run, next.image);
        view.claims.set(next.image, isClaimed);
        const job = isClaimed && (await Job.fromId(open.get(next.queue) as Worker, next.id));
        if (job && !view.here.has(next.image)) prefetcher.start(next.image, job.data);
      }
    } catch (error) {
      log.debug(`could not look ahead: ${messageOf(error)}`);
    } finally {
      this.isLookingAhead = false;
    }
  }
}
