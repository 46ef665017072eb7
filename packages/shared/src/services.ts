import * as z from 'zod';
import type { BlobHash } from './blob.ts';
import { buildSourceSchema } from './build-source.ts';

/** The name by which services know the agent's container. */
export const MAIN = 'main';
export const DEFAULT_NETWORK = 'default';
/** A trial's networks have this many addresses for services. */
export const MAX_SERVICES = 24;
export const MAX_NETWORKS = 8;

const words = z.array(z.string());
const variables = z.record(z.string(), z.string());

/** What it leaves out is as the image has it, or else Docker's default. */
const healthcheckSchema = z.object({
  /** A program with its arguments. An empty list turns the image's health check off. */
  command: words.optional(),
  intervalMs: z.number().optional(),
  timeoutMs: z.number().optional(),
  startPeriodMs: z.number().optional(),
  startIntervalMs: z.number().optional(),
  retries: z.int().optional(),
});
export type HealthcheckSpec = z.infer<typeof healthcheckSchema>;

/** `ready` means healthy, for a container that has a health check. `completed` means that it has exited with 0. */
const conditionSchema = z.enum(['started', 'ready', 'healthy', 'completed']);
export type Condition = z.infer<typeof conditionSchema>;

const memberSchema = z.object({
  /** For these three, the default is the image's own. */
  entrypoint: words.optional(),
  command: words.optional(),
  user: z.string().optional(),
  healthcheck: healthcheckSchema.optional(),
  dependsOn: z.record(z.string(), conditionSchema),
  /** The networks that it joins, each with its further names there. */
  networks: z.record(z.string(), words),
  hostname: z.string().optional(),
  /** Further names for /etc/hosts, with their addresses. */
  hosts: variables.optional(),
  mounts: z.array(
    z.object({
      volume: z.string(),
      path: z.string(),
      readOnly: z.boolean().optional(),
      /** An empty volume does not get the image's files. */
      noCopy: z.boolean().optional(),
    }),
  ),
  /** Files that are copied in before it starts, by their path from the root. */
  files: z.string().optional(),
  /** Folders in memory, with their mount options. */
  tmpfs: variables.optional(),
  shmBytes: z.number().optional(),
});
/** What a service and the agent's container have in common. */
export type MemberSpec = z.infer<typeof memberSchema>;

const serviceSchema = memberSchema.extend({
  name: z.string(),
  /** Without one, the default image. */
  image: z.union([z.string(), buildSourceSchema]).optional(),
  env: variables,
  workdir: z.string().optional(),
  /** What it leaves out is as the test's own limits. */
  limits: z.object({
    memoryBytes: z.number().optional(),
    cpus: z.number().optional(),
    processes: z.number().optional(),
  }),
  ulimits: z.record(z.string(), z.object({ soft: z.number(), hard: z.number() })).optional(),
  droppedCapabilities: words.optional(),
  noNewPrivileges: z.boolean().optional(),
  restart: z.object({ when: z.enum(['always', 'on-failure']), times: z.int().optional() }).optional(),
  init: z.boolean().optional(),
  tty: z.boolean().optional(),
  openStdin: z.boolean().optional(),
  readOnly: z.boolean().optional(),
});
export type ServiceSpec = z.infer<typeof serviceSchema>;

/** The containers that run beside the agent's, and what they share with it. */
export const servicesSchema = z.object({
  /** With a `command`, the entry point runs that. */
  main: memberSchema,
  /** Each comes after those that it depends on. */
  containers: z.array(serviceSchema),
  /** The files that each volume starts with, if any. */
  volumes: z.record(z.string(), z.object({ files: z.string().optional() })),
  /** A container that is only on these networks gets no proxy. */
  offlineNetworks: words.optional(),
});
export type ServicesSpec = z.infer<typeof servicesSchema>;

export function blobsOfServices({ main, containers, volumes }: ServicesSpec): (BlobHash | undefined)[] {
  return [
    ...[main, ...containers, ...Object.values(volumes)].map(({ files }) => files),
    ...containers.map(({ image }) => (typeof image === 'object' ? image.context : undefined)),
  ];
}
