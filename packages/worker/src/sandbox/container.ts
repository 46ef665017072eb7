import { DEFAULT_WORKDIR, KiB, type Limits, MAX, STORED_IMAGE, type StepSpec } from '@evalfarm/shared';
import type Docker from 'dockerode';
import { RUNTIME, RUNTIME_MOUNT, runtimeCommand } from '../guest/layout.ts';
import type { RelayConfig } from '../guest/relay/protocol.ts';
import { type Placement, withPlacement } from './placement.ts';

export interface Image {
  id: string;
  /** Its digest in a registry, if it came from one. */
  digest?: string;
  env: Record<string, string>;
  user: string;
  workdir: string;
  entrypoint: string[];
  /** Such as `linux/amd64`, if that is not the engine's own. */
  foreignPlatform?: string;
}

export interface SandboxSpec {
  image: Image;
  runtimeVolume: string;
  limits: Limits;
  user: string;
  /** The user that checks run commands as, if it differs from `user`. */
  gradingUser?: string;
  /** The users of single steps, and of collect commands. */
  otherUsers?: string[];
  /** The image lets one of those users run sudo, so processes may gain privileges. */
  offersSudo?: boolean;
  workdir: string;
  /** Leaves the working folder's owners as the image has them, even if it is the default one. */
  keepsOwners?: boolean;
  volumes?: { name: string; path: string; writable?: boolean }[];
  labels?: Record<string, string>;
  /** A Docker network. Only install scripts get one. */
  network?: string;
  /** For a container of a trial with services. */
  placement?: Placement;
  /** Receives a message for the user when a limit is hit or files are left out of a snapshot. */
  onNote?(note: string): void;
}

/** The least that the relay needs to manage the user's files and processes. */
const RELAY_CAPABILITIES = ['CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID', 'KILL', 'SETGID', 'SETUID'];
/** The further capabilities that package managers and servers expect root to have. */
const ROOT_CAPABILITIES = ['AUDIT_WRITE', 'NET_BIND_SERVICE', 'SETFCAP', 'SETPCAP', 'SYS_CHROOT'];
const DEFAULT_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

/** Whether any of the agent's code can run as root here. */
export function allowsRoot(spec: SandboxSpec): boolean {
  return spec.offersSudo || usersOf(spec).some(isRoot);
}

export function unprivilegedUsersOf(spec: SandboxSpec): string[] {
  return usersOf(spec).filter((user) => !isRoot(user));
}

function usersOf({ user, gradingUser = user, otherUsers = [] }: SandboxSpec): string[] {
  return [...new Set([user, gradingUser, ...otherUsers])];
}

/** Who a step's agent runs as. For a step, null means the image's own user. */
export function agentUserOf({ user }: StepSpec, spec: SandboxSpec): string {
  return user === undefined ? spec.user : (user ?? spec.image.user);
}

/** Who a step's checks run commands as. Undefined if the test leaves that to the container. */
export function gradingUserOf({ gradingUser }: StepSpec, spec: SandboxSpec): string | undefined {
  return gradingUser === undefined ? spec.gradingUser : (gradingUser ?? spec.image.user);
}

/** The engine counts no bytes for an empty file, so a snapshot counts a block of the disk limit for each. */
export function maxChangedFiles({ diskBytes }: Limits): number {
  return Math.max(MAX.files, Math.floor(diskBytes / (4 * KiB)));
}

/** Whether the user is given the files that the image has in the workspace. */
export function ownsWorkdir({ workdir, user, keepsOwners }: SandboxSpec): boolean {
  return workdir === DEFAULT_WORKDIR && !isRoot(user) && !keepsOwners;
}

function isRoot(user: string): boolean {
  return /^(root|0*)(:|$)/.test(user);
}

/** The engine's settings that enforce these limits, with any further ulimits. */
export function resourceOptions(limits: Limits, ulimits: Docker.Ulimit[] = []): Docker.HostConfig {
  return {
    Memory: limits.memoryBytes,
    MemorySwap: limits.memoryBytes,
    NanoCpus: Math.round(limits.cpus * 1e9),
    PidsLimit: limits.processes,
    Ulimits: [
      { Name: 'fsize', Soft: limits.diskBytes, Hard: limits.diskBytes },
      { Name: 'core', Soft: 0, Hard: 0 },
      ...ulimits,
    ],
  };
}

export function containerOptions(spec: SandboxSpec): Docker.ContainerCreateOptions {
  return withPlacement(optionsWithoutPlacement(spec), spec.placement);
}

function optionsWithoutPlacement(spec: SandboxSpec): Docker.ContainerCreateOptions {
  const { image, limits, user, workdir, network } = spec;
  const volumes = [{ name: spec.runtimeVolume, path: RUNTIME_MOUNT, writable: false }, ...(spec.volumes ?? [])];
  const config: RelayConfig = {
    user,
    workdir,
    ownsWorkdir: ownsWorkdir(spec),
    env: { PATH: DEFAULT_PATH, ...image.env },
    maxOutputBytes: MAX.outputBytes,
    maxPutBytes: MAX.testFilesBytes,
    diskBytes: limits.diskBytes,
    maxChanges: maxChangedFiles(limits),
    storedImage: STORED_IMAGE,
  };
  return {
    Image: image.id,
    Entrypoint: runtimeCommand('node', '--v8-pool-size=1', `${RUNTIME}/relay.cjs`, JSON.stringify(config)),
    Env: ['NODE_OPTIONS=', 'LD_PRELOAD=', 'NODE_EXTRA_CA_CERTS=', 'UV_THREADPOOL_SIZE=2'],
    User: '0:0',
    WorkingDir: '/',
    Labels: spec.labels,
    Healthcheck: { Test: ['NONE'] },
    // With these, the relay's input ends when the worker dies.
    OpenStdin: true,
    StdinOnce: true,
    AttachStdin: true,
    // A container starts in a third of the time that it takes with only the network mode "none". Loopback still works.
    NetworkDisabled: !network,
    HostConfig: {
      NetworkMode: network ?? 'none',
      Init: true,
      Mounts: volumes.map(({ name, path, writable }) => ({
        Type: 'volume',
        Source: name,
        Target: path,
        ReadOnly: !writable,
      })),
      CapDrop: ['ALL'],
      CapAdd: allowsRoot(spec) ? [...RELAY_CAPABILITIES, ...ROOT_CAPABILITIES] : RELAY_CAPABILITIES,
      SecurityOpt: spec.offersSudo ? [] : ['no-new-privileges'],
      ...resourceOptions(limits),
      // The engine would otherwise log the relay's whole protocol.
      LogConfig: { Type: 'none', Config: {} },
    },
  };
}
