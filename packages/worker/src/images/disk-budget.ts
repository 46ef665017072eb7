import { setTimeout as sleep } from 'node:timers/promises';
import { formatBytes, type Logger, messageOf } from '@evalfarm/shared';
import type Docker from 'dockerode';
import { isNotFound } from '../sandbox/engine.ts';
import { removeImage, unusedImages } from './cached-images.ts';
import { bytesOf, type Layers, layersOf } from './layers.ts';
import { addTag, leaseTag, namesOf, ownNames } from './tags.ts';

const LEASE_MS = 10 * 60_000;
/** While the images in use keep the cache over its budget, it is looked at again this often. */
const RETRIM_MS = 5000;
const CLOSE_TIMEOUT_MS = 10_000;

/** Keeps the images that evalfarm pulled or built under a size, by removing those that were used longest ago. */
export class DiskBudget {
  private readonly layers = new Map<string, Layers>();
  private readonly releases = new Set<Promise<unknown>>();
  private trimming: Promise<void> = Promise.resolve();
  private nextTrim: Promise<void> | undefined;
  private timer: NodeJS.Timeout | undefined;
  private state: 'unknown' | 'under' | 'over' = 'unknown';
  private wasUsed = false;

  constructor(
    private readonly docker: Docker,
    private readonly budgetBytes: number,
    private readonly log: Logger,
  ) {}

  /** Keeps every worker of the engine from removing one of evalfarm's images, until `signal` aborts. */
  async lease(id: string, signal: AbortSignal): Promise<void> {
    const take = async (): Promise<string> => {
      const tag = leaseTag(Date.now() + LEASE_MS);
      await addTag(this.docker, id, tag);
      return tag;
    };
    let tag = await take();
    this.wasUsed = true;
    void (async () => {
      while (await sleep(LEASE_MS / 3, true, { signal, ref: false }).catch(() => false)) {
        const renewed = await take().catch(() => undefined);
        if (renewed) this.release(tag);
        tag = renewed ?? tag;
      }
      this.release(tag);
    })();
    if (this.state === 'unknown') void this.trim();
  }

  /** Removes unused images until the rest fit. It never throws, and calls that come during one pass share the next. */
  trim(): Promise<void> {
    this.nextTrim ??= this.enqueueTrim(() => {
      this.nextTrim = undefined;
      return this.trimTo(this.budgetBytes);
    });
    return this.nextTrim;
  }

  /** For a disk that is full before the budget is. */
  removeAllUnused(): Promise<void> {
    return this.enqueueTrim(() => this.trimTo(0));
  }

  /** Resolves when the removals that are under way have ended. */
  get settled(): Promise<void> {
    return this.trimming;
  }

  /** Call this once the leases' signals have aborted and the worker's containers are gone. */
  async close(): Promise<void> {
    if (!this.wasUsed) return;
    const closing = Promise.all(this.releases).then(() => (this.state === 'over' ? this.trim() : this.trimming));
    await Promise.race([closing, sleep(CLOSE_TIMEOUT_MS, null, { ref: false })]);
    clearTimeout(this.timer);
  }

  private release(tag: string): void {
    // A lease that cannot be removed expires.
    const release = this.docker
      .getImage(tag)
      .remove()
      .catch(() => {})
      .finally(() => this.releases.delete(release));
    this.releases.add(release);
  }

  private enqueueTrim(trim: () => Promise<void>): Promise<void> {
    this.trimming = this.trimming.then(trim).catch((error) => {
      this.state = 'unknown';
      this.log.debug(`could not trim the image cache: ${messageOf(error)}`);
    });
    return this.trimming;
  }

  private async trimTo(maxBytes: number): Promise<void> {
    clearTimeout(this.timer);
    const images = await this.docker.listImages();
    // This sum counts a shared layer many times, but it needs no further request.
    const roughBytes = images.reduce((sum, image) => sum + (ownNames(image).length > 0 ? image.Size : 0), 0);
    const cached = roughBytes > maxBytes ? await this.removableLayers(images) : new Map<string, Layers>();
    const usedBytes = (): number => bytesOf([...cached.values()]);
    const unused = usedBytes() > maxBytes ? await unusedImages(this.docker, images) : [];
    const removable = unused.filter(({ id }) => cached.get(id)?.size);
    const removeOldest = async (): Promise<void> => {
      for (const { id, name } of removable) {
        if (usedBytes() <= maxBytes) break;
        if (!(await removeImage(this.docker, id))) continue;
        cached.delete(id);
        this.log.info({ image: name }, `removed an image, which leaves ${formatBytes(usedBytes())} of images`);
      }
    };
    if (removable.length > 0) await (await import('./buildkit/cache.ts')).withCachePruned(this.docker, removeOldest);
    this.state = usedBytes() > this.budgetBytes ? 'over' : 'under';
    if (this.state === 'over') this.timer = setTimeout(() => void this.trim(), RETRIM_MS).unref();
  }

  /** The layers of each of evalfarm's images, without those that another image would keep on the disk anyway. */
  private async removableLayers(images: Docker.ImageInfo[]): Promise<Map<string, Layers>> {
    const ids = new Set(images.map(({ Id }) => Id));
    for (const id of this.layers.keys()) if (!ids.has(id)) this.layers.delete(id);
    const own = new Map<string, Layers>();
    const kept = new Set<string>();
    for (const image of images.filter((one) => namesOf(one).length > 0)) {
      const layers = await this.layersOf(image.Id);
      if (ownNames(image).length > 0) own.set(image.Id, layers);
      else for (const key of layers.keys()) kept.add(key);
    }
    return new Map([...own].map(([id, layers]) => [id, new Map([...layers].filter(([key]) => !kept.has(key)))]));
  }

  private async layersOf(id: string): Promise<Layers> {
    try {
      const layers = this.layers.get(id) ?? (await layersOf(this.docker, id));
      this.layers.set(id, layers);
      return layers;
    } catch (error) {
      if (isNotFound(error)) return new Map();
      throw error;
    }
  }
}
