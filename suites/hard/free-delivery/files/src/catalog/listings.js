import { pageOf } from '../core/lists.js';
import { cardOf } from './cards.js';
import { filterOf, pagingOf, passes, sorted } from './filters.js';
import { productsUnder } from './products.js';
import { trailOf } from './tree.js';

function listingOf(shop, category, filter, view) {
  const key = [category, view.locale, view.currency, view.group, filter.brands, '|', ...filter.tags];
  return shop.cache.remember('listing', key, (entry) => {
    entry.tag(...shop.tree.withDescendants(category).map((id) => `category:${id}`));
    return productsUnder(shop, category, view)
      .filter((product) => passes(product, filter))
      .map(({ id }) => cardOf(shop, id, view));
  });
}

export function showListing(shop, { params, query, view }) {
  const { name } = trailOf(shop, params.id, view.locale).at(-1);
  const cards = sorted(listingOf(shop, params.id, filterOf(query), view), query);
  return { name, ...pageOf(cards, ...pagingOf(shop, query)) };
}

export function showCategory(shop, { params, view }) {
  const children = shop.tree.childrenOf(params.id).map((id) => trailOf(shop, id, view.locale).at(-1));
  const trail = trailOf(shop, params.id, view.locale);
  return { ...trail.pop(), above: trail, children };
}
