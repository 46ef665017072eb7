import { randomInt } from 'node:crypto';
import { promisify } from 'node:util';
import { messageOf } from '@evalfarm/shared';
import type Docker from 'dockerode';

/**
 * The engine's own pool holds only about 30 networks. Each of these ranges holds 1,024 of ours. The host gets no route
 * to them, so they need to differ only from the engine's other networks.
 */
const RANGES = ['10.213', '198.18'];
const TRIES_PER_RANGE = 16;
const ADDRESSES = 64;
const IS_TAKEN = /overlap|already used/i;
/** Without it, containers would reach the host at the gateway's address, even on an internal network. */
const NO_HOST_ADDRESS = 'com.docker.network.bridge.inhibit_ipv4';

export interface Network {
  name: string;
  /** The fixed address of the container with that number, from 0 to 29. */
  addressOf(index: number): string;
  /** The engine gives each container an IPv6 address on it, which would reach the host's own on the bridge. */
  hasIpv6: boolean;
}

interface Settings {
  name: string;
  labels: Record<string, string>;
  /** The address at an offset into the network. Its upper half is for containers that get no fixed address. */
  at(offset: number): string;
}

/** Makes a network that leads nowhere, and on which the host has no address. */
export async function createNetwork(docker: Docker, name: string, labels: Record<string, string>): Promise<Network> {
  for (let tries = 0; ; tries++) {
    const start = `${RANGES[Math.floor(tries / TRIES_PER_RANGE)]}.${randomInt(256)}`;
    const first = ADDRESSES * randomInt(256 / ADDRESSES);
    const at = (offset: number): string => `${start}.${first + offset}`;
    try {
      const isDocker = await createOnDocker(docker, { name, labels, at });
      if (!isDocker) await createOnPodman(docker, { name, labels, at });
      return { name, addressOf: (index) => at(2 + index), hasIpv6: !isDocker };
    } catch (error) {
      if (!IS_TAKEN.test(messageOf(error)) || tries + 1 === RANGES.length * TRIES_PER_RANGE) throw error;
    }
  }
}

/** Returns false, and leaves no network, if the engine has ignored the option that keeps the host off it. */
async function createOnDocker(docker: Docker, { name, labels, at }: Settings): Promise<boolean> {
  const network = await docker.createNetwork({
    Name: name,
    Driver: 'bridge',
    Internal: true,
    EnableIPv6: false,
    Options: { [NO_HOST_ADDRESS]: 'true' },
    IPAM: {
      Driver: 'default',
      Config: [{ Subnet: `${at(0)}/26`, Gateway: at(1), IPRange: `${at(ADDRESSES / 2)}/27` }],
    },
    Labels: labels,
  });
  if ((await network.inspect()).Options?.[NO_HOST_ADDRESS]) return true;
  await network.remove();
  return false;
}

/** Podman gives the host no address on an internal network without DNS, which only its own API can ask for. */
async function createOnPodman({ modem }: Docker, { name, labels, at }: Settings): Promise<void> {
  const subnets = [{ subnet: `${at(0)}/26`, lease_range: { start_ip: at(ADDRESSES / 2) } }];
  await promisify(modem.dial.bind(modem))({
    path: '/v4.0.0/libpod/networks/create',
    method: 'POST',
    options: { name, labels, subnets, driver: 'bridge', internal: true, dns_enabled: false },
    statusCodes: { 200: true, 404: 'the engine cannot make a network without the host', 500: 'server error' },
  });
}
