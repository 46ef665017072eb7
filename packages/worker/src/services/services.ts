import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  asFault,
  type BlobHash,
  DEFAULT_LIMITS,
  DEFAULT_USER,
  DEFAULT_WORKDIR,
  Fault,
  formatBytes,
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
import { imagesOfServices } from '../trial/test-images.ts';
import { type ImageSettings, readImageSettings, withImageVolumes } from './image-settings.ts';
import { Layout } from './layout.ts';
import { mainMember } from './main-member.ts';
import { createNetwork } from './network.ts';
import { Service } from './service.ts';
import { serviceOptions } from './service-options.ts';
import { ServicesProxy } from './services-proxy.ts';
import { type Member, NotStarted, PROBE_ENV, startMembers } from './start-up.ts';

const CREATE_TIMEOUT_MS = 5 * 60_000;
const START_TIMEOUT_MS = 10 * 60_000;
const DISK_POLL_MS = 2000;
/** For the containers that run only a relay. */
const HELPER_LIMITS = { ...DEFAULT_LIMITS, memoryBytes: 256 * MiB, cpus: 1 };
/** Where the keeper has the volumes. */
const VOLUMES = '/volumes';

/** A trial's services, with their networks and volumes. Its methods throw only Faults. */
export class Services implements Disposable {
  readonly layout: Layout;
  private readonly group: string;
  private readonly byName = new Map<string, Service>();
  private readonly members: Member[] = [];
  private readonly noted = new Set<string>();
  private readonly closed = new AbortController();
  private keeper: Sandbox | undefined;
  private proxy: ServicesProxy | undefined;

  private constructor(
    private readonly attempt: Attempt,
    private readonly spec: ServicesSpec,
  ) {
    this.group = attempt.engine.groups.open();
    this.layout = new Layout(this.group, spec);
    setMaxListeners(0, this.closed.signal);
    attempt.signal.addEventListener('abort', this.close);
  }

  /** Makes all that the agent's container needs to join them, and starts no service. `hosts` is as for `startProxy`. */
  static async create(attempt: Attempt, spec: ServicesSpec, hosts: string[]): Promise<Services> {
    const images = await unlessAborted(imagesOfServices(attempt, spec), attempt.signal);
    const timeoutError = (): Error => new Error('the engine did not answer');
    const inTime = <T>(work: Promise<T>): Promise<T> => withDeadline(work, CREATE_TIMEOUT_MS, timeoutError);
    let services: Services | undefined;
    try {
      const settings = await inTime(Promise.all(images.map(({ id }) => readImageSettings(attempt.engine.docker, id))));
      attempt.signal.throwIfAborted();
      services = new Services(attempt, withImageVolumes(spec, settings));
      await inTime(services.createParts(settings, hosts));
      return services;
    } catch (error) {
      services?.close();
      // An image may have been pruned.
      if (!attempt.signal.aborted) attempt.images.clearCache();
      throw asFault(error, 'sandbox', 'the services could not be set up');
    }
  }

  /** The service of that name, in which a command can be run or a path read. */
  get(name: string): Service | undefined {
    return this.byName.get(name);
  }

  /** Replaces the list of the hosts that the services may reach. */
  allow(hosts: string[]): void {
    this.proxy?.proxy.allow(hosts);
  }

  /** Starts the services, and the entry point of the agent's container. Returns once they are all ready. */
  async start(sandbox: Sandbox): Promise<void> {
    const { main } = this.spec;
    try {
      const settings = await readImageSettings(this.attempt.engine.docker, sandbox.spec.image.id);
      const member = mainMember(sandbox, main, settings, await this.bytesOf(main.files));
      void this.watchDisk(sandbox);
      await startMembers([member, ...this.members], START_TIMEOUT_MS, this.closed.signal);
    } catch (error) {
      if (!(error instanceof NotStarted)) throw asFault(error, 'sandbox', 'the services did not start');
      const service = this.byName.get(error.member);
      const isOutOfMemory = (await service?.ending())?.isOutOfMemory;
      const reason = `${error.message}${isOutOfMemory ? ', out of memory' : ''}${await logsOf(service)}`;
      throw new Fault('sandbox', `the service "${error.member}" did not start: ${reason}`, true);
    }
  }

