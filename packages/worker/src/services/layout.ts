import { MAIN, type MemberSpec, type ServicesSpec } from '@evalfarm/shared';
import type Docker from 'dockerode';
import { GROUP_LABEL } from '../sandbox/groups.ts';
import type { Placement } from '../sandbox/placement.ts';
import type { Network } from './network.ts';

type NamedMember = MemberSpec & { name: string };

/** Gives each container of a group its addresses, names and volumes. */
export class Layout {
  /** By their names in the spec. A network with no service on it is not made. */
  readonly networks = new Map<string, Network>();
  /** False for a Compose file that only sets up the agent's container, which stops with its worker by itself. */
  readonly needsKeeper: boolean;
  readonly labels: Record<string, string>;
  private readonly members: NamedMember[];

  constructor(
    private readonly group: string,
    private readonly spec: ServicesSpec,
  ) {
    this.needsKeeper = spec.containers.length + Object.keys(spec.volumes).length > 0;
    // Other workers remove a container of a group that has no keeper.
    this.labels = this.needsKeeper ? { [GROUP_LABEL]: group } : {};
    this.members = [{ ...spec.main, name: MAIN }, ...spec.containers];
  }

  /** Whether the agent's container is on no network that gets the proxy. */
  get isMainOffline(): boolean {
    return Object.keys(this.spec.main.networks).every((key) => this.spec.offlineNetworks?.includes(key));
  }

  /** The volume's name on the engine. */
  volumeName(volume: string): string {
    return `${this.group}-v${Object.keys(this.spec.volumes).indexOf(volume)}`;
  }

  mountOf({ volume, path, readOnly, noCopy }: MemberSpec['mounts'][number]): Docker.MountSettings {
    const VolumeOptions = { NoCopy: noCopy ?? false } as Docker.MountSettings['VolumeOptions'];
    return { Type: 'volume', Source: this.volumeName(volume), Target: path, ReadOnly: readOnly, VolumeOptions };
  }

  placementOf(name: string): Placement {
    const index = this.members.findIndex((member) => member.name === name);
    const member = this.members[index] as NamedMember;
    const joined = [...this.networks].filter(([key]) => Object.hasOwn(member.networks, key));
    const peers = joined.flatMap(([key, network]) =>
      this.members.flatMap((peer, number) => namesOn(key, peer).map((one) => [one, network.addressOf(number)])),
    );
    return {
      labels: this.labels,
      networks: joined.map(([key, { name, addressOf, hasIpv6 }]) => ({
        name,
        hasIpv6,
        address: addressOf(index),
        aliases: namesOn(key, member),
      })),
      hosts: { ...Object.fromEntries(peers), ...member.hosts },
      hostname: member.hostname,
      mounts: member.mounts.map((mount) => this.mountOf(mount)),
      tmpfs: member.tmpfs,
      shmBytes: member.shmBytes,
    };
  }

  /** A grading container sees what the agent's does, which may still be running and so keeps its names and addresses. */
  gradingPlacement(): Placement {
    const placement = this.placementOf(MAIN);
    return {
      ...placement,
      networks: placement.networks.map(({ name, hasIpv6 }) => ({ name, hasIpv6, aliases: [] })),
      // The engine would fill a volume that the agent emptied with the image's files again.
      mounts: this.spec.main.mounts.map((mount) => this.mountOf({ ...mount, noCopy: true })),
    };
  }

  /** The container that serves the services' proxy is on every network that is not offline. */
  proxyPlacement(): Placement {
    const joined = [...this.networks].filter(([key]) => !this.spec.offlineNetworks?.includes(key));
    const networks = joined.map(([, { name, addressOf, hasIpv6 }]) => ({
      name,
      hasIpv6,
      address: addressOf(this.members.length),
      aliases: [],
    }));
    // For programs that ignore no_proxy. Only a container on all of those networks is named, so the proxy joins no two.
    const hosts = this.members.flatMap((member, number) =>
      joined.every(([key]) => Object.hasOwn(member.networks, key))
        ? joined.flatMap(([key, { addressOf }]) => namesOn(key, member).map((one) => [one, addressOf(number)]))
        : [],
    );
    return { labels: this.labels, networks, hosts: Object.fromEntries(hosts), mounts: [] };
  }
}

function namesOn(network: string, { name, hostname, networks }: NamedMember): string[] {
  if (!Object.hasOwn(networks, network)) return [];
  return [...new Set([name, hostname ?? name, ...(networks[network] ?? [])])];
}
