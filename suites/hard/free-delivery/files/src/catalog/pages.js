import { wishedIds } from '../accounts/wishes.js';
import { toHtml } from '../content/markup.js';
import { nameIn } from '../content/translations.js';
import { priceTag } from '../pricing/prices.js';
import { isNew, productRow, visibleBySlug } from './products.js';
import { ratingOf } from './reviews.js';
import { partsOf, stockLabel } from './stock.js';
import { trailOf } from './tree.js';

function contentsOf(shop, product, view) {
  return partsOf(shop, product.id)
    .filter((part) => part.product !== product.id)
    .map((part) => ({ name: nameIn(shop, productRow(shop, part.product), view.locale), count: part.count }));
}

function pageOf(shop, id, view) {
  return shop.cache.remember('page', [id, view.locale, view.currency, view.group], () => {
    const product = productRow(shop, id);
    const { average, reviews } = ratingOf(shop, id);
    return {
      id,
      name: nameIn(shop, product, view.locale),
      text: toHtml(product.text),
      brand: product.brand,
      trail: trailOf(shop, product.category, view.locale),
      price: priceTag(shop, product, view),
      stock: stockLabel(shop, id),
      contents: contentsOf(shop, product, view),
      rating: { average, count: reviews.length },
      isNew: isNew(shop, product),
    };
  });
}

export function showProduct(shop, { params, view, customer }) {
  const { id } = visibleBySlug(shop, params.slug, view);
  const page = pageOf(shop, id, view);
  if (customer && wishedIds(shop, customer).includes(id)) page.isWished = true;
  return page;
}
