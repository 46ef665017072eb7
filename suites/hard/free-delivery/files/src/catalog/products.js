import { DAY } from '../core/calendar.js';
import { notFound } from '../core/errors.js';

/** The stored row, or null. */
export function productRow({ db, cache }, id) {
  return cache.remember('product', [id], (entry) => {
    entry.tag(`product:${id}`);
    return db.get('products', id) ?? null;
  });
}

export function isPublished(shop, product) {
  return product.status === 'live' && Date.parse(product.publishAt) <= shop.now();
}

export function isVisible(shop, product, view) {
  return product.status !== 'retired' && (view.preview || isPublished(shop, product));
}

export function isNew(shop, product) {
  return shop.now() < Date.parse(product.publishAt) + shop.settings.get('newForDays') * DAY;
}

export function visibleBySlug(shop, slug, view) {
  const id = shop.slugs.idOf(slug);
  const product = id && productRow(shop, id);
  if (!product || !isVisible(shop, product, view)) throw notFound(`product ${slug}`);
  return product;
}

/** The visible products of a category and of all below it. */
export function productsUnder(shop, category, view) {
  return shop.tree
    .withDescendants(category)
    .flatMap((id) => shop.db.find('products', 'category', id))
    .filter((product) => isVisible(shop, product, view));
}
