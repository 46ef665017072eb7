/** In cents. */
export function shippingCost(grams, zone) {
  const extraKilos = Math.max(0, Math.ceil(grams / 1000) - 2);
  const base = grams <= 500 ? 390 : 690 + 150 * extraKilos;
  return zone === 'abroad' ? 2 * base + 250 : base;
}
