import { displayName } from '../accounts/customers.js';
import { mustGet } from '../core/errors.js';
import { complete, oneOf, text, whole } from '../core/input.js';
import { descending, sum } from '../core/lists.js';
import { visibleBySlug } from './products.js';

/** The approved reviews, the newest first, and their average to one decimal. */
export function ratingOf(shop, product) {
  return shop.cache.remember('rating', [product], (entry) => {
    entry.tag(`reviews:${product}`);
    const reviews = shop.db
      .find('reviews', 'product', product)
      .filter(({ status }) => status === 'approved')
      .sort(descending(({ at }) => Date.parse(at)))
      .map((review) => ({ by: displayName(shop, review.customer), stars: review.stars, text: review.text }));
    const total = sum(reviews, ({ stars }) => stars);
    return { average: reviews.length > 0 ? Math.round((10 * total) / reviews.length) / 10 : null, reviews };
  });
}

export function showReviews(shop, { params, query, view }) {
  const { average, reviews } = ratingOf(shop, visibleBySlug(shop, params.slug, view).id);
  if (query.get('order') === 'oldest') reviews.reverse();
  return { average, reviews };
}

/** It replaces the customer's earlier review, and waits for approval. */
export function writeReview(shop, { params, body, customer, view }) {
  const product = visibleBySlug(shop, params.slug, view);
  const review = {
    id: `${customer.id}:${product.id}`,
    product: product.id,
    customer: customer.id,
    ...complete(body, { stars: whole(1, 5), text }),
    status: 'pending',
    at: new Date(shop.now()).toISOString(),
  };
  shop.db.put('reviews', review);
  return { id: review.id, status: review.status };
}

export function moderate({ db, events }, { params, body }) {
  const review = { ...mustGet(db, 'reviews', params.id), ...complete(body, { status: oneOf('approved', 'rejected') }) };
  db.put('reviews', review);
  events.emit('review.moderated', review);
  return { id: review.id, status: review.status };
}