  /**
   * Notes each service that has failed, or ended though none waited for that, with its logs. The agent may have caused
   * that, so it is no error, unless the service was stopped from outside the trial or lost with the engine.
   */
  async assertUndisturbed(): Promise<void> {
    await this.keeper?.ping();
    for (const [name, service] of this.byName) {
      const ending = this.noted.has(name) ? undefined : await service.ending();
      if (!ending) continue;
      this.noted.add(name);
      const how = ending.isOutOfMemory ? 'ran out of memory' : `exited with ${ending.exitCode}`;
      const wasToComplete = [this.spec.main, ...this.spec.containers].some(
        ({ dependsOn }) => dependsOn[name] === 'completed',
      );
      if (ending.exitCode !== 0 || !wasToComplete)
        this.attempt.evidence.notes.add(`the service "${name}" ${how}${await logsOf(service)}`);
    }
  }

  /** Returns at once. Everything is removed in the background. */
  readonly close = (): void => {
    if (this.closed.signal.aborted) return;
    const { engine, signal } = this.attempt;
    signal.removeEventListener('abort', this.close);
    this.closed.abort();
    for (const { container } of this.byName.values()) engine.discard(container);
    engine.discardGroup(this.group);
  };

  [Symbol.dispose](): void {
    this.close();
  }

  private async createParts(images: ImageSettings[], hosts: string[]): Promise<void> {
    const { attempt, layout, spec } = this;
    if (!layout.needsKeeper) return;
    await this.startKeeper();
    for (const key of new Set(spec.containers.flatMap(({ networks }) => Object.keys(networks)))) {
      const name = `${this.group}-n${layout.networks.size}`;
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
      const files = await this.bytesOf(volume.files);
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
    this.byName.set(spec.name, service);
    this.members.push({
      name: spec.name,
      dependsOn: spec.dependsOn,
      healthchecks: [spec.healthcheck, image.healthcheck],
      start: () => service.start(),
      probe: (command, timeoutMs) => service.exec({ command, timeoutMs, env: PROBE_ENV }),
      waitForExit: (waiting) => service.waitForExit(waiting),
    });
    await joinOtherNetworks(engine.docker, container, placement);
    for (const files of [certificates, await this.bytesOf(spec.files)])
      if (files) await container.putArchive(files, { path: '/' });
  }

  /** The services and the volumes together have a disk limit, as large as that of the agent's container. */
  private async watchDisk(sandbox: Sandbox): Promise<void> {
    const { keeper, attempt } = this;
    const { diskBytes } = attempt.limits;
    const services = [...this.byName.values()];
    if (!keeper) return;
    // The files that the volumes start with do not count, as those of an image do not.
    const maxBytes = diskBytes + (await volumeBytes(keeper).catch(() => 0));
    while (await sleep(DISK_POLL_MS, true, { signal: this.closed.signal }).catch(() => false)) {
      const sizes = await Promise.allSettled([volumeBytes(keeper), ...services.map((one) => one.diskBytes())]);
      if (sizes.reduce((sum, size) => sum + (size.status === 'fulfilled' ? size.value : 0), 0) < maxBytes) continue;
      attempt.evidence.notes.add(`the services and volumes reached the disk limit of ${formatBytes(diskBytes)}`);
      sandbox.exceededDiskLimit = true;
      await Promise.allSettled([sandbox.stopProcesses(true), ...services.map((one) => one.kill())]);
    }
  }

  private labels(role: string): Record<string, string> {
    const { job } = this.attempt;
    return { 'evalfarm.run': job.run, 'evalfarm.trial': job.trial, 'evalfarm.role': role };
  }

  private async bytesOf(hash: BlobHash | undefined): Promise<Buffer | undefined> {
    return hash ? this.attempt.blobs.bytes(hash) : undefined;
  }
}

async function volumeBytes(keeper: Sandbox): Promise<number> {
  if (keeper.spec.placement?.mounts.length === 0) return 0;
  const { stdout } = await keeper.exec({ command: `du -sk ${VOLUMES}`, user: 'root', timeoutMs: 60_000 });
  return KiB * (Number.parseInt(stdout, 10) || 0);
}

async function logsOf(service: Service | undefined): Promise<string> {
  const logs = await service?.logs();
  return logs ? `. Its log ends:\n${logs}` : '';
}
