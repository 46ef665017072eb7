// Which images are evalfarm's, and which are in use. Both are written on the engine as tags, so they outlast a worker,
// and all the workers of an engine see them.
import { randomBytes } from 'node:crypto';
import { hashOf } from '@evalfarm/shared';
import type Docker from 'dockerode';

export const BUILT = 'evalfarm-built';
export const INSTALLED = 'evalfarm-installed';
/** A second tag of an image that evalfarm pulled. It holds a hash of the name that was pulled. */
const PULLED = 'evalfarm-pulled';
/** A tag of an image that a worker is using. It holds the time at which it expires, in case that worker dies. */
const LEASE = 'evalfarm-in-use';

export type TaggedImage = Pick<Docker.ImageInfo, 'Id' | 'RepoTags' | 'RepoDigests'>;

/** The same text for every way to write an image's name. */
export function canonicalName(name: string): string {
  const short = name.replace(/^((index\.)?docker\.io\/|localhost\/)?(library\/(?!.*\/))?/, '');
  if (short.includes('@')) return short.replace(/(:[^/@]*)?@/, '@');
  return /:[^/]*$/.test(short) ? short : `${short}:latest`;
}

export function pulledTag(name: string): string {
  return `${PULLED}:${hashOf(canonicalName(name)).slice(0, 16)}`;
}

export function leaseTag(expiresAt: number): string {
  return `${LEASE}:${expiresAt}-${randomBytes(4).toString('hex')}`;
}

export function isLeased(image: TaggedImage): boolean {
  return tagsOf(image).some((tag) => repositoryOf(tag) === LEASE && Number(/:(\d+)-/.exec(tag)?.[1]) > Date.now());
}

function tagsOf({ RepoTags }: TaggedImage): string[] {
  return (RepoTags ?? []).filter((tag) => !tag.startsWith('<none>'));
}

export function namesOf(image: TaggedImage): string[] {
  return [...tagsOf(image), ...(image.RepoDigests ?? []).filter((digest) => !digest.startsWith('<none>'))];
}

export function digestsOf({ RepoDigests }: TaggedImage): string[] {
  return (RepoDigests ?? []).flatMap((name) => /@(sha256:\w+)$/.exec(name)?.[1] ?? []);
}

/**
 * The names to remove, in order, to be rid of an image that evalfarm pulled or built. None if the image is the user's, as
 * it is once the user has given it a tag.
 */
export function ownNames(image: TaggedImage): string[] {
  const tags = tagsOf(image);
  const own = tags.filter((tag) => [LEASE, PULLED, BUILT, INSTALLED].includes(repositoryOf(tag)));
  const pulled = namesOf(image).filter((name) => own.map(canonicalName).includes(pulledTag(name)));
  const names = [...own, ...pulled];
  return tags.every((tag) => names.includes(tag)) ? names : [];
}

export async function addTag(docker: Docker, id: string, name: string): Promise<void> {
  const colon = name.lastIndexOf(':');
  await docker.getImage(id).tag({ repo: name.slice(0, colon), tag: name.slice(colon + 1) });
}

function repositoryOf(tag: string): string {
  return canonicalName(tag).split(':')[0] as string;
}
