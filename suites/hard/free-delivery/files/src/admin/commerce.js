// What staff can change about prices and delivery.
import { invalid, mustGet } from '../core/errors.js';
import { anyText, complete, instant, oneOf, orNull, partial, text, whole } from '../core/input.js';

export function savePromotion({ db, events }, { params, body }) {
  const rules = { percent: whole(1, 90), category: orNull(text), product: orNull(text), starts: instant, ends: instant };
  const promotion = { id: params.id, ...complete(body, rules) };
  if (!promotion.category === !promotion.product) throw invalid('give either a category or a product');
  if (Date.parse(promotion.ends) <= Date.parse(promotion.starts)) throw invalid('ends must be after starts');
  db.put('promotions', promotion);
  events.emit('promotion.changed', promotion);
  return promotion;
}

export function removePromotion({ db, events }, { params }) {
  const promotion = mustGet(db, 'promotions', params.id);
  db.remove('promotions', promotion.id);
  events.emit('promotion.changed', promotion);
  return { removed: promotion.id };
}

export function changeCurrency({ db, events }, { params, body }) {
  const currency = { ...mustGet(db, 'currencies', params.id), ...partial(body, { symbol: text, per100: whole(1) }) };
  db.put('currencies', currency);
  events.emit('currency.changed', currency);
  return currency;
}

export function saveTax({ db, events }, { params, body }) {
  if (!/^[A-Z]{2}(-[A-Z]+)?:(standard|food)$/.test(params.id)) throw invalid('the id must be like ES-CN:standard');
  const tax = { id: params.id, ...complete(body, { percent: whole(0, 100) }) };
  db.put('taxes', tax);
  events.emit('tax.saved', tax);
  return tax;
}

export function saveZone({ db }, { params, body }) {
  const zone = { id: params.id, ...complete(body, { country: text, prefix: anyText, days: whole(1, 60) }) };
  db.put('zones', zone);
  return zone;
}

export function saveBand({ db, events }, { params, body }) {
  const rules = { zone: text, service: oneOf('standard', 'express'), maxGrams: whole(1), price: whole() };
  const band = { id: params.id, ...complete(body, rules) };
  mustGet(db, 'zones', band.zone);
  db.put('bands', band);
  events.emit('band.saved', band);
  return band;
}

export function saveCoupon({ db, events }, { params, body }) {
  const coupon = { id: params.id.toUpperCase(), ...complete(body, { amount: whole(1), least: whole(), uses: whole() }) };
  db.put('coupons', coupon);
  events.emit('coupon.changed', coupon);
  return coupon;
}
