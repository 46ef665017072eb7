// What an engine is, and what it cannot do. Requests name no API version, so each engine answers in its newest.
import { messageOf, parseInput, UserError, withDeadline } from '@evalfarm/shared';
import type Docker from 'dockerode';
import * as z from 'zod';
import { clientFor, describeEndpoint, findEndpoint } from '../docker-config/endpoint.ts';

const CONNECT_TIMEOUT_MS = 10_000;

const infoSchema = z.object({
  ServerVersion: z.string(),
  NCPU: z.number().positive(),
  MemTotal: z.number().positive(),
  MemoryLimit: z.boolean().default(true),
  SwapLimit: z.boolean().default(true),
  CpuCfsQuota: z.boolean().default(true),
  PidsLimit: z.boolean().default(true),
  CgroupVersion: z.string().optional(),
  SecurityOptions: z.array(z.string()).nullish(),
  DriverStatus: z.array(z.array(z.string())).nullish(),
});

const versionSchema = z.object({
  Os: z.string(),
  Arch: z.string(),
  Components: z.array(z.object({ Name: z.string() })).nullish(),
});

export interface EngineInfo {
  product: 'Docker' | 'Podman';
  version: string;
  /** Such as `linux/arm64`. */
  platform: string;
  cpus: number;
  memoryBytes: number;
  /** The Docker network for builds and install scripts: "bridge", or "host" on an engine that has no bridge. */
  buildNetwork: string;
  /** The limits of a test that the engine cannot enforce. */
  missingLimits: ('memory' | 'swap' | 'CPU' | 'processes')[];
  hasCgroupV2: boolean;
  isRootless: boolean;
  hasContainerdStore: boolean;
  /** It sets no-new-privileges on every container. */
  forbidsSudo: boolean;
}

export async function connectToEngine(): Promise<{ docker: Docker; info: EngineInfo }> {
  const endpoint = findEndpoint();
  let docker: Docker;
  let info: EngineInfo;
  try {
    docker = clientFor(endpoint);
    info = await withDeadline(readEngineInfo(docker), CONNECT_TIMEOUT_MS, () => new Error('no answer'));
  } catch (error) {
    throw new UserError(
      `No Docker engine answers at ${describeEndpoint(endpoint)} (${messageOf(error)}). ` +
        'Start Docker, run scripts/setup, or name an engine with DOCKER_HOST or "docker context use".',
    );
  }
  if (info.platform.startsWith('linux/')) return { docker, info };
  throw new UserError(
    `The engine at ${describeEndpoint(endpoint)} is for ${info.platform}. Switch it to Linux containers.`,
  );
}

async function readEngineInfo(docker: Docker): Promise<EngineInfo> {
  const [info, version, networks] = await Promise.all([docker.info(), docker.version(), docker.listNetworks()]);
  const networkNames = networks.map(({ Name }) => Name);
  return engineInfoOf(info, version, networkNames);
}

export function engineInfoOf(infoAnswer: unknown, versionAnswer: unknown, networks: string[]): EngineInfo {
  const info = parseInput(infoSchema, infoAnswer, 'its /info');
  const { Os, Arch, Components } = parseInput(versionSchema, versionAnswer, 'its /version');
  const isPodman = Components?.some(({ Name }) => Name.startsWith('Podman'));
  const hasOption = (name: string): boolean => info.SecurityOptions?.includes(`name=${name}`) ?? false;
  const limits = { memory: info.MemoryLimit, swap: info.SwapLimit, CPU: info.CpuCfsQuota, processes: info.PidsLimit };
  return {
    product: isPodman ? 'Podman' : 'Docker',
    version: info.ServerVersion,
    platform: `${Os}/${Arch}`,
    cpus: info.NCPU,
    memoryBytes: info.MemTotal,
    buildNetwork: networks.includes('bridge') ? 'bridge' : 'host',
    // Podman denies limits that it does enforce.
    missingLimits: isPodman ? [] : (Object.keys(limits) as EngineInfo['missingLimits']).filter((name) => !limits[name]),
    hasCgroupV2: info.CgroupVersion === '2',
    isRootless: hasOption('rootless'),
    hasContainerdStore: info.DriverStatus?.flat().includes('io.containerd.snapshotter.v1') ?? false,
    forbidsSudo: hasOption('no-new-privileges'),
  };
}

/** Fits a container's settings to the engine. */
export function withinAbilities(
  options: Docker.ContainerCreateOptions,
  info: EngineInfo,
): Docker.ContainerCreateOptions {
  const HostConfig = {
    ...options.HostConfig,
    // The engine drops the other limits that it lacks by itself, but refuses this one.
    ...(info.missingLimits.includes('CPU') && { NanoCpus: 0 }),
    // The relay reads its counters at the top of /sys/fs/cgroup, which would otherwise depend on the engine's default.
    ...(info.hasCgroupV2 && { CgroupnsMode: 'private' }),
  };
  return { ...options, HostConfig };
}

/** Undefined if the engine enforces every limit. */
export function describeMissingLimits({ missingLimits, isRootless, hasCgroupV2 }: EngineInfo): string | undefined {
  if (missingLimits.length === 0) return undefined;
  const cure = hasCgroupV2 ? 'delegate the cpu, memory and pids controllers to its user' : 'boot with cgroup v2';
  return `the engine enforces no limit on ${missingLimits.join(', ')}, so scores may differ from another engine's${isRootless ? `. For a rootless engine, ${cure}` : ''}`;
}

export function isAtLeast(version: string, least: string): boolean {
  return version.localeCompare(least, 'en', { numeric: true }) >= 0;
}
