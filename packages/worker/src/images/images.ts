import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type BuildSource,
  buildHashOf,
  DEFAULT_IMAGE,
  Fault,
  hashOf,
  type ImageTask,
  messageOf,
  NOT_PREPARED,
  packFiles,
  productPath,
  unlessAborted,
} from '@evalfarm/shared';
import type { Image } from '../sandbox/container.ts';
import { ensureRuntimeVolume, ensureVolume } from '../sandbox/volumes.ts';
import { type Build, buildImage } from './build.ts';
import type { ImageStore } from './image-store.ts';
import { type Install, type Installer, installIntoImage, installIntoVolume, packageVolumeName } from './install.ts';
import { probeImage } from './probe.ts';
import { DISK_FULL } from './pull.ts';
import { BUILT, canonicalName, INSTALLED } from './tags.ts';

/** scripts/setup builds this where the official base cannot be pulled. */
const LOCAL_BASE = 'evalfarm-base:local';
const RETRY_POLL_MS = 1000;

function defaultSource(): { dockerfile: Buffer; tag: string } {
  const dockerfile = readFileSync(productPath('docker/sandbox.Dockerfile'));
  return { dockerfile, tag: `evalfarm-sandbox:${hashOf(dockerfile).slice(0, 12)}` };
}

/**
 * Gets images for one holder, such as a trial, and keeps them on the engine until its signal aborts. Each is pulled or
 * built once, however many ask for it at the same time, and that work stops when none of them is left.
 */
export class Images {
  /** The images that the holder's test has asked for, as `Conditions` record them. */
  readonly used: Record<string, string> = {};
  private ofVerifiers: Images | undefined;

  constructor(
    private readonly store: ImageStore,
    private readonly signal: AbortSignal,
    /** Lets the worker do other work while a pull waits to be tried again. */
    private readonly freeSlotDuring?: (waiting: Promise<void>) => Promise<void>,
  ) {}

  /** The same images with a `used` of their own, since a verifier's have no bearing on the agent's work. */
  get forVerifiers(): Images {
    this.ofVerifiers ??= new Images(this.store, this.signal, this.freeSlotDuring);
    return this.ofVerifiers;
  }

  /** The default image, for a test that runs in it or builds on it. */
  async defaultOfTest(): Promise<Image> {
    const image = await this.default();
    this.used[DEFAULT_IMAGE] = image.id;
    return image;
  }

  default(): Promise<Image> {
    return this.forWorker().once('the default image', async (images) => {
      const { dockerfile, tag } = defaultSource();
      return this.store.findOrMake({ image: tag, action: 'building' }, images.signal, async () => {
        const official = /^ARG BASE=(.*)$/m.exec(dockerfile.toString())?.[1] as string;
        const BASE = (await this.store.find(LOCAL_BASE, images.signal)) ? LOCAL_BASE : official;
        const context = await packFiles(new Map([['Dockerfile', { bytes: dockerfile }]]));
        await images.build({ tag, context, args: { BASE } });
      });
    });
  }

  runtimeVolume(): Promise<string> {
    const { engine } = this.store;
    return this.forWorker().once('the runtime volume', async () => ensureRuntimeVolume(engine, await this.default()));
  }

  async named(name: string): Promise<Image> {
    const task: ImageTask = { image: name, action: 'pulling' };
    const image = this.make(task, ({ signal }) => this.store.pull(task, signal));
    const settled = Promise.allSettled([image]).then(() => {});
    while (this.freeSlotDuring && (await Promise.race([settled, sleep(RETRY_POLL_MS, 'waiting', { ref: false })]))) {
      if (this.store.isRetrying(name)) await this.freeSlotDuring(settled);
    }
    return image;
  }

  /** `readContext` gives the source's context. Its Dockerfile may start from the argument EVALFARM_SANDBOX. */
  async built(source: BuildSource, readContext: () => Promise<Buffer>): Promise<Image> {
    await this.defaultOfTest();
    const tag = await this.builtTag(buildHashOf(source));
    // BuildKit takes no image's id in FROM.
    const args = { EVALFARM_SANDBOX: defaultSource().tag, ...source.args };
    return this.make({ image: tag, action: 'building' }, async (images) =>
      images.build({ ...source, tag, context: await readContext(), args }),
    );
  }

