import { hashOf } from '@evalfarm/shared';
import type Docker from 'dockerode';

/** The bytes of each of an image's layers, under a key that is the same in all images that share the layer. */
export type Layers = Map<string, number>;

interface HistoryEntry {
  Created: number;
  CreatedBy: string;
  Size: number;
}

/**
 * The engine gives digests in one list and sizes in another, the history, where a layer of no size looks like a step
 * that made none. So a layer's key is made from both lists, up to that layer. The engine's own sum, /system/df, also
 * walks every volume and container, which can take minutes.
 */
export async function layersOf(docker: Docker, id: string): Promise<Layers> {
  const image = docker.getImage(id);
  const [{ RootFS, Size }, history] = await Promise.all([image.inspect(), image.history() as Promise<HistoryEntry[]>]);
  const layers: Layers = new Map();
  let key = '';
  for (const step of (history ?? []).toReversed().filter((one) => one.Size > 0)) {
    key = hashOf(JSON.stringify([key, RootFS.Layers?.[layers.size], step.Created, step.CreatedBy, step.Size]));
    layers.set(key, step.Size);
  }
  // An image need not have a history.
  const restBytes = Size - bytesOf([layers]);
  return restBytes > 0 ? layers.set(id, restBytes) : layers;
}

/** The disk that these images take together. */
export function bytesOf(images: Layers[]): number {
  return [...new Map(images.flatMap((layers) => [...layers])).values()].reduce((sum, bytes) => sum + bytes, 0);
}
