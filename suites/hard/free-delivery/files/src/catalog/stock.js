import { conflict } from '../core/errors.js';

/** What leaves the shelves for one of a product: itself, or a bundle's parts. */
export function partsOf({ db }, id) {
  const parts = db.find('parts', 'bundle', id);
  return parts.length > 0 ? parts.map(({ part, count }) => ({ product: part, count })) : [{ product: id, count: 1 }];
}

function onShelf({ db }, id) {
  return db.get('stock', id)?.count ?? 0;
}

export function available(shop, id) {
  return shop.cache.remember('stock', [id], (entry) => {
    entry.tag(`stock:${id}`);
    return Math.min(...partsOf(shop, id).map(({ product, count }) => Math.floor(onShelf(shop, product) / count)));
  });
}

export function stockLabel(shop, id) {
  const count = available(shop, id);
  if (count === 0) return 'sold out';
  return count <= shop.settings.get('lowStock') ? `only ${count} left` : 'in stock';
}

export function setCount({ db, events }, product, count) {
  db.put('stock', { id: product, count });
  events.emit('stock.changed', { product });
}

export function adjust(shop, product, change) {
  const count = onShelf(shop, product) + change;
  if (count < 0) throw conflict(`there is not enough of ${product}`);
  setCount(shop, product, count);
}