  async builtTag(buildHash: string): Promise<string> {
    return `${BUILT}:${hashOf((await this.default()).id + buildHash).slice(0, 16)}`;
  }

  /** `inputsKey` stands for all that the result depends on, besides the image and the script. */
  async installed(image: Image, install: Install, inputsKey = ''): Promise<Image> {
    const tag = `${INSTALLED}:${hashOf(JSON.stringify([image.id, install.script, inputsKey])).slice(0, 16)}`;
    const { id } = await this.make({ image: tag, action: 'installing' }, async (images) =>
      installIntoImage(await images.installer(image), install, tag),
    );
    // The committed image has the relay's entry point, user and variables, so the base image's settings are used
    // instead.
    return { ...image, id };
  }

  /** Whether the image lets any of these users run sudo. Throws if the engine cannot run it. */
  async probe(image: Image, users: string[]): Promise<boolean> {
    if ((users.length === 0 && !image.foreignPlatform) || image.id === (await this.default()).id) return false;
    const base = { image, runtimeVolume: await this.runtimeVolume() };
    const probing = this.forWorker().once(
      "the test's image",
      ({ signal }) => probeImage(this.store.engine, base, users, signal),
      JSON.stringify([image.id, users]),
    );
    return unlessAborted(probing, this.signal);
  }

  /** A read-only volume with an agent's package, which serves every image. */
  async packageVolume(name: string, version: string): Promise<string> {
    const what = `the agent ${name} ${version}`;
    const found = await this.once(what, async (images) => {
      const image = await this.default();
      const volume = packageVolumeName(name, version, image.id);
      return ensureVolume(this.store.engine, volume, async () => {
        this.store.log.warn(`installing ${name} ${version}; this happens once`);
        await installIntoVolume(await images.installer(image), name, version, volume);
      });
    });
    // Not cached, so that each trial checks that the volume exists. Docker would recreate a pruned volume empty, and
    // the agent would score 0.
    this.store.shared.forget(what);
    return found;
  }

  /** Call this after a container fails to start, since its image or volume may have been pruned. */
  clearCache(): void {
    this.store.shared.forget();
  }

  /** For what every trial needs, and so is kept for as long as the worker runs. */
  private forWorker(): Images {
    return new Images(this.store, this.store.closing);
  }

  private async installer(image: Image): Promise<Installer> {
    const base = { image, runtimeVolume: await this.runtimeVolume() };
    return { engine: this.store.engine, base, signal: this.signal };
  }

  private build(build: Omit<Build, 'fetchBase' | 'signal'>): Promise<void> {
    const fetchBase = (name: string): Promise<Image> => this.named(name);
    return buildImage(this.store.engine, { ...build, fetchBase, signal: this.signal });
  }

  private async make(task: ImageTask, make: (images: Images) => Promise<void>): Promise<Image> {
    const image = await this.once(
      `the image ${task.image}`,
      (images) => this.store.findOrMake(task, images.signal, () => make(images)),
      canonicalName(task.image),
    );
    // A name with a digest cannot move.
    if (!task.image.includes('@')) this.used[task.image] = image.digest ?? image.id;
    return image;
  }

  /** `work` gets an Images of its own, since it may outlast the holder that started it. */
  private once<T>(what: string, work: (images: Images) => Promise<T>, key = what): Promise<T> {
    return this.store.shared.use(key, this.signal, (signal) =>
      work(new Images(this.store, signal)).catch((error) => {
        if (error === this.signal.reason) throw error;
        // A dropped connection or a full disk says nothing about the image, so the trial is retried, on any worker.
        const isHosts = 'syscall' in error || error.code === 'ECONNRESET' || DISK_FULL.test(messageOf(error));
        const isTransient = error instanceof Fault ? error.retryable : isHosts;
        throw new Fault('sandbox', `${what} ${NOT_PREPARED}: ${messageOf(error)}`, isTransient);
      }),
    );
  }
}
