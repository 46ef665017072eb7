import type Docker from 'dockerode';

/** Where a container stands among a trial's services: its networks, the names that it knows, and its mounts. */
export interface Placement {
  labels: Record<string, string>;
  networks: { name: string; address?: string; aliases: string[]; hasIpv6: boolean }[];
  /** The addresses of the containers that it can reach, by each of their names. */
  hosts: Record<string, string>;
  hostname?: string;
  mounts: Docker.MountSettings[];
  tmpfs?: Record<string, string>;
  shmBytes?: number;
}

/** The address of the service with that name or address, if a container in this placement can reach one. */
export function serviceAddress(placement: Placement | undefined, host: string): string | undefined {
  const hosts = Object.entries(placement?.hosts ?? {});
  return hosts.find(([name, address]) => name.toLowerCase() === host.toLowerCase() || address === host)?.[1];
}

/** Adds a placement to a container's options. Those can hold only one network, so call `joinOtherNetworks` too. */
export function withPlacement(
  options: Docker.ContainerCreateOptions,
  placement: Placement | undefined,
): Docker.ContainerCreateOptions {
  if (!placement) return options;
  const { labels, networks, hosts, hostname, mounts, tmpfs, shmBytes } = placement;
  const [network] = networks;
  return {
    ...options,
    Hostname: hostname,
    Labels: { ...options.Labels, ...labels },
    // Without networking, the engine would not write /etc/hosts.
    NetworkDisabled: options.NetworkDisabled && !network && !hostname && Object.keys(hosts).length === 0,
    NetworkingConfig: network && { EndpointsConfig: { [network.name]: endpointOf(network) } },
    HostConfig: {
      ...options.HostConfig,
      NetworkMode: network?.name ?? 'none',
      // The engine's own DNS knows only running containers, and needs iptables.
      ExtraHosts: Object.entries(hosts).map(([name, address]) => `${name}:${address}`),
      // Before version 26, the engine passes unknown names on to the host's DNS server, even from an internal network.
      // This address means the container itself, where nothing answers.
      Dns: network && ['127.0.0.1'],
      DnsSearch: network && ['.'],
      Sysctls: network?.hasIpv6 ? { 'net.ipv6.conf.all.disable_ipv6': '1' } : undefined,
      Mounts: [...(options.HostConfig?.Mounts ?? []), ...mounts],
      Tmpfs: tmpfs,
      ShmSize: shmBytes,
    },
  };
}

export async function joinOtherNetworks(
  docker: Docker,
  container: Docker.Container,
  placement: Placement | undefined,
): Promise<void> {
  for (const network of placement?.networks.slice(1) ?? [])
    await docker.getNetwork(network.name).connect({ Container: container.id, EndpointConfig: endpointOf(network) });
}

function endpointOf({ address, aliases }: Placement['networks'][number]): Docker.EndpointSettings {
  return { Aliases: aliases, IPAMConfig: address ? { IPv4Address: address } : undefined };
}
