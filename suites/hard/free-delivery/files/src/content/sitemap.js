import { isPublished } from '../catalog/products.js';
import { DAY } from '../core/calendar.js';
import { pageOf } from '../core/lists.js';
import { queryNumber } from '../core/input.js';

const PER_PAGE = 500;

/** A category is listed only if there is something to see in it. */
function addresses(shop) {
  const products = shop.db.all('products').filter((product) => isPublished(shop, product));
  const used = new Set(products.map(({ category }) => category));
  const categories = shop.db
    .all('categories')
    .filter(({ id }) => shop.tree.withDescendants(id).some((below) => used.has(below)));
  return ['/home', ...categories.map(({ id }) => `/categories/${id}`), ...products.map(({ slug }) => `/products/${slug}`)];
}

export function showSitemap(shop, { query }) {
  const all = shop.cache.remember('sitemap', [], (entry) => {
    entry.tag('search');
    entry.until(shop.now() + DAY);
    return addresses(shop);
  });
  return pageOf(all, queryNumber(query, 'page', 1), PER_PAGE);
}
