import { nameIn } from '../content/translations.js';
import { priceTag } from '../pricing/prices.js';
import { isNew, isVisible, productRow } from './products.js';
import { ratingOf } from './reviews.js';
import { available } from './stock.js';

export function cardOf(shop, id, view) {
  return shop.cache.remember('card', [id, view.locale, view.currency, view.group], () => {
    const product = productRow(shop, id);
    return {
      id,
      slug: product.slug,
      name: nameIn(shop, product, view.locale),
      brand: product.brand,
      price: priceTag(shop, product, view),
      stars: ratingOf(shop, id).average,
      isNew: isNew(shop, product),
      isSoldOut: available(shop, id) === 0,
    };
  });
}

/** The cards of those products that this view may see. */
export function cardsOf(shop, ids, view) {
  return ids.filter((id) => isVisible(shop, productRow(shop, id), view)).map((id) => cardOf(shop, id, view));
}
