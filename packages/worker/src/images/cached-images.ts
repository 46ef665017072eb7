// The images on an engine that evalfarm pulled or built.
import type Docker from 'dockerode';
import { isNotFound } from '../sandbox/engine.ts';
import { addTag, isLeased, ownNames, type TaggedImage } from './tags.ts';

export interface UnusedImage {
  id: string;
  /** The name by which a user knows it. */
  name: string;
  usedAt: number;
}

/** Those of the images that are evalfarm's and that no worker or container uses, the least recently used first. */
export async function unusedImages(docker: Docker, images: TaggedImage[]): Promise<UnusedImage[]> {
  const inContainers = new Set((await docker.listContainers({ all: true })).map(({ ImageID }) => ImageID));
  const unused: UnusedImage[] = [];
  for (const image of images) {
    const name = ownNames(image).at(-1);
    const found = name && !isLeased(image) && !inContainers.has(image.Id) && (await inspectImage(docker, image.Id));
    if (!found) continue;
    // Each use adds a tag. An engine that does not record when has only the time at which the image was made.
    const times = [found.Created, (found as { Metadata?: { LastTagTime?: string } }).Metadata?.LastTagTime];
    unused.push({ id: image.Id, name, usedAt: Math.max(...times.map((time) => Date.parse(time ?? '') || 0)) });
  }
  return unused.sort((a, b) => a.usedAt - b.usedAt);
}

/**
 * Returns false if the image has come into use. It is removed by its names and never by force, so the engine itself keeps
 * one that gets a lease, a container or a tag of the user's during this call.
 */
export async function removeImage(docker: Docker, id: string): Promise<boolean> {
  const image = await inspectImage(docker, id);
  if (!image) return true;
  // evalfarm's own tags go last. Without them the image would look like the user's, which a trial uses with no lease.
  const names = isLeased(image) ? [] : ownNames(image).reverse();
  for (const [index, name] of names.entries()) {
    try {
      await docker.getImage(name).remove();
    } catch (error) {
      if (isNotFound(error)) continue;
      for (const removed of names.slice(0, index)) if (!removed.includes('@')) await addTag(docker, id, removed);
      return false;
    }
  }
  return names.length > 0;
}

export async function inspectImage(docker: Docker, name: string): Promise<Docker.ImageInspectInfo | undefined> {
  try {
    return await docker.getImage(name).inspect();
  } catch (error) {
    if (isNotFound(error)) return undefined;
    throw error;
  }
}
