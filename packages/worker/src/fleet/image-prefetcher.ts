import { setTimeout as sleep } from 'node:timers/promises';
import { RunState } from '@evalfarm/models/gateway';
import { messageOf, type RedisKeys, type TrialJob } from '@evalfarm/shared';
import type { Redis } from 'ioredis';
import type { ImageStore } from '../images/image-store.ts';
import { Images } from '../images/images.ts';
import type { RunBlobs } from '../trial/blobs.ts';
import { imagesOfServices, testImage } from '../trial/test-images.ts';
import { verifierImages } from '../trial/verifier.ts';

/** A trial that has just been taken needs a moment before it asks for its image. */
const HEAD_START_MS = 100;

interface Prefetch extends Disposable {
  image: string;
}

/** Fetches one image ahead of the trials, and keeps it on the engine until one of them needs it. */
export class ImagePrefetcher {
  next: Prefetch | undefined;
  private isClosed = false;

  constructor(
    private readonly store: ImageStore,
    private readonly redis: Redis,
    private readonly keys: RedisKeys,
    private readonly blobsOf: (run: string, signal: AbortSignal) => RunBlobs,
  ) {}

  /** Waits until no trial is fetching an image, since a second download would slow that one. */
  async untilIdle(): Promise<void> {
    await sleep(HEAD_START_MS);
    await this.store.untilIdle();
  }

  /** Fetches the image of a job that still waits. It stops if the job's run does. */
  start(image: string, job: Pick<TrialJob, 'run' | 'test'>): void {
    if (this.isClosed) return;
    const abort = new AbortController();
    const watch = new RunState(this.redis, this.keys, job.run, undefined).watch(abort.signal);
    const prefetch = { image, [Symbol.dispose]: () => abort.abort() };
    watch.signal.addEventListener('abort', () => {
      watch[Symbol.dispose]();
      if (this.next === prefetch) this.next = undefined;
    });
    this.next = prefetch;
    const [images, blobs] = [new Images(this.store, watch.signal), this.blobsOf(job.run, watch.signal)];
    // A failure is reported by the trials that need the image.
    blobs
      .test(job.test)
      .then(async (test) => {
        await testImage({ test, images, blobs });
        await imagesOfServices({ images, blobs }, test.services);
        await verifierImages({ test, images, blobs });
      })
      .catch((error) => this.store.log.debug(`could not fetch an image ahead: ${messageOf(error)}`));
  }

  /** If a trial needs the image that is being fetched ahead, the fetch becomes that trial's to dispose of. */
  handOver(image: string | undefined): Disposable | undefined {
    const { next } = this;
    if (!next || next.image !== image) return undefined;
    this.next = undefined;
    return next;
  }

  cancel(): void {
    this.next?.[Symbol.dispose]();
  }

  close(): void {
    this.isClosed = true;
    this.cancel();
  }
}
