import { tally } from '../core/lists.js';
import { cardOf } from './cards.js';
import { filterOf, passes } from './filters.js';
import { productsUnder } from './products.js';
import { trailOf } from './tree.js';

function priceRange(shop, products, view) {
  const amounts = products.map(({ id }) => cardOf(shop, id, view).price.amount);
  return amounts.length > 0 ? { least: Math.min(...amounts), most: Math.max(...amounts) } : null;
}

/** The brands are counted without the brand filter, so that another can be ticked. */
export function showFacets(shop, { params, query, view }) {
  trailOf(shop, params.id, view.locale);
  const filter = filterOf(query);
  return shop.cache.remember('facets', { category: params.id, filter, view }, (entry) => {
    entry.tag(`category:${params.id}`);
    const all = productsUnder(shop, params.id, view);
    const shown = all.filter((product) => passes(product, filter));
    return {
      brands: tally(all.filter((product) => passes(product, { ...filter, brands: [] })).map(({ brand }) => brand)),
      tags: tally(shown.flatMap(({ tags }) => tags)),
      prices: priceRange(shop, shown, view),
    };
  });
}
