import { invalid } from '../core/errors.js';

export function currencyOf({ db, cache }, id) {
  return cache.remember('currency', [id], (entry) => {
    entry.tag(`currency:${id}`);
    const currency = db.get('currencies', id);
    if (!currency) throw invalid(`${id} is not a currency of this shop`);
    return currency;
  });
}

/** From pence to the currency's smallest unit. */
export function convert(shop, pence, id) {
  return Math.round((pence * currencyOf(shop, id).per100) / 100);
}
