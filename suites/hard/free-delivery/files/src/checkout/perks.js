/** What a basket earns by its size. */
export function applyPerks(shop, basket) {
  const missing = shop.settings.get('freeDeliveryFrom') - (basket.goods - basket.discount);
  if (missing > 0) return { ...basket, toFreeDelivery: missing };
  for (const option of basket.delivery) {
    if (option.service === 'standard') option.price = 0;
  }
  return { ...basket, toFreeDelivery: 0 };
}
