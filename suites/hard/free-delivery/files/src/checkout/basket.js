// A basket lives in the browser, which sends it as "p1:2,p4:1" to have it priced.
import { isPublished, productRow } from '../catalog/products.js';
import { invalid, notFound } from '../core/errors.js';
import { sum } from '../core/lists.js';
import { discountOf } from '../pricing/coupons.js';
import { unitPrice } from '../pricing/prices.js';
import { taxOn } from '../pricing/tax.js';
import { deliveryOptions } from './delivery.js';
import { applyPerks } from './perks.js';

const ITEM = /^([\w-]+):([1-9]\d{0,2})$/;

/** A product that is named twice gets one line. */
function parseItems(items) {
  const counts = new Map();
  for (const item of String(items ?? '').split(',')) {
    const [, id, count] = ITEM.exec(item) ?? [];
    if (!id) throw invalid('items must be like p1:2,p4:1');
    counts.set(id, (counts.get(id) ?? 0) + Number(count));
  }
  return counts;
}

function addressOf({ country, region, postcode }) {
  if (!/^[A-Z]{2}$/.test(country)) throw invalid('country must be a code such as GB');
  return { country, region: region ?? '', postcode: String(postcode ?? '').toUpperCase().replaceAll(' ', '') };
}

function priceLine(shop, id, count, address, customer) {
  const product = productRow(shop, id);
  if (!product || !isPublished(shop, product)) throw notFound(`product ${id}`);
  const { unit } = unitPrice(shop, product, customer?.group ?? 'retail', count);
  return { product: id, count, unit, tax: taxOn(shop, unit * count, product, address, customer) };
}

export function priceBasket(shop, fields, customer) {
  const address = addressOf(fields);
  const lines = [...parseItems(fields.items)].map(([id, count]) => priceLine(shop, id, count, address, customer));
  const goods = sum(lines, ({ unit, count }) => unit * count);
  const grams = sum(lines, ({ product, count }) => productRow(shop, product).grams * count);
  return applyPerks(shop, {
    lines,
    goods,
    tax: sum(lines, ({ tax }) => tax),
    discount: discountOf(shop, fields.coupon, goods),
    delivery: deliveryOptions(shop, address, grams),
  });
}

export function showBasket(shop, { query, customer }) {
  return priceBasket(shop, Object.fromEntries(query), customer);
}
