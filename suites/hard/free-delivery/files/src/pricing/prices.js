// Prices are stored and charged in pence, without tax. Other currencies are only shown.
import { convert } from './currencies.js';
import { percentOff } from './promotions.js';

function listPrice({ db }, product, group, count) {
  const tiers = db.find('tiers', 'product', product.id).filter((tier) => tier.group === group && tier.from <= count);
  return Math.min(product.price, ...tiers.map(({ price }) => price));
}

/** What one costs to someone who buys `count`. Promotions are for retail customers only. */
export function unitPrice(shop, product, group, count) {
  const isBulk = count > 1;
  return shop.cache.remember('price', [product.id, group, isBulk], (entry) => {
    entry.tag(`product:${product.id}`);
    const list = listPrice(shop, product, group, count);
    const percent = group === 'retail' ? percentOff(shop, product) : 0;
    return { list, unit: Math.round((list * (100 - percent)) / 100) };
  });
}

export function priceTag(shop, product, view) {
  const { list, unit } = unitPrice(shop, product, view.group, 1);
  const show = (pence) => shop.formats.money(convert(shop, pence, view.currency), view);
  return {
    amount: convert(shop, unit, view.currency),
    text: show(unit),
    ...(unit < list && { was: show(list) }),
  };
}
