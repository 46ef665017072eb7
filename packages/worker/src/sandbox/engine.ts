import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Limits, type Logger, messageOf } from '@evalfarm/shared';
import type Docker from 'dockerode';
import { connectToEngine, describeMissingLimits, type EngineInfo, withinAbilities } from './engine-info.ts';
import { GROUP_LABEL, Groups, KEEPER_ROLE } from './groups.ts';
import { HostLoad } from './host-load.ts';

const WORKER_LABEL = 'evalfarm.worker';
const REMOVAL_TIMEOUT_MS = 15_000;
const CLOSE_TIMEOUT_MS = 5000;
/** Another worker's stopped container is kept this long, in case that worker is still reading its files. */
const ORPHAN_AGE_MS = 5 * 60_000;

interface OrphanRules {
  /** These workers' stopped containers are orphans at once. */
  goneWorkers?: string[];
  /** How long other workers' containers must have been stopped. It can only shorten ORPHAN_AGE_MS. */
  ageMs?: number;
}

/** The HTTP status with which the engine refused a request. Undefined for any other error. */
export function statusCodeOf(error: unknown): number | undefined {
  return (error as { statusCode?: number }).statusCode;
}

export function isNotFound(error: unknown): boolean {
  return statusCodeOf(error) === 404;
}

/** A Docker engine, and the containers that one worker has on it. */
export class Engine {
  readonly load: HostLoad;
  readonly groups: Groups;
  private readonly inUse = new Set<string>();
  private readonly inProgress = new Set<Promise<unknown>>();

  private constructor(
    readonly docker: Docker,
    readonly info: EngineInfo,
    private readonly workerId: string,
    private readonly log: Logger,
  ) {
    this.load = new HostLoad(info.cpus, log);
    this.groups = new Groups(docker, workerId);
  }

  static async connect(workerId: string, log: Logger): Promise<Engine> {
    const { docker, info } = await connectToEngine();
    const missing = describeMissingLimits(info);
    if (missing) log.warn(missing);
    return new Engine(docker, info, workerId, log);
  }

  /** The engine refuses a container that asks for more cores than it has. */
  withinCores(limits: Limits): Limits {
    return { ...limits, cpus: Math.min(limits.cpus, this.info.cpus) };
  }

  /** The container's name is marked as in use first, so that `reap` never removes one that is being created. */
  async create(options: Docker.ContainerCreateOptions): Promise<Docker.Container> {
    const name = `evalfarm-${this.workerId}-${randomBytes(5).toString('hex')}`;
    this.inUse.add(name);
    try {
      const Labels = { ...options.Labels, [WORKER_LABEL]: this.workerId };
      await this.tracked(this.docker.createContainer({ ...withinAbilities(options, this.info), name, Labels }));
      return this.docker.getContainer(name);
    } catch (error) {
      this.inUse.delete(name);
      throw error;
    }
  }

  /** Removes the container in the background. If that fails, `reap` removes it later. */
  discard(container: Docker.Container): void {
    this.inUse.delete(container.id);
    void this.tracked(this.remove(container));
  }

  /** The same for a group, with its networks and volumes. */
  discardGroup(id: string): void {
    this.groups.abandon(id);
    this.tracked(this.groups.reap(id)).catch((error) =>
      this.log.debug({ reason: messageOf(error) }, 'not removed yet'),
    );
  }

  /**
   * The names of this worker's containers that are no longer in use, and of stopped ones that other workers abandoned.
   */
  async orphans({ goneWorkers = [], ageMs = ORPHAN_AGE_MS }: OrphanRules = {}): Promise<string[]> {
    const filters = { label: [WORKER_LABEL] };
    const abortSignal = AbortSignal.timeout(REMOVAL_TIMEOUT_MS);
    const listed = await this.docker.listContainers({ all: true, filters, abortSignal });
    const orphanNames = listed.map(async ({ Names, Labels, State }) => {
      const name = Names[0]?.slice(1) ?? '';
      const worker = Labels[WORKER_LABEL] ?? '';
      // An image that an install script made passes the label on to containers that are not ours.
      if (!name.startsWith(`evalfarm-${worker}-`)) return [];
      if (worker === this.workerId) return this.inUse.has(name) ? [] : [name];
      // A service may have ended long before its trial does. It goes with its group.
      if (State === 'running' || (Labels[GROUP_LABEL] && Labels['evalfarm.role'] !== KEEPER_ROLE)) return [];
      return goneWorkers.includes(worker) || (await this.stoppedMs(name)) > Math.min(ageMs, ORPHAN_AGE_MS)
        ? [name]
        : [];
    });
    return (await Promise.all(orphanNames)).flat();
  }

  async reap(rules?: OrphanRules): Promise<void> {
    await Promise.all((await this.orphans(rules)).map((name) => this.remove(this.docker.getContainer(name))));
    await this.groups.reap();
  }

  /** Waits for creations and removals under way, then removes whatever of this worker's is left. */
  async close(): Promise<void> {
    this.inUse.clear();
    this.groups.abandon();
    await Promise.race([Promise.allSettled(this.inProgress), sleep(CLOSE_TIMEOUT_MS, null, { ref: false })]);
    await this.reap();
  }

  private tracked<T>(work: Promise<T>): Promise<T> {
    this.inProgress.add(work);
    return work.finally(() => this.inProgress.delete(work));
  }

  private async stoppedMs(name: string): Promise<number> {
    const found = await this.docker
      .getContainer(name)
      .inspect()
      .catch(() => undefined);
    return found ? Date.now() - Math.max(Date.parse(found.Created), Date.parse(found.State.FinishedAt)) : 0;
  }

  private async remove(container: Docker.Container): Promise<void> {
    try {
      await container.remove({ force: true, v: true, abortSignal: AbortSignal.timeout(REMOVAL_TIMEOUT_MS) });
    } catch (error) {
      if (!isNotFound(error)) this.log.debug({ container: container.id, reason: messageOf(error) }, 'not removed yet');
    }
  }
}
