import { invalid } from '../core/errors.js';
import { cardOf } from './cards.js';
import { visibleBySlug } from './products.js';
import { stockLabel } from './stock.js';

const MOST = 4;

function weightText(grams) {
  return grams < 1000 ? `${grams} g` : `${(grams / 1000).toFixed(1)} kg`;
}

const ROWS = {
  brand: ({ product }) => product.brand,
  price: ({ card }) => card.price.text,
  stars: ({ card }) => card.stars,
  weight: ({ product }) => weightText(product.grams),
  stock: ({ label }) => label,
};

function tableOf(shop, products, view) {
  const columns = products.map((product) => ({
    product,
    card: cardOf(shop, product.id, view),
    label: stockLabel(shop, product.id),
  }));
  const rows = Object.entries(ROWS).map(([name, cellOf]) => {
    const cells = columns.map(cellOf);
    return { name, cells, differs: new Set(cells).size > 1 };
  });
  return { names: columns.map(({ card }) => card.name), rows };
}

/** `?slug=a&slug=b` gives a column for each, in that order. */
export function showComparison(shop, { query, view }) {
  const slugs = [...new Set(query.getAll('slug'))];
  if (slugs.length < 2 || slugs.length > MOST) throw invalid(`name 2 to ${MOST} products`);
  const products = slugs.map((slug) => visibleBySlug(shop, slug, view));
  const ids = products.map(({ id }) => id);
  return shop.cache.remember('comparison', { ids: ids.toSorted(), view }, (entry) => {
    entry.tag(...ids.flatMap((id) => [`product:${id}`, `stock:${id}`]));
    return tableOf(shop, products, view);
  });
}
