import { setMaxListeners } from 'node:events';
import {
  asFault,
  DEFAULT_LIMITS,
  DEFAULT_USER,
  DEFAULT_WORKDIR,
  KiB,
  MiB,
  type ServiceSpec,
  type ServicesSpec,
  unlessAborted,
  withDeadline,
} from '@evalfarm/shared';
import { KEEPER_ROLE } from '../sandbox/groups.ts';
import { joinOtherNetworks, type Placement, withPlacement } from '../sandbox/placement.ts';
import { Sandbox } from '../sandbox/sandbox.ts';
import type { Attempt } from '../trial/attempt.ts';
import { bytesIfAny } from '../trial/blobs.ts';
import { imagesOfServices } from '../trial/test-images.ts';
import { type ImageSettings, readImageSettings, withImageVolumes } from './image-settings.ts';
import { Layout } from './layout.ts';
import { createNetwork } from './network.ts';
import { Service } from './service.ts';
import { serviceOptions } from './service-options.ts';
import { ServicesProxy } from './services-proxy.ts';
import { type Member, PROBE_ENV } from './start-up.ts';

const CREATE_TIMEOUT_MS = 5 * 60_000;
/** For the containers that run only a relay. */
const HELPER_LIMITS = { ...DEFAULT_LIMITS, memoryBytes: 256 * MiB, cpus: 1 };
/** Where the keeper has the volumes. */
const VOLUMES = '/volumes';

/** Makes and removes a trial's group: its services' containers, networks, volumes, proxy and keeper. */
export class ServiceGroup {
  readonly layout: Layout;
  readonly services = new Map<string, Service>();
  /** The same services, as `startMembers` takes them. */
  readonly members: Member[] = [];
  keeper: Sandbox | undefined;
  proxy: ServicesProxy | undefined;
  private readonly id: string;
  private readonly closed = new AbortController();

  private constructor(
    private readonly attempt: Attempt,
    readonly spec: ServicesSpec,
  ) {
    this.id = attempt.engine.groups.open();
    this.layout = new Layout(this.id, spec);
    setMaxListeners(0, this.closed.signal);
    attempt.signal.addEventListener('abort', this.close);
  }

  /** Makes all that the agent's container needs to join it, and starts no service. `hosts` is as for `startProxy`. */
  static async create(attempt: Attempt, spec: ServicesSpec, hosts: string[]): Promise<ServiceGroup> {
    const images = await unlessAborted(imagesOfServices(attempt, spec), attempt.signal);
    const timeoutError = (): Error => new Error('the engine did not answer');
    const inTime = <T>(work: Promise<T>): Promise<T> => withDeadline(work, CREATE_TIMEOUT_MS, timeoutError);
    let group: ServiceGroup | undefined;
    try {
      const settings = await inTime(Promise.all(images.map(({ id }) => readImageSettings(attempt.engine.docker, id))));
      attempt.signal.throwIfAborted();
      group = new ServiceGroup(attempt, withImageVolumes(spec, settings));
      await inTime(group.createParts(settings, hosts));
      return group;
    } catch (error) {
      group?.close();
      // An image may have been pruned.
      if (!attempt.signal.aborted) attempt.images.clearCache();
      throw asFault(error, 'sandbox', 'the services could not be set up');
    }
  }

  /** Aborts when the group is closed. */
  get signal(): AbortSignal {
    return this.closed.signal;
  }

  /** What the volumes hold now. */
  async volumeBytes(): Promise<number> {
    const { keeper } = this;
    if (!keeper || keeper.spec.placement?.mounts.length === 0) return 0;
    const { stdout } = await keeper.exec({ command: `du -sk ${VOLUMES}`, user: 'root', timeoutMs: 60_000 });
    return KiB * (Number.parseInt(stdout, 10) || 0);
  }

  /** Returns at once. Everything is removed in the background. */
  readonly close = (): void => {
    if (this.closed.signal.aborted) return;
    const { engine, signal } = this.attempt;
    signal.removeEventListener('abort', this.close);
    this.closed.abort();
    for (const { container } of this.services.values()) engine.discard(container);
    engine.discardGroup(this.id);
  };

