import { posix } from 'node:path';
import type { ServiceSpec, ServicesSpec } from '@evalfarm/shared';
import type { Image } from '../sandbox/container.ts';
import type { Attempt } from '../trial/attempt.ts';
import type { ImageSettings } from './image-settings.ts';

type Sources = Pick<Attempt, 'images' | 'blobs'>;

/** Pulls or builds the image that a test or a service names. */
export function imageOf({ images, blobs }: Sources, source: ServiceSpec['image']): Promise<Image> {
  if (source === undefined) return images.defaultOfTest();
  return typeof source === 'string' ? images.named(source) : images.built(source, () => blobs.bytes(source.context));
}

/** In the order of the services. */
export function imagesOfServices(sources: Sources, services: ServicesSpec | undefined): Promise<Image[]> {
  return Promise.all((services?.containers ?? []).map(({ image }) => imageOf(sources, image)));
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
