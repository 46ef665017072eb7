// A group is the containers, networks and volumes of a trial with services. Services do not stop when their worker
// dies, so each group has a keeper: a container that runs only the relay, and so does. Once a group's keeper has
// stopped, any worker of the engine may remove the group.
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type Docker from 'dockerode';

export const GROUP_LABEL = 'evalfarm.group';
export const KEEPER_ROLE = 'keeper';

const PREFIX = 'evalfarm-group-';
/** A group's id, which starts the names of its networks and volumes. */
const GROUP_ID = new RegExp(`^${PREFIX}(.+)-[\\da-f]{10}(?=(-\\w+)?$)`);
const CALL_TIMEOUT_MS = 15_000;
/** A network or volume cannot be removed while the removal of one of its containers is under way. */
const REMOVAL_TRIES = 25;
const RETRY_MS = 200;

/** Names on the engine. */
export type GroupParts = Record<'containers' | 'networks' | 'volumes', string[]>;

/** The groups on an engine, as one worker sees them. */
export class Groups {
  private readonly inUse = new Set<string>();

  constructor(
    private readonly docker: Docker,
    private readonly workerId: string,
  ) {}

  /** Returns a new group's id. Start its keeper before any other part of it, but for the keeper's own volumes. */
  open(): string {
    const id = `${PREFIX}${this.workerId}-${randomBytes(5).toString('hex')}`;
    this.inUse.add(id);
    return id;
  }

  /** Makes one group an orphan, or all of this worker's. */
  abandon(id?: string): void {
    if (id) this.inUse.delete(id);
    else this.inUse.clear();
  }

  /** The parts of the groups that are over, or only of the one that is given. */
  async orphans(only?: string): Promise<GroupParts> {
    const { docker } = this;
    const abortSignal = AbortSignal.timeout(CALL_TIMEOUT_MS);
    const byName = { filters: { name: [only ?? PREFIX] }, abortSignal };
    // The containers are listed last, so that a network's keeper cannot be missed for not having been made yet.
    const [networks, { Volumes }] = await Promise.all([docker.listNetworks(byName), docker.listVolumes(byName)]);
    const filters = { label: [only ? `${GROUP_LABEL}=${only}` : GROUP_LABEL] };
    const containers = await docker.listContainers({ all: true, filters, abortSignal });
    const kept = containers
      .filter(({ Labels, State }) => Labels['evalfarm.role'] === KEEPER_ROLE && !/^(exited|stopped|dead)$/.test(State))
      .map(({ Labels }) => Labels[GROUP_LABEL]);
    const isOver = (name = ''): boolean => {
      const [id, worker] = GROUP_ID.exec(name) ?? [];
      return id !== undefined && !(worker === this.workerId ? this.inUse.has(id) : kept.includes(id));
    };
    return {
      containers: containers.flatMap(({ Names, Labels }) => {
        const name = Names[0]?.slice(1) ?? '';
        // A user's image that was made from one of ours has the label too.
        return name.startsWith('evalfarm-') && isOver(Labels[GROUP_LABEL]) ? name : [];
      }),
      networks: networks.map(({ Name }) => Name).filter(isOver),
      volumes: (Volumes ?? []).map(({ Name }) => Name).filter(isOver),
    };
  }

  /** Removes what `orphans` lists, and returns the names that are gone. */
  async reap(only?: string): Promise<GroupParts> {
    const { docker } = this;
    const removed: GroupParts = { containers: [], networks: [], volumes: [] };
    const removeAll = async (kind: keyof GroupParts, names: string[], remove: (name: string) => Promise<unknown>) => {
      const results = await Promise.allSettled(names.map(remove));
      removed[kind].push(...names.filter((_, index) => results[index]?.status === 'fulfilled'));
      return results.every(({ status }) => status === 'fulfilled');
    };
    for (let tries = 1; tries <= REMOVAL_TRIES; tries++) {
      const { containers, networks, volumes } = await this.orphans(only);
      const options = { abortSignal: AbortSignal.timeout(CALL_TIMEOUT_MS) };
      const forced = { ...options, force: true, v: true };
      const results = [
        await removeAll('containers', containers, (name) => docker.getContainer(name).remove(forced)),
        await removeAll('networks', networks, (name) => docker.getNetwork(name).remove(options)),
        await removeAll('volumes', volumes, (name) => docker.getVolume(name).remove(options)),
      ];
      if (!results.includes(false) || options.abortSignal.aborted) break;
      await sleep(RETRY_MS);
    }
    return removed;
  }
}
