import { oneOf, queryNumber } from '../core/input.js';
import { ascending, descending } from '../core/lists.js';

const ORDERS = {
  name: ascending((card) => card.name),
  cheapest: ascending((card) => card.price.amount),
  dearest: descending((card) => card.price.amount),
  stars: descending((card) => card.stars ?? 0),
};

/** `?brand=A&brand=B&tag=x&tag=y` asks for either brand, with both tags. */
export function filterOf(query) {
  return { brands: query.getAll('brand').sort(), tags: new Set(query.getAll('tag')) };
}

export function passes(product, { brands, tags }) {
  if (brands.length > 0 && !brands.includes(product.brand)) return false;
  return [...tags].every((tag) => product.tags.includes(tag));
}

/** Without `sort`, cards stay in the order that they have. */
export function sorted(cards, query) {
  if (!query.has('sort')) return cards;
  return cards.sort(ORDERS[oneOf(...Object.keys(ORDERS))(query.get('sort'), 'sort')]);
}

export function pagingOf(shop, query) {
  return [queryNumber(query, 'page', 1), queryNumber(query, 'size', shop.settings.get('pageSize'), 100)];
}
