import { posix } from 'node:path';
import type { HealthcheckSpec, ServicesSpec } from '@evalfarm/shared';
import type Docker from 'dockerode';
import * as z from 'zod';

/** The engine gives nanoseconds, and 0 for what is not set. */
const ms = z
  .number()
  .nullish()
  .transform((ns) => (ns ? ns / 1e6 : undefined));

const configSchema = z.object({
  Volumes: z.record(z.string(), z.unknown()).nullish(),
  Healthcheck: z
    .object({
      Test: z.array(z.string()).nullish(),
      Interval: ms,
      Timeout: ms,
      StartPeriod: ms,
      StartInterval: ms,
      Retries: z.number().nullish(),
    })
    .nullish(),
  Shell: z.array(z.string()).nullish(),
});

export interface ImageSettings {
  id: string;
  healthcheck: HealthcheckSpec;
  /** The paths of its VOLUME instructions. */
  volumes: string[];
}

export async function readImageSettings(docker: Docker, id: string): Promise<ImageSettings> {
  const { Volumes, Healthcheck: own, Shell } = configSchema.parse((await docker.getImage(id).inspect()).Config ?? {});
  const [kind, ...words] = own?.Test ?? [];
  return {
    id,
    volumes: Object.keys(Volumes ?? {}),
    healthcheck: {
      command: kind === 'CMD' ? words : kind === 'CMD-SHELL' ? [...(Shell ?? ['/bin/sh', '-c']), ...words] : [],
      intervalMs: own?.Interval,
      timeoutMs: own?.Timeout,
      startPeriodMs: own?.StartPeriod,
      startIntervalMs: own?.StartInterval,
      retries: own?.Retries || undefined,
    },
  };
}

/** Adds a volume for each VOLUME of an image. One that the engine made by itself would escape the disk limit. */
export function withImageVolumes(spec: ServicesSpec, images: ImageSettings[]): ServicesSpec {
  const volumes = { ...spec.volumes };
  const containers = spec.containers.map((service, index) => {
    const taken = [...service.mounts.map(({ path }) => path), ...Object.keys(service.tmpfs ?? {})];
    const added = (images[index]?.volumes ?? [])
      .map((path) => posix.resolve('/', path))
      .filter((path) => !taken.includes(path))
      .map((path) => ({ volume: `${service.name}:${path}`, path }));
    for (const { volume } of added) volumes[volume] = {};
    return { ...service, mounts: [...service.mounts, ...added] };
  });
  return { ...spec, containers, volumes };
}
