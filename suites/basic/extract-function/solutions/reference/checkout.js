import { shippingCost } from './shipping.js';

// Money is in cents, and a zone is 'home' or 'abroad'.
const FREE_FROM = 10000;

/** What the customer pays. Large orders ship for free. */
export function orderTotal({ items, zone }) {
  const goods = items.reduce((sum, item) => sum + item.cents * item.count, 0);
  const grams = items.reduce((sum, item) => sum + item.grams * item.count, 0);
  if (goods >= FREE_FROM) return goods;
  // An order whose weight is unknown pays the lowest rate.
  return goods + shippingCost(grams || 0, zone);
}

/** For a product's page. */
export function deliveryLabel(product, zone) {
  const cents = shippingCost(product.grams, zone);
  return `Delivery: ${(cents / 100).toFixed(2)}`;
}

/** What the customer gets back for one line of an order. They always pay for the return parcel. */
export function refund(order, item) {
  return Math.max(0, item.cents * item.count - shippingCost(item.grams * item.count, order.zone));
}
