import type { RedisKeys } from '@evalfarm/shared';
import type { Redis } from 'ioredis';
import claimScript from './claim-image.lua?raw';

/** The scheduler removes the claims when it closes the run. This is for one that is written just after that. */
const KEEP_MS = 24 * 60 * 60_000;

/**
 * Which worker has, or is fetching, each of a run's images. A claim only steers other workers to other images: it never
 * keeps one from a trial, and it ends with its worker's heartbeat.
 */
export class ImageClaims {
  constructor(
    private readonly redis: Redis,
    private readonly keys: RedisKeys,
    private readonly workerId: string,
  ) {}

  /** The claimed images, each with whether the claim is this worker's. */
  async read(run: string): Promise<Map<string, boolean>> {
    const claims = Object.entries(await this.redis.hgetall(this.keys.imageClaims(run)));
    const workers = [...new Set(claims.map(([, worker]) => worker))];
    const beats = workers.length > 0 ? await this.redis.mget(workers.map((worker) => this.keys.alive(worker))) : [];
    const live = new Set(workers.filter((_, index) => beats[index]));
    return new Map(claims.flatMap(([image, worker]) => (live.has(worker) ? [[image, worker === this.workerId]] : [])));
  }

  /** Returns false if another worker has claimed the image. */
  async claim(run: string, image: string): Promise<boolean> {
    const { redis, keys, workerId } = this;
    const holder = await redis.eval(claimScript, 1, keys.imageClaims(run), image, workerId, keys.alive(''), KEEP_MS);
    return holder === workerId;
  }
}
