import { queryNumber } from '../core/input.js';
import { descending } from '../core/lists.js';
import { cardOf } from './cards.js';
import { isPublished, visibleBySlug } from './products.js';
import { available } from './stock.js';

function likeness(product, other) {
  const sharedTags = other.tags.filter((tag) => product.tags.includes(tag)).length;
  return 3 * (other.category === product.category) + 2 * sharedTags + (other.brand === product.brand);
}

/** Only what can be bought now is suggested, even to staff. */
function suggestions(shop, product, limit) {
  return shop.db
    .all('products')
    .filter((other) => other.id !== product.id && likeness(product, other) > 0)
    .filter((other) => isPublished(shop, other) && available(shop, other.id) > 0)
    .sort(descending((other) => likeness(product, other)))
    .slice(0, limit);
}

export function showRelated(shop, { params, query, view }) {
  const product = visibleBySlug(shop, params.slug, view);
  const limit = queryNumber(query, 'limit', 4, 12);
  return shop.cache.remember('related', [product.id, view.locale, view.currency, view.group], (entry) => {
    entry.tag(`product:${product.id}`, `category:${product.category}`);
    return { items: suggestions(shop, product, limit).map(({ id }) => cardOf(shop, id, view)) };
  });
}
