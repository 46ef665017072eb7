// Gets the images that a test names: its own, and those of its services.
import { DEFAULT_USER, type ServiceSpec, type ServicesSpec } from '@evalfarm/shared';
import type { Image } from '../sandbox/container.ts';
import type { Attempt } from './attempt.ts';
import { bytesIfAny } from './blobs.ts';

type Sources = Pick<Attempt, 'images' | 'blobs'>;

/** The test's image, after its install script if it has one. */
export async function testImage({ test, images, blobs }: Pick<Attempt, 'test' | 'images' | 'blobs'>): Promise<Image> {
  const { image, install, installFiles } = test;
  const found = await imageOf({ images, blobs }, image);
  const base = { ...found, user: test.services?.main.user ?? found.user };
  if (!install) return base;
  const user = test.user ?? base.user;
  const workspace = {
    user,
    files: () => bytesIfAny(blobs, installFiles),
    startingFiles: () => bytesIfAny(blobs, test.steps[0]?.prepare[0]?.files),
  };
  const inputsKey = [installFiles, user === DEFAULT_USER ? '' : user].join('');
  return images.installed(base, { script: install, workspace }, inputsKey);
}

/** In the order of the services. */
export function imagesOfServices(sources: Sources, services: ServicesSpec | undefined): Promise<Image[]> {
  return Promise.all((services?.containers ?? []).map(({ image }) => imageOf(sources, image)));
}

/** Pulls or builds the image that a test or a service names. */
function imageOf({ images, blobs }: Sources, source: ServiceSpec['image']): Promise<Image> {
  if (source === undefined) return images.defaultOfTest();
  return typeof source === 'string' ? images.named(source) : images.built(source, () => blobs.bytes(source.context));
}
