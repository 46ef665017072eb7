/** Which cached values each event drops. */
export function connectInvalidation({ events, cache }) {
  events.on('product.saved', ({ after }) => cache.drop(`product:${after.id}`, `category:${after.category}`, 'search'));
  events.on('stock.changed', ({ product }) => cache.drop(`stock:${product}`));
  events.on('parts.changed', ({ product }) => cache.drop(`stock:${product}`));
  events.on('tiers.changed', ({ product }) => cache.drop(`product:${product}`));
  events.on('category.saved', ({ id }) => cache.drop(`category:${id}`));
  events.on('promotion.changed', () => cache.drop('promotions'));
  events.on('currency.changed', ({ id }) => cache.drop(`currency:${id}`));
  events.on('tax.saved', ({ id }) => cache.drop(`tax:${id}`));
  events.on('band.saved', ({ zone }) => cache.drop(`zone:${zone}`));
  events.on('review.moderated', ({ product }) => cache.drop(`reviews:${product}`));
  events.on('translation.saved', ({ subject }) => cache.drop(`product:${subject}`));
  events.on('messages.changed', ({ locale }) => cache.drop(`messages:${locale}`));
  events.on('wishes.changed', ({ customer }) => cache.drop(`wishes:${customer}`));
  events.on('coupon.changed', ({ id }) => cache.drop(`coupon:${id}`));
  events.on('store.saved', ({ id }) => cache.drop(`store:${id}`));
  events.on('order.placed', () => cache.drop('sales'));
}
