// Which image a name stands for, so that a trial is not reused after its tag has moved.
import { DEFAULT_IMAGE, unlessAborted } from '@evalfarm/shared';
import { loginFor, registryOf } from '../docker-config/logins.ts';
import type { WorkerHost } from '../host.ts';
import { inspectImage } from './cached-images.ts';
import { isOffline } from './pull.ts';
import { BUILT, digestsOf, INSTALLED } from './tags.ts';

/**
 * The id and digests of the image that a trial would get under this name. None if that cannot be told without building
 * it. It pulls nothing: for an image that the engine lacks, the engine asks its registry.
 */
export async function fingerprintsOf(host: WorkerHost, name: string, signal: AbortSignal): Promise<string[]> {
  if (name === DEFAULT_IMAGE) return [(await unlessAborted(host.images.default(), signal)).id];
  const { docker } = host.engine;
  const found = await unlessAborted(inspectImage(docker, name), signal);
  if (found) return [found.Id, ...digestsOf(found)];
  if (isOffline() || [BUILT, INSTALLED].some((own) => name.startsWith(`${own}:`))) return [];
  const { login } = await loginFor(registryOf(name), signal);
  const { Descriptor } = await unlessAborted(docker.getImage(name).distribution({ authconfig: login }), signal);
  return [Descriptor.digest];
}
