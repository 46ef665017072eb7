import { parseImageKey } from '@evalfarm/shared';
import type { ImageStore } from './image-store.ts';
import type { Images } from './images.ts';
import { canonicalName } from './tags.ts';

/** Listing is slow on an engine with many images, and the worker knows by itself what its own trials have fetched. */
const LIST_EVERY_MS = 5000;

/** Returns a function that picks, from image keys, those whose image the engine has. */
export function imageFinder(store: ImageStore, images: Images): (keys: string[]) => Promise<string[]> {
  let names = new Set<string>();
  let listedAt = Number.NEGATIVE_INFINITY;
  return async (keys) => {
    if (performance.now() - listedAt > LIST_EVERY_MS) {
      names = await store.listNames().catch(() => names);
      listedAt = performance.now();
    }
    const found: string[] = [];
    for (const key of keys) {
      const { name, context } = parseImageKey(key);
      const tag = context ? await images.builtTag(context) : name;
      if (tag && names.has(canonicalName(tag))) found.push(key);
    }
    return found;
  };
}
