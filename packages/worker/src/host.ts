import { setMaxListeners } from 'node:events';
import { DEFAULT_IMAGE_CACHE_BYTES, type Logger, messageOf, newWorkerId, UserError } from '@evalfarm/shared';
import { ImageStore } from './images/image-store.ts';
import { Images } from './images/images.ts';
import { Engine } from './sandbox/engine.ts';

const REAP_EVERY_MS = 10_000;

/** A worker's Docker engine and image cache. Closing it removes every container that the worker made. */
export class WorkerHost {
  readonly imageStore: ImageStore;
  /** What this gets is kept until the host closes. A trial has an Images of its own. */
  readonly images: Images;
  /** Lists the workers whose heartbeat has stopped. Their stopped containers can be removed at once. */
  goneWorkers: (() => Promise<string[]>) | undefined;
  private readonly closing = new AbortController();
  private readonly reaper: NodeJS.Timeout;

  private constructor(
    readonly id: string,
    readonly engine: Engine,
    readonly log: Logger,
    imageCacheBytes: number,
  ) {
    setMaxListeners(0, this.closing.signal);
    this.imageStore = new ImageStore(engine, imageCacheBytes, log, this.closing.signal);
    this.images = new Images(this.imageStore, this.closing.signal);
    const reap = (): void => void this.reap().catch((error) => log.debug(`could not reap: ${messageOf(error)}`));
    this.reaper = setInterval(reap, REAP_EVERY_MS).unref();
    reap();
  }

  /** Given the id of a worker that died, it also removes that worker's containers. */
  static async open(
    parentLog: Logger,
    { id = newWorkerId(), imageCacheBytes = DEFAULT_IMAGE_CACHE_BYTES } = {},
  ): Promise<WorkerHost> {
    const log = parentLog.child({ worker: id });
    return new WorkerHost(id, await Engine.connect(id, log), log, imageCacheBytes);
  }

  get signal(): AbortSignal {
    return this.closing.signal;
  }

  /** Builds the default image and the runtime volume, so that a broken set-up fails once and not in every trial. */
  async prepare(): Promise<void> {
    await this.images.runtimeVolume().catch((error) => {
      throw new UserError(`${messageOf(error)}\nRun scripts/setup, which can build the image without a registry.`);
    });
  }

  async close(): Promise<void> {
    clearInterval(this.reaper);
    this.closing.abort();
    await this.engine.close();
    await this.imageStore.budget.close();
  }

  private async reap(): Promise<void> {
    await this.engine.reap({ goneWorkers: await this.goneWorkers?.() });
  }
}