  private async createParts(images: ImageSettings[], hosts: string[]): Promise<void> {
    const { attempt, layout, spec } = this;
    if (!layout.needsKeeper) return;
    await this.startKeeper();
    for (const key of new Set(spec.containers.flatMap(({ networks }) => Object.keys(networks)))) {
      const name = `${this.id}-n${layout.networks.size}`;
      layout.networks.set(key, await createNetwork(attempt.engine.docker, name, layout.labels));
    }
    const placement = layout.proxyPlacement();
    if (hosts.length > 0 && placement.networks.length > 0)
      this.proxy = await ServicesProxy.start(await this.startHelper('proxy', placement), hosts);
    // One by one, since a volume gets the files of the first image that has any there.
    for (const [index, service] of spec.containers.entries())
      await this.createService(service, images[index] as ImageSettings);
  }

  /** The keeper mounts every volume, to fill and to measure it. */
  private async startKeeper(): Promise<void> {
    const { layout } = this;
    const volumes = Object.entries(this.spec.volumes);
    const mounts = volumes.map(([volume], index) => layout.mountOf({ volume, path: `${VOLUMES}/${index}` }));
    this.keeper = await this.startHelper(KEEPER_ROLE, { labels: layout.labels, networks: [], hosts: {}, mounts });
    for (const [index, [, volume]] of volumes.entries()) {
      const files = await bytesIfAny(this.attempt.blobs, volume.files);
      if (files) await this.keeper.container.putArchive(files, { path: `${VOLUMES}/${index}` });
    }
  }

  private async startHelper(role: string, placement: Placement): Promise<Sandbox> {
    const { engine, images, evidence } = this.attempt;
    const spec = {
      image: await images.default(),
      runtimeVolume: await images.runtimeVolume(),
      limits: HELPER_LIMITS,
      user: DEFAULT_USER,
      workdir: DEFAULT_WORKDIR,
      labels: this.labels(role),
      placement,
      onNote: (note: string): void => void evidence.notes.add(`for the services, ${note}`),
    };
    return Sandbox.start(engine, spec, this.closed.signal);
  }

  private async createService(spec: ServiceSpec, image: ImageSettings): Promise<void> {
    const { engine, limits } = this.attempt;
    const { signal } = this.closed;
    const placement = this.layout.placementOf(spec.name);
    const certificates = spec.readOnly ? undefined : this.proxy?.certificates;
    const env = { ...spec.env, ...this.proxy?.variablesFor(placement, certificates !== undefined) };
    const cpus = Math.min(spec.limits.cpus ?? limits.cpus, engine.info.cpus);
    const options = serviceOptions({ ...spec, env, limits: { ...spec.limits, cpus } }, image.id, limits);
    const Labels = { ...this.labels('service'), 'evalfarm.service': spec.name };
    const container = await engine.create(withPlacement({ ...options, Labels }, placement));
    if (signal.aborted) engine.discard(container);
    signal.throwIfAborted();
    const service = new Service(spec, container, signal);
    this.services.set(spec.name, service);
    this.members.push({
      name: spec.name,
      dependsOn: spec.dependsOn,
      healthchecks: [spec.healthcheck, image.healthcheck],
      start: () => service.start(),
      probe: (command, timeoutMs) => service.exec({ command, timeoutMs, env: PROBE_ENV }),
      waitForExit: (waiting) => service.waitForExit(waiting),
    });
    await joinOtherNetworks(engine.docker, container, placement);
    for (const files of [certificates, await bytesIfAny(this.attempt.blobs, spec.files)])
      if (files) await container.putArchive(files, { path: '/' });
  }

  private labels(role: string): Record<string, string> {
    const { job } = this.attempt;
    return { 'evalfarm.run': job.run, 'evalfarm.trial': job.trial, 'evalfarm.role': role };
  }
}
