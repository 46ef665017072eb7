import { trailOf } from '../catalog/tree.js';

export function runningPromotions({ db, cache, now }) {
  return cache.remember('promotions', [], (entry) => {
    entry.tag('promotions');
    const running = db.all('promotions').filter(({ starts, ends }) => Date.parse(starts) <= now() && now() < Date.parse(ends));
    for (const { ends } of running) entry.until(Date.parse(ends));
    return running;
  });
}

/** Promotions do not add up: the best one applies. One for a category covers those below it. */
export function percentOff(shop, product) {
  const categories = trailOf(shop, product.category, 'en').map(({ id }) => id);
  const applying = runningPromotions(shop).filter(
    (promotion) => promotion.product === product.id || categories.includes(promotion.category),
  );
  return Math.max(0, ...applying.map(({ percent }) => percent));
}
