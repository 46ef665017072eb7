import * as shipping from './shipping.js';

const priceOf = (items) => items.reduce((sum, { cents, count }) => sum + cents * count, 0);
const parcel = (items, zone) => shipping.shippingCost(shipping.weightOf(items), zone);

export function orderTotal({ items, zone }) {
  return priceOf(items) + (priceOf(items) < shipping.FREE_FROM ? parcel(items, zone) : 0);
}

export function deliveryLabel({ grams }, zone) {
  return `Delivery: ${(parcel([{ grams, count: 1 }], zone) / 100).toFixed(2)}`;
}

export function refund({ zone }, item) {
  return Math.max(0, priceOf([item]) - parcel([item], zone));
}
