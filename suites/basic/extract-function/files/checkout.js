// Money is in cents, and a zone is 'home' or 'abroad'.
const FREE_FROM = 10000;

/** What the customer pays. Large orders ship for free. */
export function orderTotal({ items, zone }) {
  const goods = items.reduce((sum, item) => sum + item.cents * item.count, 0);
  const grams = items.reduce((sum, item) => sum + item.grams * item.count, 0);
  let shipping = 390;
  if (grams > 500) shipping = 690;
  if (grams > 2000) shipping += Math.ceil((grams - 2000) / 1000) * 150;
  if (goods >= FREE_FROM) shipping = 0;
  else if (zone === 'abroad') shipping = shipping * 2 + 250;
  return goods + shipping;
}

/** For a product's page. */
export function deliveryLabel(product, zone) {
  const extraKilos = Math.max(0, Math.ceil(product.grams / 1000) - 2);
  const base = product.grams <= 500 ? 390 : 690 + 150 * extraKilos;
  const cents = zone === 'abroad' ? 2 * base + 250 : base;
  return `Delivery: ${(cents / 100).toFixed(2)}`;
}

/** What the customer gets back for one line of an order. They always pay for the return parcel. */
export function refund(order, item) {
  const weight = item.grams * item.count;
  let postage;
  if (weight <= 500) {
    postage = 390;
  } else if (weight <= 2000) {
    postage = 690;
  } else {
    postage = 690 + Math.ceil((weight - 2000) / 1000) * 150;
  }
  if (order.zone === 'abroad') postage += postage + 250;
  return Math.max(0, item.cents * item.count - postage);
}
