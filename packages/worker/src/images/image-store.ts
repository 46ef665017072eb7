import type { ImageTask, Logger } from '@evalfarm/shared';
import type { Image } from '../sandbox/container.ts';
import { type Engine, isNotFound } from '../sandbox/engine.ts';
import { inspectImage } from './cached-images.ts';
import { DiskBudget } from './disk-budget.ts';
import { Puller } from './pull.ts';
import { SharedTasks } from './shared-tasks.ts';
import { addTag, canonicalName, digestsOf, namesOf, ownNames, pulledTag } from './tags.ts';

/** Another worker of the engine may remove an image between the moment that it is made and its lease. */
const MAX_MAKES = 2;
const LIST_TIMEOUT_MS = 5000;

/** What all of a worker's trials share of the engine's images. */
export class ImageStore {
  readonly shared = new SharedTasks();
  readonly budget: DiskBudget;
  private readonly puller: Puller;
  private readonly inProgress = new Map<ImageTask, Promise<unknown>>();

  /** `closing` aborts when the worker leaves. */
  constructor(
    readonly engine: Engine,
    budgetBytes: number,
    readonly log: Logger,
    readonly closing: AbortSignal,
  ) {
    this.budget = new DiskBudget(engine.docker, budgetBytes, log);
    this.puller = new Puller(engine, log, () => this.budget.removeAllUnused());
  }

  /** The pulls, builds and installs that are under way. */
  get tasks(): ImageTask[] {
    return [...this.inProgress.keys()];
  }

  /** Whether the last try to pull this image has failed, and the next has yet to download anything. */
  isRetrying(name: string): boolean {
    return this.tasks.some(({ image, lastFailure }) => lastFailure && canonicalName(image) === canonicalName(name));
  }

  async untilIdle(): Promise<void> {
    while (this.inProgress.size > 0) await Promise.allSettled(this.inProgress.values());
  }

  /** The canonical names of all the engine's images. */
  async listNames(): Promise<Set<string>> {
    const images = await this.engine.docker.listImages({ abortSignal: AbortSignal.timeout(LIST_TIMEOUT_MS) });
    return new Set(images.flatMap(namesOf).map(canonicalName));
  }

  /** The image of that name, which stays on the engine until `signal` aborts. Undefined if the engine does not have it. */
  async find(name: string, signal: AbortSignal): Promise<Image | undefined> {
    const found = await inspectImage(this.engine.docker, name);
    if (!found) return undefined;
    try {
      if (ownNames(found).length > 0) await this.budget.lease(found.Id, signal);
    } catch (error) {
      if (isNotFound(error)) return undefined;
      throw error;
    }
    const { Id, Config, Os, Architecture } = found;
    const platform = `${Os}/${Architecture}`;
    const env = (Config?.Env ?? []).map((entry) => /^([^=]*)=?(.*)$/s.exec(entry)?.slice(1) ?? []);
    return {
      id: Id,
      digest: digestsOf(found)[0],
      env: Object.fromEntries(env),
      user: Config?.User || 'root',
      workdir: Config?.WorkingDir || '/',
      entrypoint: [Config?.Entrypoint ?? []].flat(),
      ...(Os && Architecture && platform !== this.engine.info.platform && { foreignPlatform: platform }),
    };
  }

  /** Like `find`, but calls `make` first if the engine does not have the image. */
  async findOrMake(task: ImageTask, signal: AbortSignal, make: () => Promise<void>): Promise<Image> {
    for (let makes = 0; ; makes++) {
      const found = await this.find(task.image, signal);
      if (found && makes > 0) void this.budget.trim();
      if (found) return found;
      if (makes === MAX_MAKES) throw new Error(`the engine has no image ${task.image}, though it reported no failure`);
      const verb = task.action === 'installing' ? 'running an install script for' : task.action;
      this.log.warn(`${verb} the image ${task.image}; this happens once`);
      // Removals come first, so that quick pulls cannot outrun them.
      const making = this.budget.settled.then(make).finally(() => this.inProgress.delete(task));
      this.inProgress.set(task, making);
      await making;
    }
  }

  /** Pulls the image and marks it as evalfarm's, unless the user had it already under another name. */
  async pull(task: ImageTask, signal: AbortSignal): Promise<void> {
    const { docker } = this.engine;
    const usersImages = (await docker.listImages()).filter((image) => ownNames(image).length === 0);
    await this.puller.pull(task, signal);
    const pulled = await inspectImage(docker, task.image);
    if (pulled && !usersImages.some(({ Id }) => Id === pulled.Id))
      await addTag(docker, pulled.Id, pulledTag(task.image));
  }
}
